"""One agent's ranking of ideas, in its own words."""

import random
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import cache

from himatgen.agents.backend import Turn
from himatgen.agents.builder import is_rattle
from himatgen.agents.messages import Idea, Message
from himatgen.agents.relatives import holds_twins
from himatgen.agents.rules.first_guess import Assessment, IdeaPool
from himatgen.agents.rules.judgement import Judge, bare
from himatgen.agents.rules.priorities import NO_TASTE, TASTES
from himatgen.config.tasks.names import lowest_terms
from himatgen.crystals.chemistry import atoms_of

# All in eV/atom: how much hull distance each consideration is worth.
# For the kind of idea that a domain likes. It halves once there are this many results to go by.
TASTE_EV_PER_ATOM, HALVING_RESULTS = 0.06, 15
SITE_EV_PER_ATOM = 0.001  # A dilute defect in a large cell is slow to compute, and no new compound.
# Those of one shift cannot see each other's work, so in an open task each has formulas of its own.
OTHERS_FORMULA_EV_PER_ATOM = 0.12
KNOWN_FORMULA_EV_PER_ATOM = 0.02  # Another form of it is seldom more than a distortion.
DERIVATIVE_EV_PER_ATOM = 0.1  # A likely solid solution or defect cell lies low, and is no find.
DILUTE = 0.1  # of the sites
SHORTFALL_EV_PER_ATOM = 0.3
NEW_SYSTEM_EV_PER_ATOM = 0.06  # Its hull takes as long to build as dozens of candidates to relax.
SPREAD_EV_PER_ATOM = 0.01  # how much two members of one domain disagree
VOTE_EV_PER_ATOM = 0.01
WEIGHED_IDEAS = 150  # ideas from the pool that are weighed against the evidence


def subject(idea: Idea) -> tuple[str, str]:
    """What an objection names."""
    return idea.formula, idea.template


def objected(messages: Iterable[Message]) -> set[tuple[str, str]]:
    return {(o.formula, o.template) for message in messages for o in message.report.objections}


@cache
def _lot(formula: str) -> int:
    return zlib.crc32(str(sorted(lowest_terms(atoms_of(formula)).items())).encode())


class Ranker:
    def __init__(self, pool: IdeaPool, turn: Turn) -> None:
        self.turn = turn
        seen = [item for message in (*turn.memory, *turn.inbox) for item in message.evidence]
        self.judge = Judge(pool, [*seen, *turn.computed])
        self.random = random.Random(f"{turn.seed} {turn.agent} {turn.stage} {turn.step}")
        self.taste, self._liking = TASTES.get(turn.domain.name, NO_TASTE)

    def owns(self, idea: Idea) -> bool:
        """An agent of no listed domain works alone, and has every lot."""
        if (domain := self.turn.domain.name) not in TASTES or not self.turn.briefing.task.is_open:
            return True
        return (_lot(idea.formula) + self.turn.seed) % len(TASTES) == list(TASTES).index(domain)

    def standing(self, idea: Idea, a: Assessment) -> float:
        """The part of an idea's cost that no result changes."""
        taste = TASTE_EV_PER_ATOM / (1 + len(self.judge.evidence) / HALVING_RESULTS)
        derivative = holds_twins(frozenset(a.atoms)) or a.changed_share < DILUTE
        return (
            SITE_EV_PER_ATOM * sum(a.atoms.values())
            + OTHERS_FORMULA_EV_PER_ATOM * (not self.owns(idea))
            + DERIVATIVE_EV_PER_ATOM * (derivative and self.turn.briefing.task.is_open)
            + KNOWN_FORMULA_EV_PER_ATOM * (a.gap == 0)
            - taste * self._liking(idea, a)
        )

    def cost(self, idea: Idea) -> float:
        """In eV/atom. Lower is better."""
        outlook = self.judge.outlook(idea)
        return (
            outlook.ev_per_atom
            + SHORTFALL_EV_PER_ATOM * outlook.shortfall
            + NEW_SYSTEM_EV_PER_ATOM * (outlook.in_new_system and self.turn.briefing.task.is_open)
            + self.standing(idea, self.judge.assess(idea))
        )

    def noise(self) -> float:
        return self.random.gauss(0, SPREAD_EV_PER_ATOM)

    def ranked(self, ideas: Iterable[Idea], whim: bool = False) -> list[Idea]:
        """Best first, each once. An idea that is given several times gains by it."""
        ideas = list(ideas)
        votes = Counter(map(bare, ideas))
        first = {bare(idea): idea for idea in reversed(ideas)}
        costs = {
            idea: self.cost(idea) - VOTE_EV_PER_ATOM * min(n, 4) + (self.noise() if whim else 0)
            for idea, n in votes.items()
        }
        return [first[idea] for idea in sorted(costs, key=costs.__getitem__)]

    def fresh(self, count: int, avoid: set[tuple[str, str]]) -> list[Idea]:
        """This agent's own choice from all that the briefing allows, no two with one formula."""
        rough = {
            idea: a.guess_ev_per_atom
            + SHORTFALL_EV_PER_ATOM * a.guess_shortfall
            + self.standing(idea, a)
            + self.noise()
            for idea, a in self.judge.pool.assessments.items()
            if subject(idea) not in avoid
        }
        chosen: dict[str, Idea] = {}
        for idea in self.ranked(sorted(rough, key=rough.__getitem__)[:WEIGHED_IDEAS], whim=True):
            chosen.setdefault(idea.formula, idea)
        return [self.explained(idea) for idea in list(chosen.values())[:count]]

    def explained(self, idea: Idea, because: str = "") -> Idea:
        steps = [f"{item.new} for {item.old}" for item in idea.substitutions]
        for edit in idea.edits:
            if edit.action == "swap":
                steps.append(f"one {edit.element} and one {edit.other} swapped")
            else:
                steps.append(f"{edit.other} on {edit.count} {edit.element} site(s)")
        if is_rattle(idea):
            text = f"{because}{idea.template}, rattled so that it can lower its symmetry."
        else:
            text = f"{because}{idea.template} with {', '.join(steps)}."
        if self.turn.briefing.task.is_open and self.judge.knows(idea):
            expected = self.judge.outlook(idea).ev_per_atom
            text += f" Rule-of-thumb guess: {expected:.2f} eV/atom above the hull."
        return idea.model_copy(update={"rationale": text})
