"""Finds the candidates that are only a defect cell or a solid solution of simpler phases.

Geometry alone cannot tell: a Heusler phase is an ordering of bcc, and a filled skutterudite is its
host with one site more. A compound of its own also gains energy by its order or its change.

Candidates are taken in one fixed order, the balanced, the low and the simple first, and each may
derive only from a reference or from a sound candidate before it. So nothing is its own ancestor,
and the order in which they were submitted does not matter.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple

from himatgen.references.collection import Collection
from himatgen.screening.candidate import Candidate
from himatgen.screening.hull import Hull
from himatgen.screening.joint_hull import JointHull, height
from himatgen.screening.novelty.defects import FEW, Defect, defect_by_formula, defect_by_overlay
from himatgen.screening.novelty.form import Form
from himatgen.screening.novelty.overlay import overlays
from himatgen.screening.novelty.parents import Parents, form_of
from himatgen.screening.novelty.search import KnownForms
from himatgen.screening.novelty.tolerances import SAME_SITES
from himatgen.screening.priority import NEW_GRADES

# All in eV/atom. A gain below this is lost to mixing entropy at room temperature.
GAIN = 0.015
# Enough for a small cubic cell, such as a Heusler phase's: no random mixture is so ordered.
GAIN_IF_CUBIC, SMALL_CELL, FIRST_CUBIC_GROUP = 0.003, 10, 195
# Needed where so small a share of the sites has changed: one dopant in a large cell is no compound.
GAIN_IF_TRACE, TRACE = 0.04, 0.05
# A parent may lie this far above its defect cell, whose lower symmetry lets it relax further.
PARENT_ABOVE = 0.05
PARENT_ABOVE_UNBALANCED = 0.15  # A potential may put an unbalanced cell this far too low.
SIMPLICITY = 0.015  # A formula e times as large must lie this much lower to come first.
DILUTE = 0.2  # Where more of an element is replaced, a solid solution is the better name.
NEAR_PROFILE = 0.15  # Phases of one lattice lie within this of each other.
MOVED = 0.01  # A cell whose profile changed less as it relaxed is the one that was submitted.
# Bounds on the work for one candidate.
FORMS_OF_A_FORMULA, HOSTS, END_MEMBERS, REJECTIONS = 3, 8, 60, 12


class Derivation(NamedTuple):
    novelty: Literal["defect", "solid_solution"]
    parent: str  # an id; of a solid solution, its main end member's
    description: str


class Derivatives:
    def __init__(
        self, collection: Collection, known: KnownForms, joint: JointHull, rows: Sequence[Candidate]
    ) -> None:
        """`rows` are one trajectory's groups, graded and with `charge_balanced`."""
        self._collection, self._joint, self._phases = collection, joint, joint.phases
        self._rows = {row.candidate_id: row for row in rows}
        self._parents = Parents(collection, known, joint.phases, self._rows)
        self._form = self._parents.form

    def found(self) -> Iterator[tuple[str, Derivation | None]]:
        forms: Counter[str | None] = Counter()
        for row in sorted(self._rows.values(), key=self._precedence):
            name = row.candidate_id
            derivation = self._derivation(row) if row.novelty in NEW_GRADES else None
            if (
                not derivation
                and row.novelty != "known"
                and forms[row.formula] < FORMS_OF_A_FORMULA
            ):
                forms[row.formula] += 1
                self._parents.add(name)
            yield name, derivation

    def _size(self, name: str) -> int:
        counts = self._phases[name].atoms.values()
        return sum(counts) // math.gcd(*counts)

    def _is_stable_compound(self, formula: str) -> bool:
        known = (x for x in self._collection.with_formula(formula) if x in self._phases)
        placed = (x for x in known if self._phases[x].hull_energy_ev_per_atom is not None)
        return any(self._joint.distance(name) < GAIN for name in placed)

    def _precedence(self, row: Candidate) -> tuple[bool, float, str, str]:
        size = math.log(self._size(row.candidate_id))
        score = self._joint.distance(row.candidate_id) + SIMPLICITY * size
        return row.charge_balanced is False, score, str(row.formula), row.candidate_id

    def _derivation(self, row: Candidate) -> Derivation | None:
        if (gain := self._gain(row)) >= GAIN_IF_TRACE:
            return None
        near = self._parents.nearest(row.candidate_id)
        hosts = [x.name for x in near if x.change <= FEW / (1 - FEW)]
        ends = [x.name for x in near if x.distance <= NEAR_PROFILE][:END_MEMBERS]
        found = self._defect(row, hosts)
        if not found or (gain >= self._needed_gain(row) and found[1].share > TRACE):
            return self._solid_solution(row, ends)
        parent, defect = found
        mixed = self._solid_solution(row, ends) if defect.replaced > DILUTE else None
        return mixed or Derivation(
            "defect", parent, f"{self._phases[parent].formula} with {defect}"
        )

    def _needed_gain(self, row: Candidate) -> float:
        cubic = (row.space_group_number or 0) >= FIRST_CUBIC_GROUP
        small = cubic and len(self._form(row.candidate_id).sites.numbers) <= SMALL_CELL
        return GAIN_IF_CUBIC if small else GAIN

    def _gain(self, row: Candidate) -> float:
        """How far it lies below the hull of all that it could derive from."""
        # A potential cannot price missing charge, so that gain is no evidence.
        if (row.e_above_hull or 0) >= 0 or row.charge_balanced is False:
            return 0.0
        hull = Hull({name: self._phases[name] for name in self._parents.within(row.candidate_id)})
        return -height(self._phases[row.candidate_id], hull)

    def _defect(self, row: Candidate, near: Sequence[str]) -> tuple[str, Defect] | None:
        own, unbalanced = self._joint.distance(row.candidate_id), row.charge_balanced is False
        is_compound = self._is_stable_compound(str(row.formula))

        def is_low(name: str) -> bool:
            if self._phases[name].formula == row.formula:
                return self._joint.distance(name) < own
            if is_compound and self._size(name) >= self._size(row.candidate_id):
                return False  # CsGeCl3 is no Cs2GeCl6 with one site filled, however it tilts.
            limit = PARENT_ABOVE_UNBALANCED if unbalanced else PARENT_ABOVE
            return self._joint.distance(name) <= own + limit

        hosts = list(islice(filter(is_low, near), HOSTS))
        for found in self._evidence(row, hosts) if hosts else ():
            if matches := [(name, defect) for name, defect in found if defect]:
                return min(matches, key=lambda x: (x[1].share, self._joint.distance(x[0]), x[0]))
        return None

    def _evidence(
        self, row: Candidate, hosts: Sequence[str]
    ) -> Iterator[list[tuple[str, Defect | None]]]:
        """The best first. A cell may fall apart around a vacancy, and is still no new compound."""
        form = self._form(row.candidate_id)
        yield [(x, defect_by_overlay(form.sites, self._form(x).sites)) for x in hosts]
        others = [name for name in hosts if self._phases[name].formula != row.formula]
        if row.submitted and others and (start := form_of(row.submitted)).distance(form) > MOVED:
            yield [(x, defect_by_overlay(start.sites, self._form(x).sites)) for x in others]
        counted = [(name, defect_by_formula(form.sites, self._form(name).sites)) for name in others]
        counted = [(name, defect) for name, defect in counted if defect]
        if row.charge_balanced is False:
            yield [(name, defect) for name, defect in counted if self._parents.is_balanced(name)]
        if row.built_from and counted:
            host = form_of(row.built_from)
            yield [(name, x) for name, x in counted if _one_lattice(host, self._form(name))]

    def _solid_solution(self, row: Candidate, near: Sequence[str]) -> Derivation | None:
        """Tries the lowest mixture, striking out phases of other lattices until one holds."""
        name, phase = row.candidate_id, self._phases[row.candidate_id]
        assert phase.hull_energy_ev_per_atom is not None
        # A hull needs its elements. These are so high that they serve only as a last resort.
        high = {"hull_energy_ev_per_atom": phase.hull_energy_ev_per_atom + 20}
        absent = {f"no {e}": phase.model_copy(update=high | {"atoms": {e: 1}}) for e in phase.atoms}
        ends = {end: self._phases[end] for end in near}
        fits = cache(lambda end: _one_lattice(self._form(name), self._form(end)))
        for _ in range(REJECTIONS):
            mixture = Hull(absent | ends).locate(phase.atoms, phase.hull_energy_ev_per_atom)
            members = list(mixture.competing_phases)
            if mixture.e_above_hull <= -self._needed_gain(row) or absent.keys() & members:
                return None
            if foreign := next((end for end in members if not fits(end)), None):
                del ends[foreign]
            elif len(members) > 1:
                *first, last = mixture.decomposition
                between = f"An ordering or stacking between {', '.join(first)} and {last}"
                return Derivation("solid_solution", members[0], between)
            else:
                return None
        return None


def _one_lattice(a: Form, b: Form) -> bool:
    small, large = sorted((a, b), key=lambda form: len(form.sites.numbers))
    return any(overlays(large.bare, small.bare, SAME_SITES))
