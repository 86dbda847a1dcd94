"""The hull of the references and the candidates together.

Once a search finds one deep compound, every damaged copy of it lies below the references' hull.
On the joint hull only the compound is left. Nor do neutral atoms keep the correction for anions
there, or every mixture with sulfur would be a find.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from ase.data import chemical_symbols

from himatgen.screening.candidate import Candidate
from himatgen.screening.hull import Hull
from himatgen.screening.relaxed_references import ReferenceEnergy


class Hulls(NamedTuple):
    references: Hull
    joint: Hull

    @classmethod
    def of(
        cls,
        references: Mapping[str, ReferenceEnergy],
        finds: Mapping[str, ReferenceEnergy],
        own: Hull | None = None,
    ) -> Self:
        """`finds` lie below the references' hull, which is `own` if that is already built."""
        earned = {name: phase.earned() for name, phase in {**references, **finds}.items()}
        return cls(own or Hull(references), Hull(earned))

    def distance(self, phase: ReferenceEnergy) -> float:
        """From the joint hull, in eV/atom. It is never negative, nor less than `e_above_hull`."""
        return max(0.0, height(phase, self.references), height(phase.earned(), self.joint))


class JointHull:
    def __init__(
        self, references: Mapping[str, ReferenceEnergy], rows: Iterable[Candidate]
    ) -> None:
        pure: dict[str, float] = {}
        for item in references.values():
            if len(item.atoms) == 1 and (energy := item.hull_energy_ev_per_atom) is not None:
                (element,) = item.atoms
                pure[element] = min(energy, pure.get(element, energy))
        trusted = [row for row in rows if row.status == "ok"]
        # The references and the trusted candidates, by id, on one scale of energy.
        self.phases = {**references, **{row.candidate_id: _phase(row, pure) for row in trusted}}
        # Only these can lower the hull.
        self.below = {row.candidate_id for row in trusted if (row.e_above_hull or 0) < 0}
        self._hulls = Hulls.of(references, {name: self.phases[name] for name in self.below})

    def distance(self, name: str) -> float:
        """Of a trusted candidate or a reference, in eV/atom. It is never negative."""
        return self._hulls.distance(self.phases[name])

    def beneath(self, name: str) -> list[str]:
        """The phases that make the hull at its composition: itself alone, if it is on the hull."""
        return list(self._hulls.joint.locate(self.phases[name].atoms, 0.0).competing_phases)


def height(phase: ReferenceEnergy, hull: Hull) -> float:
    assert phase.hull_energy_ev_per_atom is not None
    return hull.locate(phase.atoms, phase.hull_energy_ev_per_atom).e_above_hull


def _phase(row: Candidate, pure: Mapping[str, float]) -> ReferenceEnergy:
    assert row.relaxed is not None and row.formation_energy_ev_per_atom is not None
    atoms = Counter(chemical_symbols[number] for number in row.relaxed.numbers)
    zero = sum(pure[element] * count for element, count in sorted(atoms.items())) / atoms.total()
    return ReferenceEnergy(
        formula=str(row.formula),
        atoms=atoms,
        status="converged",
        hull_energy_ev_per_atom=zero + row.formation_energy_ev_per_atom,
        unearned_ev_per_atom=row.unearned_ev_per_atom or 0.0,
    )
