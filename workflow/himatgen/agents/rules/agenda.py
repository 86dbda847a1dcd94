"""What to relax next in one chemical system, and who relaxes it.

Every representative ranks the same options from what all of them know at the start of a phase, and
deals them out in the same way. So with no word between them they try all the best, and none twice.
The numbers are rules of thumb, on the scale of an analogue's log-likelihood.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from himatgen.agents.builder import Builder, idea_of
from himatgen.agents.messages import Idea
from himatgen.agents.rules.first_guess import reduced
from himatgen.agents.rules.priorities import NO_TASTE, TASTES
from himatgen.agents.rules.ranking import Ranker
from himatgen.crystals.chemistry import atoms_of, cell_formula, charge_imbalance
from himatgen.tools.ledger import Evidence
from himatgen.tools.substitution import Analogue

ROUNDS = 8  # The first round of the deal fills each share; the others are in reserve.
ANALOGUES_PER_UNIT, SPARE_ANALOGUES = 2, 50
# A formula on the joint hull gains the most. It breaks even 0.03 eV/atom above it.
ON_HULL, PER_LOG_HEIGHT, HEIGHT_EV_PER_ATOM = 0.75, -1.5, 0.045
# Below this log-likelihood hardly any guess is right, so the quickest to relax go first.
LONG_SHOT, PER_SITE = -6.0, -0.15
PER_EARLIER_TRY = -0.15
ASKED_FOR = 0.2  # by a plan, by feedback or by another domain
RATTLE, RATTLED_WITHIN_EV_PER_ATOM = -3.8, 0.03
PACKING, PER_FURTHER_PACKING, MAX_PACKED_SITES = -6.0, -0.4, 16
# Groups in which inorganic crystals often form, from monoclinic to cubic.
SEARCH_GROUPS = (12, 14, 62, 63, 71, 123, 129, 139, 148, 164, 166, 187, 191, 194, 216, 221, 225)


class Option(NamedTuple):
    idea: Idea
    formula: str  # reduced
    log_likelihood: float  # before any result at its formula
    cause: str


def _formula(atoms: Mapping[str, int]) -> str:
    return cell_formula(reduced(atoms))


def _packings(listed: Sequence[tuple[Analogue, str]], seed: str) -> Iterator[Option]:
    """Symmetric random cells at the balanced formulas that the analogues suggest."""
    suggested = defaultdict(list)
    for analogue, cause in listed:
        suggested[_formula(atoms_of(analogue.gives))].append((analogue.log_likelihood, cause))
    for formula, sources in suggested.items():
        atoms = atoms_of(formula)
        units = min(MAX_PACKED_SITES // sum(atoms.values()), 2)
        if units and charge_imbalance(atoms) == 0:
            cell = cell_formula({element: n * units for element, n in atoms.items()})
            first = PACKING + float(np.logaddexp.reduce([x for x, _ in sources])) / 2
            groups = random.Random(f"{seed} {formula}").sample(SEARCH_GROUPS, len(SEARCH_GROUPS))
            for index, group in enumerate(groups):
                idea = Idea(formula=cell, start="space_group", template=str(group))
                yield Option(idea, formula, first + PER_FURTHER_PACKING * index, sources[0][1])


class Agenda:
    def __init__(self, me: Ranker, tools: Builder) -> None:
        self._me, self._tools, turn = me, tools, me.turn
        self._shares = turn.shares or {turn.domain.name: turn.budget or 0}
        self._results = {item.structure_id: item for item in turn.portfolio or ()}
        self._tries = Counter(_formula(item.atoms) for item in self._results.values())
        self._lowest: dict[str, tuple[Evidence, float]] = {}
        self._look_at_hull()
        count = len(self._results) + ANALOGUES_PER_UNIT * sum(self._shares.values())
        listed = list(tools.analogues(turn.briefing.task.elements, count + SPARE_ANALOGUES))
        self._analogues = {idea_of(analogue): analogue for analogue, _ in listed}
        options = [
            *(
                Option(idea_of(x), _formula(atoms_of(x.gives)), x.log_likelihood, cause)
                for x, cause in listed
                if not x.tried
            ),
            *(option for item, _ in self._lowest.values() for option in self._rattle(item)),
            *_packings(listed, f"{turn.seed} {turn.stage}"),
        ]
        self.hand = self._dealt(sorted(options, key=self._worth, reverse=True))

    def take(self, asked: Container[Idea]) -> Option | None:
        if not self.hand:
            return None
        best = max(self.hand, key=lambda x: self._worth(x) + ASKED_FOR * (x.idea in asked))
        self.hand.remove(best)
        return best if self._worth(best) > -math.inf else None

    def learn(self, item: Evidence) -> None:
        formula = _formula(item.atoms)
        self._results[item.structure_id] = item
        self._tries[formula] += 1
        if (height := item.e_above_joint_hull) is None:
            return
        if height == 0:
            self._look_at_hull()
        elif formula not in self._lowest or height < self._lowest[formula][1]:
            self._lowest[formula] = item, height
        self.hand += self._rattle(item)

    def _look_at_hull(self) -> None:
        for row in self._tools.call("show_joint_hull", count=1000)["structures"]:
            item = self._results[row["structure_id"]]
            self._lowest[_formula(item.atoms)] = item, row["e_above_joint_hull"]

    def _rattle(self, item: Evidence) -> list[Option]:
        """Relaxation keeps a host's symmetry, which the new elements may not want."""
        formula = _formula(item.atoms)
        done = any(
            "relax" in other.built_by[:-1] and other.origin == item.origin
            for other in self._results.values()
            if other.formula == item.formula
        )
        ideas = [] if done else self._me.judge.revisions(item)
        return [Option(idea, formula, RATTLE, item.result_id) for idea in ideas]

    def _worth(self, option: Option) -> float:
        worth = option.log_likelihood + PER_EARLIER_TRY * self._tries[option.formula]
        if option.log_likelihood < LONG_SHOT:
            doubt = min(LONG_SHOT - option.log_likelihood, 1)
            worth += doubt * PER_SITE * sum(atoms_of(option.idea.formula).values())
        if option.formula not in self._lowest:
            return worth
        lowest, height = self._lowest[option.formula]
        if option.idea.start == "structure" and (
            option.idea.template != lowest.structure_id or height > RATTLED_WITHIN_EV_PER_ATOM
        ):
            return -math.inf
        return worth + ON_HULL + PER_LOG_HEIGHT * math.log1p(height / HEIGHT_EV_PER_ATOM)

    def _dealt(self, ranked: Sequence[Option]) -> list[Option]:
        """A formula stays with whoever has it. A new one goes to the domain that likes it most."""
        holders = {formula: x.agent.partition(".")[0] for formula, (x, _) in self._lowest.items()}
        hand, room, total = [], Counter[str](), sum(self._shares.values())
        for index, option in enumerate(ranked[: ROUNDS * total]):
            room = +room or +Counter(self._shares)
            if (holder := holders.get(option.formula, "")) not in room:
                holder = self._keenest(option, list(room)) if index < total else next(iter(room))
            holders.setdefault(option.formula, holder)
            room[holder] -= 1
            if holder == self._me.turn.domain.name:
                hand.append(option)
        return hand

    def _keenest(self, option: Option, domains: Sequence[str]) -> str:
        idea, judge = option.idea, self._me.judge
        if idea in self._analogues:
            found = judge.pool.assess_analogue(self._analogues[idea])
        else:
            found = (
                judge.assess(idea) if idea.start == "structure" else judge.pool.assess(idea, None)
            )
        return max(domains, key=lambda name: TASTES.get(name, NO_TASTE)[1](idea, found))
