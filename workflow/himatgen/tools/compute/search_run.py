"""One call of the structure search: its rounds of single points, and then its relaxations."""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from ase.data import atomic_numbers
from pymatgen.core import Structure

from himatgen.crystals.cell import Cell
from himatgen.crystals.chemistry import cell_formula
from himatgen.crystals.geometry import Ints
from himatgen.references.analogues import MAX_HOST_SITES
from himatgen.screening.energies import hull_energy_ev_per_atom
from himatgen.screening.hull import NoReferenceError
from himatgen.screening.neutral_atoms import unearned_ev_per_atom
from himatgen.screening.validate import validity_problem
from himatgen.structure_search.observations import Entrant, Rules, Strategy
from himatgen.structure_search.race import Race
from himatgen.structure_search.search import GAIN_EV_PER_ATOM, FormulaSearch, Member
from himatgen.tools.compute.search_data import known_so_far, observed
from himatgen.tools.joint_hull import UNEARNED, placed
from himatgen.tools.workbench import Workbench

POINTS_PER_ROUND, POINTS_PER_ROUND_OF_A_RACE, IDLE_ROUNDS = 5, 3, 4
# A further relaxation at a lone formula may end this far above its lowest form. In a race it must
# end below that form, and within this of the joint hull.
MAX_LOSS_EV_PER_ATOM, MAX_HEIGHT_EV_PER_ATOM = 0.02, 0.05
FAR_EV_PER_ATOM = 10.0


class SearchRun:
    def __init__(
        self, bench: Workbench, formulas: Sequence[dict[str, int]], favour: Strategy | None
    ) -> None:
        self._bench, lab = bench, bench.lab
        units = [
            np.sort(np.repeat([atomic_numbers[x] for x in f], [*f.values()])) for f in formulas
        ]
        entrants = []
        for unit, atoms in zip(units, formulas, strict=True):
            hull = self._hull_energy(atoms, _apart(unit)) if len(formulas) > 1 else None
            entrants.append(Entrant(unit, lab.analogues.frameworks(atoms), hull))
        max_sites = min(lab.task.max_sites or MAX_HOST_SITES, MAX_HOST_SITES)
        rules = Rules(lab.analogues.symmetries(formulas[0]), max_sites, favour)
        self.race = Race(
            entrants, rules, [bench.assignment.seed, zlib.crc32(bench.step_id("r").encode())]
        )
        self.race.learn(list(known_so_far(bench, formulas, units)))
        self._atoms = dict(zip(self.race.searches, formulas, strict=True))
        self._hulls: dict[Member, float] = {}

    def sample(self, points: int) -> int:
        """Take rounds of single points until nothing new turns up, and say how many."""
        size = POINTS_PER_ROUND if len(self._atoms) == 1 else POINTS_PER_ROUND_OF_A_RACE
        taken, idle = 0, Counter[FormulaSearch]()
        while taken < points and (able := [x for x in self._atoms if idle[x] < IDLE_ROUNDS]):
            search = self.race.most_hopeful(able, self._lowest_height)
            hosts = {
                Cell.from_structure(x): host
                for x, host in self._valid(search, min(size, points - taken))
            }
            seen = [x._replace(host=hosts[x.cell]) for x in observed(self._bench, list(hosts))]
            self.race.learn(seen)
            taken, idle[search] = taken + len(hosts), 0 if seen else idle[search] + 1
        return taken

    def to_relax(self, is_first: bool) -> tuple[Structure, str | None] | None:
        """The next structure that is worth a relaxation, with its host."""
        choices = [(search, x) for search in self._atoms if (x := search.to_relax())]
        if len(self._atoms) > 1:
            gaining = [pair for pair in choices if pair[1].gain_ev_per_atom > GAIN_EV_PER_ATOM]
            heights = {x.member: x.energy_ev_per_atom - self._hull(s, x.member) for s, x in gaining}
            best = min(heights, key=heights.__getitem__, default=None)
            best = best if best and heights[best] < MAX_HEIGHT_EV_PER_ATOM else None
        elif choices:
            [(_, choice)] = choices
            best = (
                choice.member
                if is_first or choice.gain_ev_per_atom > -MAX_LOSS_EV_PER_ATOM
                else None
            )
        else:  # The budget allowed no single point.
            return next(self._valid(self.race.searches[0], 1), None) if is_first else None
        if best is None:
            return None
        best.relaxed = True
        return best.trial.structure(), best.trial.host

    def heights(self) -> dict[str, float]:
        """For each formula that has one, its lowest structure's distance from the joint hull."""
        self._hulls.clear()
        found = {cell_formula(atoms): self._lowest_height(x) for x, atoms in self._atoms.items()}
        return {name: max(0.0, round(x, 3)) for name, x in found.items() if math.isfinite(x)}

    def _valid(self, search: FormulaSearch, count: int) -> Iterator[tuple[Structure, str | None]]:
        return (
            x for x in search.propose(count) if not validity_problem(x[0], self._bench.lab.task)
        )

    def _lowest_height(self, search: FormulaSearch) -> float:
        lowest = search.lowest
        return lowest.energy_ev_per_atom - self._hull(search, lowest) if lowest else math.inf

    def _hull(self, search: FormulaSearch, member: Member) -> float:
        if member not in self._hulls:
            energy = self._hull_energy(self._atoms[search], member.trial.structure())
            self._hulls[member] = -math.inf if energy is None else energy
        return self._hulls[member]

    def _hull_energy(self, atoms: dict[str, int], structure: Structure) -> float | None:
        """The energy, before its corrections, at which a structure would lie on the joint hull."""
        bench, potential = self._bench, self._bench.lab.references.potential
        correction = hull_energy_ev_per_atom(structure, 0.0, potential)
        try:
            references = -bench.region_of(atoms).hull.locate(atoms, correction).e_above_hull
        except NoReferenceError:
            return None
        far = {"formula": cell_formula(atoms), "atoms": atoms, "e_above_hull": FAR_EV_PER_ATOM}
        far[UNEARNED] = unearned_ev_per_atom(structure, potential)
        joint = bench.joint_distances({**placed(bench.calls), "": far}, [""])[""]
        return references - (joint - FAR_EV_PER_ATOM)


def _apart(unit: Ints) -> Structure:
    """With no bonds, it gets the corrections of a plain oxide or sulfide."""
    coords = [[index / len(unit), 0, 0] for index in range(len(unit))]
    return Structure(np.diag([5.0 * len(unit), 5, 5]), unit.tolist(), coords)
