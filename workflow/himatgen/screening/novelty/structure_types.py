"""Ties a run to the index of structure types, which lives in the cache and is built only once."""

from pathlib import Path

from himatgen.references.collection import Collection
from himatgen.screening.novelty.index import TypeIndex, build_index
from himatgen.storage import Record, StrPath, write_json


class _Pointer(Record):
    """Where the table and the cache were when the index was built. Either may have moved since."""

    table: str | None  # None for a collection that covers only some systems
    cache: str


def run_structure_types(collection: Collection, cache: Path, workers: int, output: StrPath) -> None:
    if (table := collection.info.whole_table) is not None:
        build_index(Path(table), cache, workers)
    write_json(output, "structure_types", _Pointer(table=table, cache=str(cache.absolute())))


def open_index(collection: Collection, cache: Path) -> TypeIndex | None:
    if (table := collection.info.whole_table) is None:
        return None
    # At once, unless the cache was cleared since.
    return TypeIndex(build_index(Path(table), cache, 1))
