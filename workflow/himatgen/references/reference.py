"""One known structure as plain data, and the names of chemical systems."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from typing import TYPE_CHECKING, Self

from himatgen.crystals.cell import DECIMALS, Vector
from himatgen.storage import Record

if TYPE_CHECKING:
    from pymatgen.core import Structure


class Reference(Record):
    reference_id: str
    formula: str  # pymatgen's reduced formula
    ordered: bool
    lattice: tuple[Vector, Vector, Vector]  # rows, in angstrom
    species: tuple[dict[str, float], ...]  # for each site, the occupancy by element
    frac_coords: tuple[Vector, ...]

    @classmethod
    def from_structure(cls, reference_id: str, structure: Structure) -> Self:
        # Rounded, so that the last bits of a machine's arithmetic do not change the hash.
        return cls(
            reference_id=reference_id,
            formula=structure.composition.element_composition.reduced_formula,
            ordered=structure.is_ordered,
            lattice=(structure.lattice.matrix.round(DECIMALS) + 0.0).tolist(),
            species=tuple(site.species.get_el_amt_dict() for site in structure),
            frac_coords=((structure.frac_coords.round(DECIMALS) % 1).round(DECIMALS)).tolist(),
        )

    def to_structure(self) -> Structure:
        from pymatgen.core import Structure  # Here, so that stages that only talk start fast.

        return Structure(self.lattice, self.species, self.frac_coords)

    @property
    def elements(self) -> frozenset[str]:
        return frozenset(element for site in self.species for element in site)


def system_name(elements: Iterable[str]) -> str:
    return "-".join(sorted(set(elements)))


def subsystems(elements: Iterable[str]) -> list[str]:
    """The names of a system and of every system within it, smallest first."""
    symbols = sorted(set(elements))
    sizes = range(1, len(symbols) + 1)
    return ["-".join(part) for size in sizes for part in combinations(symbols, size)]
