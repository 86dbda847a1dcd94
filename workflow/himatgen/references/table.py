"""References from a Parquet table with one ordered structure to a row."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from ase.data import chemical_symbols
from pymatgen.core import Structure
from pymatgen.core.composition import Composition, reduce_formula

from himatgen.crystals import assemble
from himatgen.crystals.cell import DECIMALS
from himatgen.errors import HimatgenError, StructureError
from himatgen.references.reference import system_name
from himatgen.references.rows import SCHEMA, Part, Scope

TABLE_SCHEMA = pa.schema(
    [("material_id", pa.string()), *map(SCHEMA.field, ("lattice", "species", "frac_coords"))]
)
COLUMNS = TABLE_SCHEMA.names
HULL_COLUMNS = ["energy_above_hull", "energy_above_hull_2024_approx"]
BATCH_ROWS = 4096

# A table this large spans chemistry, so a structure type that it lacks can be called new.
WHOLE_STRUCTURES = 50_000
WHOLE_ELEMENTS = 70


def table_part(path: Path, scope: Scope) -> Part:
    """The rows whose elements all lie in one of the systems."""
    batches, elements = [], set[str]()
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            columns, size = _columns(path, file.schema_arrow), file.metadata.num_rows
            for batch in file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False):
                contents = _contents(batch["species"])
                elements.update(*contents)
                if kept := [index for index, atoms in enumerate(contents) if scope.holds(atoms)]:
                    batches.append(_rows(path, batch.take(kept), [contents[i] for i in kept]))
    except (pa.ArrowException, OSError) as error:
        raise HimatgenError(
            f"Cannot read {path} as a Parquet table: {error} References are a Parquet table, "
            "a structure file or a folder of such files."
        ) from None
    whole = size >= WHOLE_STRUCTURES and len(elements) >= WHOLE_ELEMENTS
    rows = pa.Table.from_batches(batches, SCHEMA)
    return Part(path.resolve().name, rows, whole_table=str(path.resolve()) if whole else None)


def lowest_stored(batch: pa.RecordBatch) -> pa.Array:
    """Each row's lowest stored distance from the hull; null where the table gives none."""
    stored = [batch[name].cast(pa.float64()) for name in HULL_COLUMNS if name in batch.schema.names]
    lowest = pc.min_element_wise(pa.nulls(len(batch), pa.float64()), *stored)
    return pc.if_else(pc.is_finite(lowest), lowest, None)


def _columns(path: Path, schema: pa.Schema) -> list[str]:
    if missing := [column for column in COLUMNS if column not in schema.names]:
        raise HimatgenError(
            f"{path} lacks {', '.join(missing)}. A reference table needs the columns "
            f"{', '.join(COLUMNS)}; docs/reference/references.md describes them."
        )
    species = schema.field("species").type
    if not pa.types.is_integer(getattr(species, "value_type", pa.null())):
        raise HimatgenError(f"{path}: `species` must be lists of atomic numbers, not {species}.")
    return COLUMNS + [column for column in HULL_COLUMNS if column in schema.names]


def _contents(species: pa.Array) -> list[dict[str, int]]:
    """Each row's atoms by element. What is no element is left for `_checked_row` to name."""
    numbers = pc.list_flatten(species).fill_null(0).to_numpy().astype(np.int64)
    valid = (numbers >= 1) & (numbers <= len(assemble.ELEMENTS))
    owners = pc.list_parent_indices(species).to_numpy()
    keys, counts = np.unique((owners * 128 + numbers)[valid], return_counts=True)
    pairs = list(zip([chemical_symbols[z] for z in keys % 128], counts.tolist(), strict=True))
    starts = np.searchsorted(keys // 128, np.arange(len(species) + 1)).tolist()
    return [dict(pairs[start:end]) for start, end in pairwise(starts)]


def _rows(path: Path, batch: pa.RecordBatch, contents: list[dict[str, int]]) -> pa.RecordBatch:
    sites = np.array([sum(atoms.values()) for atoms in contents])
    geometry = ("lattice", "frac_coords")
    lattice, positions = (
        pc.list_flatten(batch[name]).cast(pa.float64()).to_numpy(zero_copy_only=False)
        for name in geometry
    )
    if not _sound(batch, sites, lattice, positions):
        rows = [_checked_row(path, row) for row in batch.select(COLUMNS).to_pylist()]
        lattice, positions = (np.concatenate([row[name] for row in rows]) for name in geometry)
    formulas = (reduce_formula(atoms)[0] for atoms in contents)
    columns = {
        "reference_id": batch["material_id"].cast(pa.string()),
        # As Composition.reduced_formula, at a third of its cost.
        "formula": [Composition.special_formulas.get(formula, formula) for formula in formulas],
        "system": [system_name(atoms) for atoms in contents],
        "ordered": [True] * len(batch),
        "sites": sites,
        "stored_e_above_hull": lowest_stored(batch),
        "occupancies": [None] * len(batch),
        "species": batch["species"],
        # Rounded as `Reference.from_structure` rounds.
        "lattice": pa.ListArray.from_arrays(
            9 * np.arange(len(batch) + 1), lattice.round(DECIMALS) + 0.0
        ),
        "frac_coords": pa.ListArray.from_arrays(
            3 * np.append(0, sites.cumsum()), (positions.round(DECIMALS) % 1).round(DECIMALS)
        ),
    }
    return pa.record_batch(columns).cast(SCHEMA)


def _sound(batch: pa.RecordBatch, sites: Any, lattice: Any, positions: Any) -> bool:
    """The tests of `_checked_row`, on all rows at once."""
    sizes = {"species": sites, "lattice": 9, "frac_coords": 3 * sites}
    if any(batch[name].null_count for name in COLUMNS) or any(
        (pc.list_value_length(batch[name]).to_numpy() != size).any() for name, size in sizes.items()
    ):
        return False
    return bool(
        1 <= sites.min() <= sites.max() <= assemble.MAX_READ_SITES
        and np.isfinite(positions).all()
        and assemble.is_plain(lattice.reshape(-1, 3, 3))
    )


def _checked_row(path: Path, row: dict[str, Any]) -> dict[str, Any]:
    """The row's cell and positions, in a reduced basis if its own is extremely skewed."""
    try:
        if any(value is None for value in row.values()) or None in row["species"]:
            raise StructureError("A value is missing.")
        assemble.check_site_count(len(row["species"]))
        if not all(1 <= number <= len(assemble.ELEMENTS) for number in row["species"]):
            raise StructureError(f"Atomic numbers run from 1 to {len(assemble.ELEMENTS)}.")
        if (len(row["lattice"]), len(row["frac_coords"])) != (9, 3 * len(row["species"])):
            raise StructureError(
                "It needs 9 numbers in `lattice` and 3 for each atom in `frac_coords`."
            )
        if not np.isfinite(np.array(row["frac_coords"], dtype=float)).all():
            raise StructureError("A coordinate is not a finite number.")
        cell = assemble.checked_lattice(np.array(row["lattice"], dtype=float).reshape(3, 3))
    except StructureError as error:
        raise HimatgenError(
            f"Cannot read the row {row['material_id']} of {path}. {error} Correct or remove it."
        ) from None
    if assemble.is_plain(cell):
        return row
    positions = np.reshape(row["frac_coords"], (-1, 3))
    reduced = assemble.unskewed(Structure(cell, row["species"], positions))
    return {"lattice": reduced.lattice.matrix.ravel(), "frac_coords": reduced.frac_coords.ravel()}
