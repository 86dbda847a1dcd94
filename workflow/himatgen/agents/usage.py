"""Who answered in a stage and what that took, as its `usage.json` stores it."""

from himatgen.agents.billing.tokens import Tokens
from himatgen.agents.messages import Step
from himatgen.storage import Record


class Absence(Record):
    agent: str
    step: Step
    reason: str


class Usage(Record):
    stage: str
    backend: str
    model: str | None
    researchers: int
    seconds: float
    tokens: Tokens | None = None
    by_agent: dict[str, Tokens] | None = None
    absent: tuple[Absence, ...] = ()
