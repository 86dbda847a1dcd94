"""Rounds of many trials on the surrogate, of which the few best go to the potential.

Each answer improves the surrogate where the search is looking, and shows up its false minima. The
numbers here were chosen on twelve ternary compounds drawn at random from the Materials Project.
"""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pymatgen.core import Structure

from himatgen.crystals.build.volume import composition_volume
from himatgen.crystals.compare.outline import SAME_OUTLINE, distance, outline_of
from himatgen.crystals.geometry import Floats, geometry_problem
from himatgen.structure_search.descent import FAILED
from himatgen.structure_search.frameworks import Frameworks
from himatgen.structure_search.mutations import distorted, mutated
from himatgen.structure_search.observations import (
    Entrant,
    Observation,
    Rules,
    Strategy,
    share_apart,
)
from himatgen.structure_search.starts import Starts
from himatgen.structure_search.surrogate import Surrogate
from himatgen.structure_search.terms import Field
from himatgen.structure_search.trial import Trial

# Trials in a round. A favoured strategy gets twice as many.
TRIALS: dict[Strategy, int] = {
    "symmetry": 44,
    "units": 40,
    "frameworks": 10,
    "mutation": 36,
    "distortion": 6,
}
RANDOM_SITES = 40  # at most, unless one formula unit has more
PACKING_STEPS, DESCENT_STEPS = 25, 150
# A surrogate that has seen little is trusted only a little way, and never far below what it saw.
STEPS_PER_SAMPLE, NEAR_SHARE, LEAP_EV_PER_ATOM = 3, 0.2, 0.4
PARENTS, TIRING_EV_PER_ATOM = 12, 0.0004  # A parent seems so much higher for each child.
LEAP_IN_A_RACE_EV_PER_ATOM = 0.15  # below the joint hull
LEAST_VOLUME = 0.7  # of the usual one
GAIN_EV_PER_ATOM = 0.003
SITE_EV_PER_ATOM = 0.0001  # Of two that are about equal, the smaller cell is relaxed.
MAX_GAIN_EV_PER_ATOM = 0.03  # that relaxing a sampled structure is trusted to bring


@dataclass(eq=False)
class Member:
    """A structure of the formula that the potential has seen."""

    trial: Trial
    outline: Floats
    energy_ev_per_atom: float
    relaxed: bool
    children: int = 0


class Choice(NamedTuple):
    member: Member
    energy_ev_per_atom: float  # at which its relaxation is expected to end
    gain_ev_per_atom: float  # on the lowest relaxed form


