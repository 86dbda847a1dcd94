"""Reads the labelled tables, and describes their structures."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from himatgen.crystals.geometry import Floats, Ints
from himatgen.errors import HimatgenError, StructureError
from himatgen.properties.elements import Elements
from himatgen.properties.features import Crystal, describe
from himatgen.properties.formulas import Part, formula_hash, part_of

STRUCTURES = "mp_structures"
_CELL = ["lattice", "species", "frac_coords"]
RATTLE_ANGSTROM = 0.015
STRAIN = 0.004


@dataclass(frozen=True)
class Rows:
    features: np.ndarray  # NaN where the structure cannot be described
    labels: Floats
    hashes: Ints

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, kept: np.ndarray) -> "Rows":
        return Rows(*(getattr(self, field.name)[kept] for field in fields(self)))

    def part(self, name: Part) -> "Rows":
        return self[np.array([part_of(hashed) == name for hashed in self.hashes], dtype=bool)]

    def described(self) -> "Rows":
        return self[np.isfinite(self.features).all(axis=1)]


def table_path(data: Path, name: str) -> Path:
    return data / f"{name}.parquet"


def columns_of(data: Path, name: str, wanted: list[str]) -> list[str]:
    """The table's columns, which must include those wanted."""
    path = table_path(data, name)
    try:
        present: list[str] = pq.read_schema(path).names
    except (pa.ArrowException, OSError) as error:
        raise HimatgenError(
            f"Cannot read {path}: {error}\n"
            "docs/reference/properties.md lists the tables that a fit needs."
        ) from None
    if missing := [column for column in wanted if column not in present]:
        raise HimatgenError(f"{path} lacks the columns {', '.join(missing)}.")
    return present


def labelled(data: Path, name: str, label: str) -> Iterator[tuple[str, Crystal, float]]:
    """Each row that has a label and a structure: its own, or else that of its `material_id`."""
    own = _CELL if set(_CELL) <= set(columns_of(data, name, ["material_id", label])) else []
    columns_of(data, STRUCTURES, ["material_id", *_CELL])
    table = pd.read_parquet(table_path(data, name), columns=["material_id", label, *own])
    table = table.dropna(subset=label)
    borrowed = table[table["lattice"].isna()] if own else table
    if len(borrowed):
        structures = pd.read_parquet(
            table_path(data, STRUCTURES),
            columns=["material_id", *_CELL],
            filters=[("material_id", "in", list(borrowed["material_id"]))],
        )
        joined = borrowed[["material_id", label]].merge(structures, on="material_id")
        table = pd.concat([table.dropna(subset="lattice"), joined]) if own else joined
    row: Any
    for row in table.sort_values("material_id", kind="stable").itertuples():
        crystal = Crystal(
            np.array(row.lattice, dtype=float).reshape(3, 3),
            np.array(row.species, dtype=np.int64),
            np.array(row.frac_coords, dtype=float).reshape(-1, 3),
        )
        yield row.material_id, crystal, float(getattr(row, label))


def shaken(crystal: Crystal, seed: int) -> Crystal:
    """As a potential leaves it: exact symmetry and DFT's exact volume must not be learnt."""
    random = np.random.default_rng(seed)
    shifts = random.normal(0, random.uniform(0, RATTLE_ANGSTROM), crystal.frac_coords.shape)
    strain = np.eye(3) * (1 + random.normal(0, STRAIN)) + random.normal(0, STRAIN / 2, (3, 3))
    coords = crystal.frac_coords + shifts @ np.linalg.inv(crystal.lattice)
    return Crystal(crystal.lattice @ strain, crystal.numbers, coords)


class Describer:
    """Describes a structure once, however many tables hold it."""

    def __init__(self, data: Path, elements: Elements) -> None:
        self.data, self.elements = data, elements
        self._known: dict[tuple[str, bytes], np.ndarray] = {}
        sample = Crystal(3 * np.eye(3), np.array([29]), np.zeros((1, 3)))
        self._missing = describe(elements, sample) * np.nan

    def rows(self, name: str, label: str) -> Rows:
        features, labels, hashes = [], [], []
        for material_id, crystal, value in labelled(self.data, name, label):
            hashed, key = formula_hash(crystal.numbers), (material_id, crystal.lattice.tobytes())
            if key not in self._known:
                if part_of(hashed) == "train":
                    crystal = shaken(crystal, zlib.crc32(material_id.encode()))
                self._known[key] = self._missing
                with suppress(StructureError):
                    self._known[key] = describe(self.elements, crystal)
            features.append(self._known[key])
            labels.append(value)
            hashes.append(hashed)
        return Rows(np.array(features), np.array(labels), np.array(hashes, dtype=np.int64))
