"""The convex hull of the relaxed references. Candidates are measured against it, never added."""

from pymatgen.analysis.phase_diagram import PDEntry, PhaseDiagram
from pymatgen.core import Composition, Structure

from himatgen.errors import StructureError
from himatgen.screening.energies import hull_energy_ev_per_atom
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import Record


class NoReferenceError(StructureError):
    """The hull does not reach this composition."""


class HullPosition(Record):
    e_above_hull: float  # eV/atom, negative below the hull
    formation_energy_ev_per_atom: float
    decomposition: dict[str, float]  # the hull's phases at this composition, by share of atoms


class Hull:
    def __init__(self, references: RelaxedReferences) -> None:
        self._potential = references.potential
        entries = {
            name: self._entry(result.cell.to_structure(), result.energy_ev_per_atom)
            for name, result in references.relaxations.items()
            if result.cell is not None and result.energy_ev_per_atom is not None
        }
        self._elements = {e.elements[0] for e in entries.values() if e.composition.is_element}
        self._entries = {n: e for n, e in entries.items() if set(e.elements) <= self._elements}
        self.diagram = (
            PhaseDiagram(list(self._entries.values()), sorted(self._elements))
            if self._elements
            else None
        )

    def _entry(self, structure: Structure, energy_ev_per_atom: float) -> PDEntry:
        energy = hull_energy_ev_per_atom(structure, energy_ev_per_atom, self._potential)
        return PDEntry(structure.composition, energy * len(structure))

    def _covering(self, composition: Composition) -> PhaseDiagram:
        missing = sorted(e.symbol for e in composition.elements if e not in self._elements)
        if missing or self.diagram is None:
            raise NoReferenceError(
                f"No elemental reference has an energy for {', '.join(missing)}."
            )
        return self.diagram

    def _locate(self, entry: PDEntry) -> HullPosition:
        diagram = self._covering(entry.composition)
        products, distance = diagram.get_decomp_and_e_above_hull(entry, allow_negative=True)
        shares = sorted((-round(share, 6), e.reduced_formula) for e, share in products.items())
        # Rounding keeps a phase on the hull at zero, not at 1e-16 above a threshold of zero.
        return HullPosition(
            e_above_hull=round(distance, 6) + 0.0,
            formation_energy_ev_per_atom=round(diagram.get_form_energy_per_atom(entry), 6) + 0.0,
            decomposition={formula: -share for share, formula in shares if share},
        )

    def locate(self, structure: Structure, energy_ev_per_atom: float) -> HullPosition:
        """Place a structure, given the potential's uncorrected energy."""
        return self._locate(self._entry(structure, energy_ev_per_atom))

    def reference_positions(self) -> dict[str, HullPosition]:
        return {name: self._locate(entry) for name, entry in self._entries.items()}

    def energy_ev_per_atom(self, composition: Composition) -> float:
        return float(self._covering(composition).get_hull_energy_per_atom(composition))
