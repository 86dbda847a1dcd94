"""The Arrow table behind a collection: one reference to a row."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from ase.data import atomic_numbers, chemical_symbols

from himatgen.errors import HimatgenError
from himatgen.references.reference import Reference, system_name

SCHEMA = pa.schema(
    {
        "reference_id": pa.string(),
        "formula": pa.string(),
        "system": pa.string(),
        "ordered": pa.bool_(),
        "sites": pa.int32(),
        "stored_e_above_hull": pa.float64(),
        "occupancies": pa.string(),  # `Reference.species` as JSON, if disordered
        "species": pa.list_(pa.uint8()),  # atomic numbers, if ordered
        "lattice": pa.list_(pa.float64()),
        "frac_coords": pa.list_(pa.float64()),
    }
)


class Part(NamedTuple):
    """What one source gives to a collection."""

    name: str
    rows: pa.Table
    date: str | None = None
    whole_table: str | None = None


class Scope:
    """The chemical systems that were asked for. A test costs little, however many they are."""

    def __init__(self, systems: Iterable[Sequence[str]]) -> None:
        self.names = tuple(sorted({system_name(system) for system in systems}))
        # For each element, one bit for each system that has it.
        self._bits: dict[str, int] = defaultdict(int)
        for index, name in enumerate(self.names):
            for element in name.split("-"):
                self._bits[element] |= 1 << index

    def holds(self, elements: Iterable[str]) -> bool:
        common = -1
        for element in elements:
            common &= self._bits.get(element, 0)
        return common != 0


def to_rows(entries: Iterable[tuple[Reference, float | None]]) -> pa.Table:
    """Rows from references, each with its stored distance from the hull."""
    rows = [
        {
            "reference_id": entry.reference_id,
            "formula": entry.formula,
            "system": system_name(entry.elements),
            "ordered": entry.ordered,
            "sites": len(entry.species),
            "stored_e_above_hull": stored_e_above_hull,
            "occupancies": None if entry.ordered else json.dumps(entry.species, sort_keys=True),
            "species": [
                atomic_numbers[element]
                for site in (entry.species if entry.ordered else ())
                for element in site
            ],
            "lattice": [value for vector in entry.lattice for value in vector],
            "frac_coords": [value for position in entry.frac_coords for value in position],
        }
        for entry, stored_e_above_hull in entries
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


def to_reference(row: dict[str, Any]) -> Reference:
    return Reference(
        reference_id=row["reference_id"],
        formula=row["formula"],
        ordered=row["ordered"],
        lattice=_triples(row["lattice"]),
        species=tuple({chemical_symbols[number]: 1.0} for number in row["species"])
        or json.loads(row["occupancies"]),
        frac_coords=_triples(row["frac_coords"]),
    )


def _triples(values: list[float]) -> Any:
    return [values[start : start + 3] for start in range(0, len(values), 3)]


def merged(name: str, parts: Iterable[pa.Table]) -> pa.Table:
    """One table, elemental phases first, in an order that the sources' own does not change."""
    rows = pa.concat_tables([SCHEMA.empty_table(), *parts])
    for reference_id, count in Counter(rows["reference_id"].to_pylist()).most_common(1):
        if count > 1:
            raise HimatgenError(
                f"The collection {name} holds {reference_id} twice. Give each row its own "
                "material_id, and each extra file or folder its own name."
            )
    keys = pa.table(
        [pc.count_substring(rows["system"], "-"), rows["formula"], rows["reference_id"]],
        names=["elements", "formula", "id"],
    )
    return rows.take(pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names]))


def content_digest(rows: pa.Table) -> str:
    """SHA-256 of the values, however Arrow has divided them."""
    sha256 = hashlib.sha256()
    for field, column in zip(rows.schema, rows.columns, strict=True):
        if pa.types.is_list(field.type):
            for chunk in column.chunks:
                sha256.update(chunk.flatten().to_numpy())
        else:
            sha256.update(json.dumps(column.to_pylist()).encode())
    return sha256.hexdigest()
