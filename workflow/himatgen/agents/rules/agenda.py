"""What to compute next in one chemical system, and who computes it.

Every representative ranks the same options from what all of its shift know at its start, and
deals them out in the same way. So with no word between them they try all the best, and none twice.
"""

import math
from collections import Counter
from collections.abc import Container, Mapping, Sequence

import numpy as np

from himatgen.agents.builder import Builder
from himatgen.agents.messages import Idea
from himatgen.agents.rules import options
from himatgen.agents.rules.competitors import competitors
from himatgen.agents.rules.options import RATTLE, Option, Standing, reduced_formula
from himatgen.agents.rules.ranking import Ranker
from himatgen.agents.rules.strategies import STRATEGIES
from himatgen.crystals.chemistry import atoms_of
from himatgen.screening.validate import composition_problem
from himatgen.tools.budget import LEAST_SEARCH_UNITS
from himatgen.tools.compute.formula_search import MAX_RIVALS
from himatgen.tools.ledger import Evidence

ROUNDS = 8  # The first round of the deal fills each share; the others are in reserve.
EVEN_DEAL = (
    3  # Formulas are dealt a third of a share at a time, so that each gets some of the best.
)
ANALOGUES_PER_UNIT, SPARE_ANALOGUES = 2, 50
# The first search takes on so many new formulas for each unit. Later ones take on ever fewer.
FORMULAS, FORMULAS_PER_UNIT = 120, 1.2
SAME_EV_PER_ATOM = 0.001
ASKED_FOR = 0.2  # by a plan, by feedback or by another domain
# An untried formula is taken to lie this high, or as high as tried ones within this share of it.
UNTRIED_EV_PER_ATOM, NEAR_SHARE = 0.10, 0.08


def _as_low(one: Evidence, other: Evidence) -> bool:
    """Then two hosts have probably relaxed to one structure."""
    heights = one.e_above_hull or math.inf, other.e_above_hull or 0.0
    return math.isclose(*heights, abs_tol=SAME_EV_PER_ATOM)


