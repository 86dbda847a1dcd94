"""The interface between the organisation and whoever answers for its members."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from himatgen.agents.briefing import Briefing
from himatgen.agents.domains import Domain
from himatgen.agents.messages import Idea, Message, Report, Step
from himatgen.config.agents import AgentsConfig
from himatgen.progress import Progress
from himatgen.storage import Record
from himatgen.tools.ledger import Evidence

if TYPE_CHECKING:
    from himatgen.tools.workbench import Workbench

CallTool = Callable[[str, str], dict[str, Any]]  # a tool's name and its arguments as JSON
CheckIdea = Callable[[Idea], str | None]


class Turn(Record):
    """All that an agent knows when it speaks. Both backends get this and nothing else."""

    briefing: Briefing
    agent: str
    seat: int  # its place in its pod
    domain: Domain
    stage: str
    step: Step
    seed: int
    memory: tuple[Message, ...]
    inbox: tuple[Message, ...]
    design: str | None = None  # of a method other than the paper's own
    # Only representatives have these.
    budget: int | None = None
    shares: dict[str, int] | None = None  # the budget of each domain in its shift
    portfolio: tuple[Evidence, ...] | None = None  # from earlier phases
    earlier_shifts: tuple[Evidence, ...] = ()
    other_domains: tuple[str, ...] | None = None

    @property
    def computed(self) -> tuple[Evidence, ...]:
        return (*(self.portfolio or ()), *self.earlier_shifts)

    def causes(self) -> tuple[str, ...]:
        """The messages that it may cite. One whose PIs were all absent has only the briefing."""
        return tuple(m.message_id for m in (*self.memory, *self.inbox)) or ("briefing",)


class Backend(ABC):
    name: str  # `rules`, or the model's name

    def __init__(self, config: AgentsConfig) -> None:
        self.config = config
        # Says why an idea is not worth debating. The rules' own come from the briefing's hosts.
        self.check_idea: CheckIdea = lambda idea: None

    @abstractmethod
    def reply(self, turn: Turn) -> Report:
        """A researcher's contribution. There is no way from here to a tool."""

    @abstractmethod
    def represent(self, turn: Turn, call_tool: CallTool) -> Report:
        """A representative's whole phase."""

    def tools(self, turn: Turn, bench: Workbench) -> CallTool:
        """A representative's only way to its bench."""
        from himatgen.tools.catalogue import call_tool  # Stages that only talk never load it.

        return partial(call_tool, bench)

    def has_answered(self, turn: Turn) -> bool:
        """Whether it holds a reply to this turn, which later replies may rest on."""
        return False

    def hear(
        self, turns: Sequence[Turn], speak: Callable[[Turn], Report | None], among: int = 0
    ) -> list[Report | None]:
        """All speak at once. The reports come back in order, with None for an absent agent.

        If they are one shift, `among` counts the speakers of all shifts.
        """
        if not turns:
            return []
        progress = Progress(f"{turns[0].briefing.task.name} {turns[0].stage}, agents", len(turns))
        errors: list[BaseException] = []

        def heard(turn: Turn) -> Report | None:
            try:
                if not errors:
                    report = speak(turn)
                    progress.advance()
                    return report
            except Exception as error:
                errors.append(error)
                self.halt()
            return None

        # Leaving the pool waits for the calls in flight, whose replies may be paid for.
        with ThreadPoolExecutor(self.config.concurrency) as pool:
            try:
                reports = list(pool.map(heard, turns))
            except BaseException as error:  # Ctrl-C
                errors.append(error)
                self.halt()
        if errors:
            raise errors[0]
        return reports

    def halt(self) -> None:  # noqa: B027  Only a backend that calls out has anything to stop.
        """Start no further call. Those in flight are finished and kept."""

    def usage(self) -> dict[str, Any]:
        """Its own fields of the stage's `Usage`."""
        return {"model": None}
