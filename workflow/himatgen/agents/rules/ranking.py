"""One agent's ranking of ideas, in its own words."""

import random
from collections import Counter
from collections.abc import Iterable

from himatgen.agents.backend import Turn
from himatgen.agents.messages import Idea, Message
from himatgen.agents.rules.judgement import Judge, Knowledge
from himatgen.agents.rules.priorities import TASTES, cost_ev_per_atom

SPREAD_EV_PER_ATOM = 0.015  # how much two members of one domain disagree
VOTE_EV_PER_ATOM = 0.01
SHORTLIST = 150  # ideas from the pool that are weighed against the evidence


def bare(idea: Idea) -> Idea:
    return idea.model_copy(update={"rationale": ""})


def subject(idea: Idea) -> tuple[str, str]:
    """What an objection names."""
    return idea.formula, idea.template


def objected(messages: Iterable[Message]) -> set[tuple[str, str]]:
    return {(o.formula, o.template) for message in messages for o in message.report.objections}


class Ranker:
    def __init__(self, knowledge: Knowledge, turn: Turn) -> None:
        self.turn = turn
        seen = [item for message in (*turn.memory, *turn.inbox) for item in message.evidence]
        self.judge = Judge(knowledge, [*seen, *(turn.portfolio or ())])
        self.random = random.Random(f"{turn.seed} {turn.agent} {turn.stage} {turn.step}")
        self.taste = TASTES[turn.domain.name][0]

    def cost(self, idea: Idea) -> float:
        assessment = self.judge.assess(idea)
        expected = self.judge.expected_ev_per_atom(idea, assessment)
        return cost_ev_per_atom(self.turn.domain.name, idea, assessment, expected)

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
        domain = self.turn.domain.name
        rough = {
            idea: cost_ev_per_atom(domain, idea, a, a.guess_ev_per_atom) + self.noise()
            for idea, a in self.judge.knowledge.pool.items()
            if subject(idea) not in avoid
        }
        chosen: dict[str, Idea] = {}
        for idea in self.ranked(sorted(rough, key=rough.__getitem__)[:SHORTLIST], whim=True):
            chosen.setdefault(idea.formula, idea)
        return [self.explained(idea) for idea in list(chosen.values())[:count]]

    def explained(self, idea: Idea, because: str = "") -> Idea:
        steps = [f"{item.new} for {item.old}" for item in idea.substitutions]
        for edit in idea.edits:
            if edit.action == "swap":
                steps.append(f"one {edit.element} and one {edit.other} swapped")
            else:
                steps.append(f"{edit.other or 'vacancies'} on {edit.count} {edit.element} site(s)")
        how = (
            f"{idea.template} with {', '.join(steps)}"
            if steps
            else f"A random packing in space group {idea.template}"
        )
        expected = self.judge.expected_ev_per_atom(idea, self.judge.assess(idea))
        text = f"{because}{how}. Rule-of-thumb guess: {expected:.2f} eV/atom above the hull."
        return idea.model_copy(update={"rationale": text})
