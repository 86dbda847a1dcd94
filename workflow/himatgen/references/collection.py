"""Known structures as plain data: the form in which a run stores its references."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Self

from himatgen.crystals.cell import DECIMALS, Vector
from himatgen.storage import Record, digest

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


class Collection(Record):
    """The references of one chemical system, its subsystems included."""

    name: str
    source: str
    date: str | None = None
    sha256: str  # of `references`, so the same structures under another path give the same hash
    system: str
    references: tuple[Reference, ...]

    @classmethod
    def of(
        cls, name: str, source: str, elements: Sequence[str], references: Iterable[Reference]
    ) -> Self:
        """Keep the references that lie within the system, elemental phases first."""
        kept = sorted(
            (reference for reference in references if reference.elements <= set(elements)),
            key=lambda reference: (
                len(reference.elements),
                reference.formula,
                reference.reference_id,
            ),
        )
        return cls(
            name=name,
            source=source,
            sha256=digest([reference.model_dump(mode="json") for reference in kept]),
            system="-".join(sorted(set(elements))),
            references=tuple(kept),
        )
