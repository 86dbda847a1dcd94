"""Ties a run to the index of structure types, which lives in the cache and is built only once."""

from pathlib import Path

from himatgen.references.collection import Collection
from himatgen.screening.novelty.index import TypeIndex, build_index
from himatgen.storage import Record, StrPath, read_json, write_json


class _Pointer(Record):
    table: str | None  # None for a collection that covers only some systems
    cache: str


def run_structure_types(collection: StrPath, cache: Path, workers: int, output: StrPath) -> None:
    table = Collection.read(Path(collection)).info.whole_table
    if table is not None:
        build_index(Path(table), cache, workers)
    write_json(output, "structure_types", _Pointer(table=table, cache=str(cache.absolute())))


def open_index(pointer_file: StrPath) -> TypeIndex | None:
    pointer = read_json(pointer_file, "structure_types", _Pointer)
    if pointer.table is None:
        return None
    # At once, unless the cache was cleared since.
    return TypeIndex(build_index(Path(pointer.table), Path(pointer.cache), 1), Path(pointer.table))
