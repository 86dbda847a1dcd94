"""An ordered crystal as plain data: the form that is stored, hashed and sent to workers."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from himatgen.errors import StructureError
from himatgen.storage import Record, digest

if TYPE_CHECKING:
    from pymatgen.core import Composition, Structure

Vector = tuple[float, float, float]
DECIMALS = 8


@cache
def _species(number: int) -> Composition:
    """Shared, since making one for each site is half the cost of a structure."""
    from pymatgen.core import Composition

    return Composition({number: 1})


class Cell(Record):
    lattice: tuple[Vector, Vector, Vector]  # rows, in angstrom
    numbers: tuple[int, ...]
    frac_coords: tuple[Vector, ...]

    @classmethod
    def from_structure(cls, structure: Structure) -> Cell:
        if not structure.is_ordered:
            raise StructureError("The structure has partly occupied or mixed sites.")
        # Adding zero turns -0.0 into 0.0, which would otherwise change the key.
        wrapped = (structure.frac_coords.round(DECIMALS) % 1.0).round(DECIMALS) + 0.0
        return cls(
            lattice=(structure.lattice.matrix.round(DECIMALS) + 0.0).tolist(),
            numbers=tuple(structure.atomic_numbers),
            frac_coords=wrapped.tolist(),
        )

    def to_structure(self) -> Structure:
        from pymatgen.core import Structure  # Here, so that stages that only talk start fast.

        return Structure(self.lattice, [*map(_species, self.numbers)], self.frac_coords)

    @property
    def key(self) -> str:
        """Equal for the same atoms in the same cell, in any order."""
        return digest([self.lattice, sorted(zip(self.numbers, self.frac_coords, strict=True))])