class FormulaSearch:
    def __init__(
        self, entrant: Entrant, surrogate: Surrogate, rules: Rules, rng: np.random.Generator
    ) -> None:
        self.unit, self._surrogate, self._rng = entrant.unit, surrogate, rng
        self._random_sites = min(RANDOM_SITES, rules.max_sites)
        self._starts = Starts(self.unit, rules.symmetries, self._random_sites, rng)
        self._frameworks = Frameworks(entrant.hosts, rules.max_sites, rng)
        self._trials = {name: n + n * (name == rules.favoured) for name, n in TRIALS.items()}
        self._usual_volume = composition_volume(self.unit) / len(self.unit)
        self._spheres = [self._walled(surrogate.spheres(x)) for x in surrogate.contacts]
        self._members: list[Member] = []  # the lowest first
        self._unsampled: list[Trial] = []
        self._samples_near, self._hull = 0, entrant.hull_ev_per_atom
        self.samples = self.samples_since_gain = 0

    def _walled(self, field: Field) -> Field:
        return field._replace(least_volume=LEAST_VOLUME * self._usual_volume)

    @property
    def lowest(self) -> Member | None:
        return self._members[0] if self._members else None

    @property
    def lowest_ev_per_atom(self) -> float:
        return self._members[0].energy_ev_per_atom if self._members else np.inf

    def admit(self, item: Observation) -> None:
        """Take note of a result of any formula, in the order in which they came."""
        gap, relaxed = share_apart(item.cell, self.unit), item.forces is None
        self._samples_near += not relaxed and gap < NEAR_SHARE
        if gap == 0:
            gained = item.energy_ev_per_atom < self.lowest_ev_per_atom - GAIN_EV_PER_ATOM
            self.samples += not relaxed
            self.samples_since_gain = 0 if gained else self.samples_since_gain + (not relaxed)
            structure = item.cell.to_structure()
            trial, outline = Trial.of(structure, item.host), outline_of(structure)
            member = Member(trial, outline, item.energy_ev_per_atom, relaxed or item.was_relaxed)
            bisect.insort(self._members, member, key=lambda x: x.energy_ev_per_atom)

    def propose(self, count: int) -> list[tuple[Structure, str | None]]:
        """New low structures to sample, with their hosts. At least half come from new starts."""
        self._field, self._sunk = self._walled(self._surrogate.field), list[Trial]()
        self._floor = self._least_believed() - self._surrogate.atoms_energy(self.unit)
        fresh, outlines = self._fresh(), [member.outline for member in self._members]
        chosen = list(itertools.islice(_unlike(fresh, outlines), (count + 1) // 2))
        rest = sorted([*fresh, *self._heirs()], key=lambda trial: trial.energy)
        chosen += itertools.islice(_unlike(self._sunk, outlines), min(1, count - len(chosen)))
        chosen += itertools.islice(_unlike(rest, outlines), count - len(chosen))
        self._unsampled = fresh[: PARENTS // 2]
        return [(trial.structure(), trial.host) for trial in chosen]

    def to_relax(self) -> Choice | None:
        """The sampled structure that promises most, and is not like a relaxed one."""
        done = [member for member in self._members if member.relaxed]
        waiting = (
            member
            for member in self._members
            if all(distance(member.outline, x.outline) > 2 * SAME_OUTLINE for x in done)
        )
        hopes = [(self._hope(x), x) for x in itertools.islice(waiting, PARENTS // 2)]
        if not hopes:
            return None
        energy, best = min(hopes, key=lambda pair: pair[0])
        lowest = min((member.energy_ev_per_atom for member in done), default=np.inf)
        return Choice(best, energy, lowest - energy)

    def _least_believed(self) -> float:
        if self._hull is not None:
            return min(self._hull, self.lowest_ev_per_atom) - LEAP_IN_A_RACE_EV_PER_ATOM
        return self.lowest_ev_per_atom - LEAP_EV_PER_ATOM if self._members else -1e9

    def _hope(self, member: Member) -> float:
        field = self._walled(self._surrogate.field)
        before, after = (member.trial.descended(field, n).energy for n in (0, DESCENT_STEPS))
        size = SITE_EV_PER_ATOM * (len(member.trial.numbers) - len(self.unit))
        return member.energy_ev_per_atom + size - min(max(before - after, 0), MAX_GAIN_EV_PER_ATOM)

    def _fresh(self) -> list[Trial]:
        """The lowest of new starts, and of their mutants."""
        lowest = (member.trial for member in self._members[:3])
        seen = [abs(np.linalg.det(trial.lattice)) / len(trial.numbers) for trial in lowest]
        volume = float(np.mean([self._usual_volume, *seen]))
        starts = [*self._unsampled, *self._frameworks.draw(self._trials["frameworks"], volume)]
        for from_units, count in ((False, self._trials["symmetry"]), (True, self._trials["units"])):
            for index in range(count):
                drawn = self._starts.draw(volume, from_units)
                starts.append(drawn.descended(self._spheres[index % 2], PACKING_STEPS))
        found: list[Trial] = []
        for start in starts:
            self._descend(start, found)
        for _ in range(self._trials["mutation"] // 2 if found else 0):
            parent = found[min(int(self._rng.exponential(2)), len(found) - 1)]
            self._descend(self._mutant(parent), found)
        return found

    def _heirs(self) -> list[Trial]:
        """The lowest that descend from what the potential has found low."""
        found, parents = list[Trial](), self._members[: 3 * PARENTS]
        for member in parents[:3]:
            self._descend(member.trial, found)
        distortions = self._trials["distortion"]
        for index in range(self._trials["mutation"] // 2 + distortions if parents else 0):
            tired = [x.energy_ev_per_atom + TIRING_EV_PER_ATOM * x.children for x in parents]
            parent = parents[np.argmin(tired + self._rng.exponential(0.02, len(parents)))]
            parent.children += 1
            if index < distortions:
                self._descend(distorted(parent.trial, self._rng, self._random_sites), found)
            else:
                self._descend(self._mutant(parent.trial), found)
        return found

    def _mutant(self, parent: Trial) -> Trial:
        return mutated(parent, self._rng).descended(self._spheres[0], PACKING_STEPS // 5)

    def _descend(self, start: Trial, found: list[Trial]) -> None:
        """Keep the result among the lowest so far, unless one has its very energy."""
        if start.energy == FAILED:
            return
        bar = found[PARENTS // 2].energy if len(found) > PARENTS // 2 else 1e9
        steps = min(STEPS_PER_SAMPLE * self._samples_near, DESCENT_STEPS)
        end = start.descended(self._field, steps, self._floor, bar)
        if self._hull is not None and end.energy < self._floor:
            self._sunk.append(
                end
            )  # A hole in the surrogate, as a rule. One sample a round mends it.
        elif end.energy < FAILED and all(abs(end.energy - x.energy) > 3e-4 for x in found):
            found[:] = sorted([*found, end], key=lambda trial: trial.energy)[: 2 * PARENTS]


def _unlike(trials: Sequence[Trial], outlines: list[Floats]) -> Iterator[Trial]:
    """The sound ones that are unlike these outlines, to which each is then added."""
    for trial in trials:
        outline = outline_of(structure := trial.structure())
        seen = np.array(outlines).reshape(len(outlines), outline.size)
        new = (abs(seen - outline.ravel()).mean(axis=1) > SAME_OUTLINE).all()
        if new and not geometry_problem(structure):
            outlines.append(outline)
            yield Trial.of(structure, trial.host)