class Agenda:
    def __init__(
        self, me: Ranker, tools: Builder, elements: Sequence[str], shares: Mapping[str, int]
    ) -> None:
        self._me, self._tools, self._elements, self._shares = me, tools, elements, shares
        briefing, seen = me.turn.briefing, me.judge.evidence.values()
        self._results = {x.structure_id: x for x in seen if x.atoms.keys() <= set(elements)}
        self._known = {reduced_formula(item.atoms) for item in briefing.references}
        self._lowest: dict[str, tuple[Evidence, float]] = {}
        self._standings: dict[str, Standing] = {}
        self._raced: set[str] = set()
        cause = self._look_at_hull()
        count = len(self._results) + ANALOGUES_PER_UNIT * sum(shares.values())
        listed = list(tools.analogues(elements, count + SPARE_ANALOGUES))
        can_search = max(shares.values()) >= LEAST_SEARCH_UNITS
        broad = tools.analogues(elements, FORMULAS * can_search, one_for_each_formula=True)
        searches = options.searches(elements, [*listed, *broad], cause) if can_search else ()
        found = [
            *competitors(tools, briefing, len(self._results)),
            *options.substitutions(listed),
            *(option for item, _ in self._lowest.values() for option in self._rattle(item)),
            *(x for x in searches if not composition_problem(atoms_of(x.formula), briefing.task)),
        ]
        self.hand = self._dealt(sorted(found, key=self._worth, reverse=True))

    def take(self, asked: Container[Idea | None], left: float) -> Option | None:
        """The best that is affordable. It leaves the hand, and a search's rivals stay."""
        able = [x for x in self.hand if x.idea or left >= LEAST_SEARCH_UNITS]
        best = max(able, key=lambda x: self._worth(x) + ASKED_FOR * (x.idea in asked), default=None)
        if best is None or self._worth(best) == -math.inf:
            return None
        self.hand.remove(best)
        return best

    def rivals(self, option: Option, units: int) -> list[str]:
        """Formulas of the same elements to share a search of so many units: the next best, and
        all that have raced, which cost nothing unless they are still hopeful."""
        elements = atoms_of(option.formula).keys()
        alike = [x for x in self.hand if not x.idea and atoms_of(x.formula).keys() == elements]
        ranked = sorted(alike, key=self._worth, reverse=True)
        formulas = [x.formula for x in ranked if self._worth(x) > -math.inf]
        room = max(1 - len(self._raced) / MAX_RIVALS, 0)
        count = round(FORMULAS_PER_UNIT * units * room) - (option.formula not in self._raced)
        new = [formula for formula in formulas if formula not in self._raced][: max(count, 0)]
        chosen = [formula for formula in formulas if formula in self._raced or formula in new]
        self._raced.update([option.formula, *new])
        return chosen[:MAX_RIVALS]

    def learn(self, item: Evidence) -> None:
        formula = reduced_formula(item.atoms)
        self._results[item.structure_id] = item
        self._standings.clear()
        if (height := item.e_above_joint_hull) is None:
            return
        if height == 0:
            self._look_at_hull()
        elif formula not in self._lowest or height < self._lowest[formula][1]:
            self._lowest[formula] = item, height
        self.hand += self._rattle(item)

    def _look_at_hull(self) -> str:
        hull = self._tools.call("show_joint_hull", count=1000)
        for row in hull["structures"]:
            if item := self._results.get(row["structure_id"]):
                self._lowest[reduced_formula(item.atoms)] = item, row["e_above_joint_hull"]
        self._raced.update(hull["searched"])
        return str(hull["result_id"])

    def _rattle(self, item: Evidence) -> list[Option]:
        """Relaxation keeps a host's symmetry, which the new elements may not want."""
        done = "search_formula" in item.built_by or any(
            "relax" in other.built_by[:-1] and (other.origin == item.origin or _as_low(other, item))
            for other in self._results.values()
            if other.formula == item.formula
        )
        is_competitor = len(item.atoms) < min(3, len(self._elements))
        ideas = (
            []
            if done or is_competitor or item.unmet or item.charge_balanced is False
            else self._me.judge.rattles(item)
        )
        return [Option(idea, reduced_formula(item.atoms), RATTLE, item.result_id) for idea in ideas]

    def _standing(self, formula: str) -> Standing:
        if not self._standings:
            self._tally()
        if formula not in self._standings:
            apart = abs(self._places - self._place(formula)).sum(axis=1) / 2
            weights = np.exp(-((apart / NEAR_SHARE) ** 2))
            heights = np.minimum([h for _, h in self._lowest.values()], 2 * UNTRIED_EV_PER_ATOM)
            guess = (UNTRIED_EV_PER_ATOM + weights @ heights) / (1 + weights.sum())
            self._standings[formula] = Standing(round(guess, 6), None, 0, 0, formula in self._known)
        return self._standings[formula]

    def _tally(self) -> None:
        tried = [(reduced_formula(item.atoms), item) for item in self._results.values()]
        searches = Counter(f for f, item in tried if item.built_by == ("search_formula", "relax"))
        for formula, tries in Counter(formula for formula, _ in tried).items():
            item, height = self._lowest.get(formula, (None, 2 * UNTRIED_EV_PER_ATOM))
            known = formula in self._known or bool(item and item.reference_match)
            unbalanced = item is not None and item.charge_balanced is False
            name = item.structure_id if item else None
            self._standings[formula] = Standing(
                height, name, tries, searches[formula], known, unbalanced
            )
        places = [self._place(formula) for formula in self._lowest]
        self._places = np.array(places).reshape(-1, len(self._elements))

    def _place(self, formula: str) -> np.ndarray:
        atoms = atoms_of(formula)
        return np.array([atoms.get(element, 0) for element in self._elements]) / sum(atoms.values())

    def _worth(self, option: Option) -> float:
        lowest = self._lowest.get(option.formula)
        # A formula's properties are known only once one of its structures has been relaxed.
        if (
            not option.idea
            and self._me.turn.briefing.task.conditions
            and (not lowest or lowest[0].unmet)
        ):
            return -math.inf
        return options.worth(option, self._standing(option.formula), len(self._results))

    def _dealt(self, ranked: Sequence[Option]) -> list[Option]:
        """Structures and searches are dealt apart, so that either can fill a share."""
        able = {name: n for name, n in self._shares.items() if n >= LEAST_SEARCH_UNITS}
        structures = [x for x in ranked if x.idea][: ROUNDS * sum(self._shares.values())]
        searches = [x for x in ranked if not x.idea] if able else []
        # Whoever can search is likely to, so the best structures go to the others first.
        first = {name: 1 if name in able else n for name, n in self._shares.items()}
        turns = self._turns(first if self._results else self._shares)
        return [*self._deal(structures, turns), *self._deal(searches, self._turns(able, EVEN_DEAL))]

    @staticmethod
    def _turns(shares: Mapping[str, int], part: int = 1) -> Counter[str]:
        return +Counter({name: math.ceil(n / part) for name, n in shares.items()})

    def _deal(self, ranked: Sequence[Option], turns: Counter[str]) -> list[Option]:
        """Each goes to the first domain that it suits and that has a turn left in this round. A
        formula stays with whoever has it, as only there will this phase's results be known."""
        hand, room, holders = [], Counter[str](), dict[str, str]()
        for option in ranked:
            room, standing = +room or turns.copy(), self._standing(option.formula)
            if (holder := holders.get(option.formula, "")) not in room:
                keen = (d for d, x in STRATEGIES.items() if d in room and x.wants(option, standing))
                holder = next(keen, room.most_common(1)[0][0])
            holders.setdefault(option.formula, holder)
            room[holder] -= 1
            if holder == self._me.turn.domain.name:
                hand.append(option)
        return hand
