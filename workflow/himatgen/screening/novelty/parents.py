"""What a candidate may derive from: the references of its system, and sound earlier candidates."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from himatgen.crystals.balance import charge_balanced
from himatgen.crystals.cell import Cell
from himatgen.crystals.geometry import Floats
from himatgen.crystals.symmetry import primitive, repeats
from himatgen.references.collection import Collection
from himatgen.references.reference import subsystems, system_name
from himatgen.screening.candidate import Candidate
from himatgen.screening.novelty.form import Form
from himatgen.screening.novelty.profile import LENGTH
from himatgen.screening.novelty.search import DECIMALS, KnownForms
from himatgen.screening.novelty.sites import Sites
from himatgen.screening.relaxed_references import ReferenceEnergy

# Of a system's candidates only the first so many are parents, which keeps the work linear.
MAX_CANDIDATES = 300


class Near(NamedTuple):
    distance: float  # between neighbour profiles
    change: float  # the share of atoms by which the compositions differ
    name: str


def form_of(cell: Cell) -> Form:
    structure = cell.to_structure()
    return Form(Sites.from_structure(primitive(structure) if repeats(structure) > 1 else structure))


class Parents:
    def __init__(
        self,
        collection: Collection,
        known: KnownForms,
        phases: Mapping[str, ReferenceEnergy],
        rows: Mapping[str, Candidate],
    ) -> None:
        self._collection, self._known, self._phases, self._rows = collection, known, phases, rows
        self._added: dict[str, list[str]] = defaultdict(list)  # by system
        self.form = lru_cache(maxsize=2000)(self._form)
        self._profile = cache(lambda name: self.form(name).profile)
        self._shares = cache(self._atom_shares)

    def add(self, name: str) -> None:
        if len(own := self._added[system_name(self._phases[name].atoms)]) < MAX_CANDIDATES:
            own.append(name)

    def _form(self, name: str) -> Form:
        cell = self._rows[name].relaxed if name in self._rows else self._phases[name].relaxed
        return form_of(cell) if cell else self._known.form((name, False))

    def _atom_shares(self, name: str) -> dict[str, float]:
        atoms = self._phases[name].atoms
        return {element: count / sum(atoms.values()) for element, count in sorted(atoms.items())}

    def is_balanced(self, name: str) -> bool:
        if name in self._rows:
            return bool(self._rows[name].charge_balanced)
        return bool(charge_balanced(self._collection.get(name).to_structure()))

    def within(self, name: str) -> list[str]:
        """Those whose elements this candidate has too."""
        elements = self._phases[name].atoms.keys()
        if 2 ** len(elements) < len(self._added):
            systems = [system for system in subsystems(elements) if system in self._added]
        else:
            systems = [system for system in self._added if elements >= set(system.split("-"))]
        references = (x for x in self._collection.within(elements) if x in self._phases)
        return [
            *(x for x in references if self._phases[x].hull_energy_ev_per_atom is not None),
            *(other for system in systems for other in self._added[system]),
        ]

    def nearest(self, name: str) -> list[Near]:
        """The same, nearest in geometry first."""
        names, probe, own = self.within(name), self.form(name), self._shares(name)
        hits = self._known.ranked(probe, (x for x in names if x not in self._rows))
        distances = {hit.key[0]: hit.distance for hit in reversed(hits)}
        found = [x for x in names if x in self._rows]
        profiles: Floats = np.reshape([self._profile(x) for x in found], (-1, LENGTH))
        apart = np.linalg.norm(profiles - probe.profile, axis=1).round(DECIMALS)
        distances |= zip(found, apart.tolist(), strict=True)
        return sorted(
            Near(distance, 1 - sum(min(x, own[e]) for e, x in self._shares(other).items()), other)
            for other, distance in distances.items()
        )
