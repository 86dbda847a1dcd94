"""A reference collection on a potential's own energy scale, as it is stored."""

import gc
from typing import Literal, Self

from himatgen.config import RelaxationConfig
from himatgen.crystals.cell import Cell
from himatgen.potentials.spec import Potential
from himatgen.references.collection import CollectionInfo
from himatgen.storage import Record, StrPath, read_json, write_json


class ReferenceEnergy(Record):
    formula: str
    atoms: dict[str, int]
    # `single_point`: evaluated as given, and too far above the hull to reach it by relaxing.
    status: Literal["converged", "unconverged", "failed", "single_point"]
    reason: str = ""
    relaxed: Cell | None = None  # the lowest valid geometry, if it did not converge
    hull_energy_ev_per_atom: float | None = None  # with the corrections
    unearned_ev_per_atom: float = 0.0  # the part of those that went to neutral atoms

    def earned(self) -> Self:
        """As it stands on the joint hull."""
        if not self.unearned_ev_per_atom or self.hull_energy_ev_per_atom is None:
            return self
        energy = self.hull_energy_ev_per_atom + self.unearned_ev_per_atom
        return self.model_copy(
            update={"hull_energy_ev_per_atom": energy, "unearned_ev_per_atom": 0.0}
        )


class RelaxedReferences(Record):
    """Candidates are relaxed with the potential and settings stored here, and with no others."""

    collection: CollectionInfo
    potential: Potential
    settings: RelaxationConfig
    energies: dict[str, ReferenceEnergy]
    uncovered: dict[str, str]  # systems for which the collection gives no hull, and why

    @classmethod
    def read(cls, path: StrPath) -> Self:
        gc.disable()  # It would search millions of new lists for cycles, for half of the time.
        try:
            return read_json(path, "relaxed_references", cls)
        finally:
            gc.enable()

    def write(self, path: StrPath) -> None:
        write_json(path, "relaxed_references", self)

    @property
    def cells(self) -> dict[str, Cell]:
        return {name: item.relaxed for name, item in self.energies.items() if item.relaxed}

    @property
    def troubles(self) -> dict[str, str]:
        """The references that did not converge, with the reason and what became of them."""
        return {
            name: f"{item.formula}: {item.reason} "
            + (
                "It has no energy, so no system that holds it gets a verdict."
                if item.hull_energy_ev_per_atom is None
                else "Its lowest valid energy is kept."
            )
            for name, item in self.energies.items()
            if item.status in ("unconverged", "failed")
        }
