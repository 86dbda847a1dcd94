"""Calls, tokens and cost of a config, before any is spent.

The real stages are gone through with no model, as a terse one, a wordy one and one between would
take them. So the calls and the prompts are the roster's; only the replies' lengths are assumed.
"""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass

from himatgen.agents.backend import CallTool, Turn
from himatgen.agents.backends import role_at
from himatgen.agents.billing.tokens import Tokens, cost, total
from himatgen.agents.briefing import Briefing
from himatgen.agents.llm.prompt import Prompts
from himatgen.agents.llm.toolbox import Toolbox
from himatgen.agents.messages import Message, Report
from himatgen.config import Config
from himatgen.config.agents import AgentsConfig
from himatgen.config.methods import MethodConfig
from himatgen.config.tasks import Task
from himatgen.organisation.discussion import talk
from himatgen.organisation.schedule import DESIGNS, STAGES
from himatgen.organisation.stage import Stage
from himatgen.runtime.plan import Plan
from himatgen.storage import Record


@dataclass(frozen=True)
class Habits:
    """How a model behaves. Lengths are in tokens."""

    characters_per_token: float
    briefing: int
    report: int
    call: int
    reasoning: int  # before each reply
    result: int
    evidence: int  # for each structure of the budget
    share_of_steps: float
    share_of_limit: float  # the most that a reply takes of `max_output_tokens`
    share_repaired: float
    caches: bool


TERSE = Habits(
    characters_per_token=5,
    briefing=500,
    report=100,
    call=20,
    reasoning=0,
    result=50,
    evidence=0,
    share_of_steps=0,
    share_of_limit=0.1,
    share_repaired=0,
    caches=True,
)
WORDY = Habits(
    characters_per_token=3,
    briefing=10_000,
    report=1500,
    call=200,
    reasoning=1000,
    result=600,
    evidence=100,
    share_of_steps=1,
    share_of_limit=1,
    share_repaired=0.1,
    caches=False,
)

# Chosen to come near the paper's counts: 1,150 tokens in a reply, and 43 million in a trajectory.
MIDDLING = Habits(
    characters_per_token=4,
    briefing=5000,
    report=700,
    call=100,
    reasoning=450,
    result=400,
    evidence=80,
    share_of_steps=0.5,
    share_of_limit=1,
    share_repaired=0,
    caches=True,
)


class Amount(Record):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None  # None without prices

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Range(Record):
    low: Amount
    high: Amount


class Estimate(Record):
    """For all of a run's trajectories together."""

    trajectories: int
    stages: dict[str, Range]
    total: Range
    middle: Amount  # of the total


class _Rehearsal:
    """Stands where a backend would, says nothing of the assumed length, and counts."""

    name = "rehearsal"

    def __init__(self, config: Config, agents: AgentsConfig, habits: Habits) -> None:
        self._agents, self._habits, self._prompts = agents, habits, Prompts(agents)
        self._evidence = habits.evidence * config.relaxation_budget
        self.calls: list[Tokens] = []
        self.share_spent = 0.0
        tools = Toolbox(agents)
        native = agents.tool_calls == "native"
        self._tools = self._counted(json.dumps(tools.functions) if native else tools.manual)

    def _counted(self, text: str) -> int:
        return int(len(text) / self._habits.characters_per_token)

    def _limited(self, tokens: int) -> int:
        limit = self._agents.max_output_tokens
        return min(tokens, int(limit * self._habits.share_of_limit)) if limit else tokens

    def _call(self, shared: int, own: int, visible: int) -> int:
        sent = min(shared + own, self._agents.context_tokens)
        received = self._limited(visible + self._habits.reasoning)
        cached = min(shared, sent) if self._habits.caches else 0
        self.calls.append(Tokens(calls=1, input=sent, output=received, cached=cached))
        return received

    def _opening(self, turn: Turn, domains_seen: float) -> tuple[int, int]:
        shared, own = (self._counted(item["content"]) for item in self._prompts.opening(turn))
        evidence = int(self._evidence * self.share_spent * domains_seen)
        return shared + self._habits.briefing, own + evidence

    def _report(self) -> Report:
        characters = self._limited(self._habits.report) * self._habits.characters_per_token
        return Report(summary="x" * int(characters))

    def reply(self, turn: Turn) -> Report:
        self._call(*self._opening(turn, domains_seen=0.1), self._habits.report)
        return self._report()

    def represent(self, turn: Turn, call_tool: CallTool) -> Report:
        shared, own = self._opening(turn, domains_seen=1)
        for _ in range(int(self._habits.share_of_steps * self._agents.max_steps)):
            own += self._call(shared + self._tools, own, self._habits.call) + self._habits.result
        self._call(shared + self._tools, own, self._habits.report)
        return self._report()

    def tokens(self) -> Tokens:
        used, self.calls = total(self.calls), []
        return used


def _phase(stage: Stage) -> None:
    members = stage.roster.representatives
    reports = [(m, stage.backend.represent(stage.turn(m, "phase"), lambda *_: {})) for m in members]
    stage.publish(stage.name, "evidence", reports, stage.roster.domain_of)


def _trajectory(
    config: Config, method: MethodConfig, task: Task, habits: Habits
) -> dict[str, Amount]:
    briefing = Briefing(task=task, collection="", potential="", references=(), prototypes=())
    agents, design = config.agents_of(method), DESIGNS[method.method]
    rehearsal, researchers = _Rehearsal(config, agents, habits), config.researchers_of(method)
    messages: list[Message] = []
    amounts = {}
    for name in design.stages:
        stage = Stage(name, briefing, messages, rehearsal, agents, researchers, 0, design)
        if role_at(name) == "representative":
            _phase(stage)
            rehearsal.share_spent += 1 / design.phases
        else:
            talk(stage)
        messages += stage.sent
        used = rehearsal.tokens()
        if name == "ideation" and method.first_reports:
            continue  # The other arm pays for it.
        calls, sent, received = (
            n + math.ceil(n * habits.share_repaired)
            for n in (used.calls, used.input or 0, used.output or 0)
        )
        price = agents.prices.get(str(agents.model_for(role_at(name))))
        amounts[name] = Amount(
            calls=calls,
            input_tokens=sent,
            output_tokens=received,
            cost=cost(price, sent, received, used.cached or 0) if price else None,
        )
    return amounts


def _sum(amounts: Iterable[Amount]) -> Amount:
    rows = [amount.model_dump() for amount in amounts]
    columns = {name: [row[name] for row in rows] for name in Amount.model_fields}
    return Amount.model_validate({k: None if None in v else sum(v) for k, v in columns.items()})


def estimate(config: Config) -> Estimate:
    """With the rules backend there are no stages to pay for."""
    plan = Plan(config)
    # A task changes only a few lines of a prompt, so the longest stands for all.
    task = max(plan.tasks.values(), key=lambda task: len(task.statement()), default=None)
    ends = {
        name: [_trajectory(config, method, task, habits) for habits in (TERSE, WORDY, MIDDLING)]
        for name, method in plan.methods.items()
        if task and config.agents_of(method).backend == "openai"
    }
    paid = [ends[search.method] for search in plan.searches if search.method in ends]
    stages = {
        name: Range(low=_sum(end[0][name] for end in own), high=_sum(end[1][name] for end in own))
        for name in STAGES
        if (own := [pair for pair in paid if name in pair[0]])
    }
    whole = Range(
        low=_sum(part.low for part in stages.values()),
        high=_sum(part.high for part in stages.values()),
    )
    middle = _sum(amount for end in paid for amount in end[2].values())
    return Estimate(trajectories=len(paid), stages=stages, total=whole, middle=middle)
