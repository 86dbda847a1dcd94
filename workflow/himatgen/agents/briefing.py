"""What every agent is told at the start. `write_briefing.py` writes it."""

from typing import Literal

from himatgen.config.tasks import Task
from himatgen.storage import Record
from himatgen.tools.substitution import Analogue


class Template(Record):
    """A structure that an idea can start from."""

    name: str
    atoms: dict[str, int]
    space_group: int | None = None
    bonding: Literal["metallic", "ionic"] | None = None
    e_above_hull: float | None = None
    # An open task has no hull yet, and gives the collection's own DFT figure instead.
    stored_e_above_hull: float | None = None
    predicted: dict[str, float | None] | None = None  # for the task's conditions

    @property
    def height_ev_per_atom(self) -> float:
        return self.e_above_hull or self.stored_e_above_hull or 0.0


class Briefing(Record):
    task: Task
    collection: str
    potential: str
    references: tuple[Template, ...]
    prototypes: tuple[Template, ...]
    analogues: tuple[Analogue, ...] = ()  # the likeliest, in a task of one chemical system
