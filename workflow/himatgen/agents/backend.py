"""The interface between the organisation and whoever answers for its members."""

from collections.abc import Callable
from typing import Any, Literal, Protocol, runtime_checkable

from himatgen.agents.billing.tokens import Tokens
from himatgen.agents.briefing import Briefing
from himatgen.agents.domains import Domain
from himatgen.agents.journal import Journal
from himatgen.agents.messages import Message, Report
from himatgen.storage import Record
from himatgen.tools.ledger import Evidence

Step = Literal["ideation", "pod_round", "case", "position", "plan", "feedback", "phase"]
CallTool = Callable[[str, str], dict[str, Any]]  # a tool's name and its arguments as JSON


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
    portfolio: tuple[Evidence, ...] | None = None
    other_domains: tuple[str, ...] | None = None

    def causes(self) -> tuple[str, ...]:
        """The messages that it may cite. One whose PIs were all absent has only the briefing."""
        return tuple(m.message_id for m in (*self.memory, *self.inbox)) or ("briefing",)


class Backend(Protocol):
    name: str  # `rules`, or the model's name

    def reply(self, turn: Turn) -> Report:
        """A researcher's contribution. There is no way from here to a tool."""

    def represent(self, turn: Turn, call_tool: CallTool) -> Report:
        """A representative's whole phase."""

    def tokens(self) -> Tokens | None:
        """What the replies so far took, or None where no model was asked."""


class Absent(Exception):
    """One agent keeps failing, on a server that works. The text says how."""


@runtime_checkable
class PaidBackend(Backend, Protocol):
    """One whose replies cost something, and can fail."""

    journal: Journal

    def tokens_by_agent(self) -> dict[str, Tokens]: ...

    def halt(self) -> None:
        """Start no further call. Those in flight are finished and kept."""

    def excuse(self, step: Step) -> None:
        """Give those absent from this step new tries when the job is next run."""
