"""References from a Parquet table with one ordered structure to a row."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from ase.data import atomic_numbers
from pymatgen.core import Structure

from himatgen.crystals.assemble import check_site_count, checked_lattice
from himatgen.errors import HimatgenError, StructureError
from himatgen.references.collection import Reference

COLUMNS = ["material_id", "lattice", "species", "frac_coords"]
BATCH_ROWS = 4096


def table_references(path: Path, elements: Sequence[str]) -> list[Reference]:
    """The rows whose elements all lie in the system."""
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            _check_columns(path, file.schema_arrow)
            rows = list(_rows_within(file, elements))
    except (pa.ArrowException, OSError) as error:
        raise HimatgenError(
            f"Cannot read {path} as a Parquet table: {error} "
            "Set `references.path` to a Parquet table or to a folder of structure files."
        ) from None
    references: dict[str, Reference] = {}
    for row in rows:
        reference = _reference(path, row)
        if references.setdefault(reference.reference_id, reference) is not reference:
            raise HimatgenError(
                f"{path} holds {reference.reference_id} twice. Give each row its own material_id."
            )
    return list(references.values())


def _check_columns(path: Path, schema: pa.Schema) -> None:
    if missing := [column for column in COLUMNS if column not in schema.names]:
        raise HimatgenError(
            f"{path} lacks {', '.join(missing)}. A reference table needs the columns "
            f"{', '.join(COLUMNS)}; docs/references.md describes them."
        )
    species = schema.field("species").type
    if not pa.types.is_integer(getattr(species, "value_type", pa.null())):
        raise HimatgenError(f"{path}: `species` must be lists of atomic numbers, not {species}.")


def _rows_within(file: pq.ParquetFile, elements: Sequence[str]) -> Iterator[dict[str, Any]]:
    numbers = [atomic_numbers[element] for element in elements]
    for batch in file.iter_batches(BATCH_ROWS, columns=COLUMNS, use_threads=False):
        species = batch["species"]
        # A null is not foreign, so that its row is kept and then refused by name.
        atoms = pc.list_flatten(species).fill_null(numbers[0])
        foreign = pc.invert(pc.is_in(atoms, pa.array(numbers)))
        within = np.ones(len(batch), dtype=bool)
        within[pc.list_parent_indices(species).filter(foreign).to_numpy()] = False
        yield from batch.filter(within).to_pylist()


def _reference(path: Path, row: dict[str, Any]) -> Reference:
    try:
        if any(value is None for value in row.values()) or None in row["species"]:
            raise StructureError("A value is missing.")
        check_site_count(len(row["species"]))
        lattice = np.array(row["lattice"], dtype=float).reshape(3, 3)
        positions = np.array(row["frac_coords"], dtype=float).reshape(len(row["species"]), 3)
        if not np.isfinite(positions).all():
            raise StructureError("A coordinate is not a finite number.")
        structure = Structure(checked_lattice(lattice), row["species"], positions)
    except (StructureError, ValueError) as error:
        cause = (
            str(error)
            if isinstance(error, StructureError)
            else "It needs 9 numbers in `lattice` and 3 for each atom in `frac_coords`."
        )
        raise HimatgenError(
            f"Cannot read the row {row['material_id']} of {path}. {cause} Correct or remove it."
        ) from None
    return Reference.from_structure(str(row["material_id"]), structure)
