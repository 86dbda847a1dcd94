"""One element for another: said in briefings, ideas and tool calls alike."""

from himatgen.storage import Record


class Substitution(Record):
    old: str
    new: str


class Analogue(Record):
    """A known structure of other elements, and what it gives with the task's."""

    reference_id: str
    its_formula: str
    space_group: int | None = None
    observed: bool | None = None  # true if the host has been made
    substitute: dict[str, str]
    gives: str
    unbalanced: bool | None = None  # true if only bonds between like atoms could balance that
    log_likelihood: float  # a score for ranking, and no calibrated chance
    tried: bool | None = None  # true once budget was spent on it
    formula_tried: bool | None = None  # true if only another structure of its formula was
