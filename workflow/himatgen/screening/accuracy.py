"""How far a potential's verdicts agree with DFT labels. `make validate` measures it."""

from collections.abc import Sequence
from pathlib import Path

from himatgen.potentials.spec import Potential
from himatgen.screening.p_stable import Calibration
from himatgen.storage import Record, read_json

SHIPPED = Path(__file__).with_name("validations")
# Release 0.3.0 measured against these. They appear to come from other pseudopotentials than their
# hull, so a stored validation that rests on them is not the potential's error.
WITHDRAWN_LABELS = "Szymanski and Bartel, arXiv:2501.02144"


class Estimate(Record):
    """With its 95% interval."""

    value: float
    low: float
    high: float

    def text(self, digits: int) -> str:
        return f"{self.value:.{digits}f} ({self.low:.{digits}f} to {self.high:.{digits}f})"


class AtThreshold(Record):
    threshold: float
    precision: Estimate | None  # None where the potential calls nothing stable
    recall: Estimate | None


class Validation(Record):
    potential: str
    sha256: str | None  # None for others' published predictions, which go by the potential's name
    head: str | None
    corrections: str
    labels: str
    crystals: int
    mae_ev_per_atom: Estimate
    bias_ev_per_atom: Estimate  # negative: the potential is optimistic
    spearman: Estimate
    thresholds: tuple[AtThreshold, ...]
    calibration: Calibration | None = None

    @property
    def published(self) -> bool:
        return self.sha256 is None

    @property
    def withdrawn(self) -> bool:
        return self.labels == WITHDRAWN_LABELS

    def describes(self, potential: Potential) -> bool:
        if self.published:
            return self.potential == potential.name
        own = (self.sha256, self.head, self.corrections)
        return own == (potential.sha256, potential.head, potential.corrections)

    def at(self, threshold: float) -> AtThreshold:
        unmeasured = AtThreshold(threshold=threshold, precision=None, recall=None)
        return next((item for item in self.thresholds if item.threshold == threshold), unmeasured)


def find_validation(potential: Potential, cache: Path) -> Validation | None:
    """The figures for these very weights: the user's own if there are any, else those shipped."""
    paths = [path for f in (cache / "validations", SHIPPED) for path in sorted(f.glob("*.json"))]
    stored = (read_json(path, "validation", Validation) for path in paths)
    return next((v for v in stored if v.describes(potential) and not v.withdrawn), None)


def error_lines(validation: Validation | None, thresholds: Sequence[float]) -> list[str]:
    """What a report says of a potential's error."""
    if validation is None:
        return ["not validated"]
    whose = "from published predictions, not HiMatGen's own, " if validation.published else ""
    lines = [
        f"{whose}against DFT on {validation.crystals} test crystals, with 95% intervals:",
        f"bias {validation.bias_ev_per_atom.text(3)}, "
        f"MAE {validation.mae_ev_per_atom.text(3)} eV/atom",
    ]
    for item in map(validation.at, sorted(thresholds)):
        if item.precision and item.recall:
            figures = f"precision {item.precision.text(2)}, recall {item.recall.text(2)}"
        else:
            figures = "not validated"
        lines.append(f"at {item.threshold:g} eV/atom: {figures}")
    return lines
