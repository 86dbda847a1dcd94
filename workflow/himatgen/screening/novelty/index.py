"""The neighbour profile of every structure in a table, built once and searched for each grade."""

from __future__ import annotations

import copy
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from himatgen.crystals.geometry import Floats, Ints
from himatgen.errors import HimatgenError, StructureError
from himatgen.progress import Progress, say
from himatgen.screening.novelty.profile import LENGTH, profile
from himatgen.screening.novelty.sites import Sites
from himatgen.storage import file_digest, read_table, write_table

INDEX_VERSION = 1  # Raise it when the profile or a column changes: indexes are then built anew.
KIND = "type_index"
CHUNK_ROWS = 500
PROFILE_COLUMNS = [f"profile_{number}" for number in range(LENGTH)]


def stoichiometry(numbers: Ints) -> int:
    """A code for the formula without its elements: the same for CaTiO3 and CsSnBr3."""
    counts = np.sort(np.unique(numbers, return_counts=True)[1])
    return zlib.crc32(str((counts // np.gcd.reduce(counts)).tolist()).encode())


def _read(table: Path) -> pa.Table:
    try:
        columns = ["material_id", "lattice", "species", "frac_coords"]
        return pq.read_table(table, columns=columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise HimatgenError(f"Cannot read {table} as a table of references: {error}") from None


def _sites(rows: pa.Table, row: int) -> Sites:
    lattice, numbers, coords = (
        np.array(rows[column][row].values, dtype=float)
        for column in ("lattice", "species", "frac_coords")
    )
    return Sites.of(lattice.reshape(3, 3), coords.reshape(len(numbers), 3), numbers.astype(int))


def _describe(rows: pa.Table, table: Path) -> pd.DataFrame:
    profiles, codes = [], []
    for row in range(len(rows)):
        try:
            sites = _sites(rows, row)
            profiles.append(profile(sites))
        except (StructureError, ValueError) as error:
            cause = error if isinstance(error, StructureError) else "Its values do not fit a cell."
            raise HimatgenError(
                f"Cannot index the row {rows['material_id'][row]} of {table}. {cause} "
                "Correct or remove it."
            ) from None
        codes.append(stoichiometry(sites.numbers))
    described = pd.DataFrame(np.array(profiles, dtype=np.float32), columns=PROFILE_COLUMNS)
    return described.assign(stoichiometry=codes)


def build_index(table: Path, cache: Path, workers: int) -> Path:
    """The table's index in the cache, built if it is not there."""
    content = file_digest(table)
    index = cache.expanduser() / "type_index" / f"v{INDEX_VERSION}-{content}.parquet"
    if index.exists():
        return index
    index.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(index.with_suffix(".lock")):
        if not index.exists():
            described = _describe_all(table, workers)
            described.attrs["table_sha256"] = content
            write_table(index, KIND, described)
    return index


def _describe_all(table: Path, workers: int) -> pd.DataFrame:
    # Unlike multiprocessing's, these workers neither fork threads nor run the main script again.
    from sklearn.utils.parallel import Parallel, delayed

    rows = _read(table)
    if not len(rows):
        raise HimatgenError(f"{table} holds no structure. Set `references.path` to another table.")
    say(f"Indexing the structure types of {len(rows)} references. This is done once.")
    progress = Progress("Indexed references", len(rows))
    # A slice would be pickled with the whole table's memory; `take` copies the rows alone.
    jobs = (
        delayed(_describe)(batch.take(np.arange(len(batch))), table)
        for batch in rows.to_batches(CHUNK_ROWS)
        if len(batch)
    )
    parts = []
    for part in Parallel(n_jobs=workers, return_as="generator")(jobs):
        parts.append(part)
        for _ in range(len(part)):
            progress.advance()
    return pd.concat(parts, ignore_index=True)


class TypeIndex:
    """A whole table of references, searched by profile. References are addressed by row."""

    def __init__(self, index: Path, table: Path) -> None:
        described = read_table(index, KIND)
        if described.attrs["table_sha256"] != file_digest(table):
            raise HimatgenError(f"{index} is not the index of {table}, which may have changed.")
        self._table = _read(table)
        self.ids: list[str] = [str(name) for name in self._table["material_id"].to_pylist()]
        self.rows = {name: row for row, name in enumerate(self.ids)}
        self.profiles = np.ascontiguousarray(described[PROFILE_COLUMNS].to_numpy())
        self._stoichiometries = described["stoichiometry"].to_numpy()
        # Centred, since single precision would otherwise drown the small distances.
        self._centre = self.profiles.mean(axis=0)
        self._centred = np.ascontiguousarray((self.profiles - self._centre).T)
        self._half_norms = 0.5 * (self._centred**2).sum(axis=0)

    def without(self, reference_ids: Iterable[str]) -> Self:
        """The index as if the table lacked these references."""
        left_out = set(reference_ids)
        rest = copy.copy(self)
        rest.rows = {name: row for name, row in self.rows.items() if name not in left_out}
        rest._half_norms = np.where(
            [name in left_out for name in self.ids], np.float32(np.inf), self._half_norms
        )
        return rest

    def sites(self, row: int) -> Sites:
        return _sites(self._table, row)

    def nearest(self, wanted: Floats, numbers: Ints, count: int) -> tuple[Ints, Ints]:
        """The nearest rows, unsorted: of all, and of those with the same stoichiometry."""
        scores = self._half_norms - (wanted - self._centre).astype(np.float32) @ self._centred

        def lowest(values: Floats) -> Ints:
            found = np.argpartition(values, min(count, len(values)) - 1)[:count]
            return found[np.isfinite(values[found])]

        alike = np.flatnonzero(self._stoichiometries == stoichiometry(numbers))
        return lowest(scores), alike[lowest(scores[alike])] if len(alike) else alike
