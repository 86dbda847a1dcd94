"""How far a potential's verdicts agree with DFT labels. `make validate` measures it."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from himatgen.potentials.spec import Potential
from himatgen.storage import Record, read_json

THRESHOLDS = tuple(round(0.01 * step, 2) for step in range(31))
RESAMPLES = 2000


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
    sha256: str
    head: str | None
    corrections: str
    labels: str
    crystals: int
    mae_ev_per_atom: Estimate
    bias_ev_per_atom: Estimate  # negative: the potential is optimistic
    spearman: Estimate
    thresholds: tuple[AtThreshold, ...]


def _share(hits: int, total: int) -> Estimate | None:
    from scipy.stats import binomtest

    if total == 0:
        return None
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return Estimate(value=round(hits / total, 3), low=round(low, 3), high=round(high, 3))


def bootstrap(statistic: Callable[..., float], *samples: np.ndarray) -> Estimate:
    picks = np.random.default_rng(0).integers(len(samples[0]), size=(RESAMPLES, len(samples[0])))
    again = [statistic(*(sample[pick] for sample in samples)) for pick in picks]
    low, high = np.nanpercentile(again, [2.5, 97.5])
    return Estimate(value=round(statistic(*samples), 4), low=round(low, 4), high=round(high, 4))


def measure(
    potential: Potential, labels_name: str, predicted: np.ndarray, labels: np.ndarray
) -> Validation:
    from scipy.stats import spearmanr

    def at(threshold: float) -> AtThreshold:
        called, true = predicted <= threshold, labels <= threshold
        hits = int((called & true).sum())
        return AtThreshold(
            threshold=threshold,
            precision=_share(hits, int(called.sum())),
            recall=_share(hits, int(true.sum())),
        )

    return Validation(
        potential=potential.name,
        sha256=potential.sha256,
        head=potential.head,
        corrections=potential.corrections,
        labels=labels_name,
        crystals=len(labels),
        mae_ev_per_atom=bootstrap(np.mean, abs(predicted - labels)),
        bias_ev_per_atom=bootstrap(np.mean, predicted - labels),
        spearman=bootstrap(lambda a, b: spearmanr(a, b).statistic, predicted, labels),
        thresholds=tuple(map(at, THRESHOLDS)),
    )


def find_validation(potential: Potential, cache: Path) -> Validation | None:
    """The figures for these very weights: the user's own if there are any, else those shipped."""
    shipped = Path(str(files("himatgen.screening").joinpath("validations")))
    for path in (*sorted((cache / "validations").glob("*.json")), *sorted(shipped.glob("*.json"))):
        found = read_json(path, "validation", Validation)
        same = (potential.sha256, potential.head, potential.corrections)
        if (found.sha256, found.head, found.corrections) == same:
            return found
    return None


def error_lines(validation: Validation | None, thresholds: Sequence[float]) -> list[str]:
    """What a report says of a potential's error."""
    if validation is None:
        return ["not validated"]
    lines = [
        f"against DFT on {validation.crystals} generated crystals, with 95% intervals:",
        f"bias {validation.bias_ev_per_atom.text(3)}, "
        f"MAE {validation.mae_ev_per_atom.text(3)} eV/atom",
    ]
    measured = {item.threshold: item for item in validation.thresholds}
    for threshold in sorted(thresholds):
        item = measured.get(threshold)
        if item and item.precision and item.recall:
            figures = f"precision {item.precision.text(2)}, recall {item.recall.text(2)}"
        else:
            figures = "not validated"
        lines.append(f"at {threshold:g} eV/atom: {figures}")
    return lines
