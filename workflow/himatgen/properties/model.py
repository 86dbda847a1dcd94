"""One fitted predictor: its learners, its intervals, its domain, and its file of plain arrays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ase.data import chemical_symbols
from scipy.special import expit

from himatgen.crystals.geometry import Floats, Ints
from himatgen.errors import HimatgenError
from himatgen.properties.elements import LAST
from himatgen.properties.features import GUARDED
from himatgen.properties.learners import Kernel, Learner, Network, Trees
from himatgen.storage import replacing

LAYOUT = 1  # raised when the features or the arrays change their meaning
METAL_BELOW_EV = 0.1
_ARRAYS = ("centre", "spread", "blend", "interval", "fitted_on")
_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Trees, Kernel, Network)}


class Domain(NamedTuple):
    elements: np.ndarray  # whether each was seen often enough, from hydrogen on
    lowest: Floats  # of the GUARDED features
    highest: Floats
    farthest: Floats

    def reasons(self, features: Floats, scores: Floats) -> list[str]:
        reasons = [""] * len(features)
        for row in np.flatnonzero(remoteness(scores) > self.farthest):
            reasons[row] = "Its chemistry and geometry are unlike any in the training data."
        guarded = features[:, : len(GUARDED)]
        for row, which in np.argwhere((guarded < self.lowest) | (guarded > self.highest))[::-1]:
            reasons[row] = f"Its {GUARDED[which]} lies outside the range of the training data."
        rare = (features[:, -LAST:] > 0) & ~self.elements
        for row in np.flatnonzero(rare.any(axis=1)):
            names = ", ".join(chemical_symbols[z + 1] for z in np.flatnonzero(rare[row]))
            reasons[row] = f"The training data hold too few compounds of {names}."
        return reasons


def remoteness(scores: Floats) -> Floats:
    """The root mean square of the standard scores, without the elements' shares."""
    distance: Floats = np.sqrt((scores[:, :-LAST].clip(-10, 10) ** 2).mean(axis=1))
    return distance


@dataclass(frozen=True)
class Model:
    scale: str  # what the learners give: "log10", "gap" in eV, or "logit"
    centre: Floats
    spread: Floats
    blend: Floats
    fitted_on: Ints  # sorted hashes of formulas
    # For "logit", rows of score, low and high. Otherwise the weights of the log half-width.
    interval: Floats = field(default_factory=lambda: np.empty(0))
    learners: tuple[Learner, ...] = ()
    domain: Domain | None = None

    def scores(self, features: Floats) -> Floats:
        return (features.astype(float) - self.centre) / self.spread

    def inputs(self, features: Floats) -> Floats:
        return self.scores(features).clip(-5, 5)

    def central(self, features: Floats) -> tuple[Floats, Floats]:
        """The blend on the learners' scale, and columns of signs that it is hard to get right."""
        inputs, (first, *others) = self.inputs(features), self.learners
        nearness = []
        if isinstance(first, Kernel):  # Its distances cost the most, and serve twice.
            vote = first.at(distances := first.distances(inputs))
            nearness = [np.sort(distances, axis=1)[:, :5].mean(axis=1)]
        else:
            vote = first(inputs)
        votes = np.array([vote, *(learner(inputs) for learner in others)])
        value = self.blend @ votes
        if self.scale == "gap":
            value = np.where(value < METAL_BELOW_EV, 0, value)
        signs = self.value_signs(value)
        if len(votes) > 1:
            signs.append(np.log(votes.std(axis=0) + 0.01))
        return value, np.column_stack(signs + nearness)

    def value_signs(self, value: Floats) -> list[Floats]:
        if self.scale == "gap":
            return [np.ones(len(value)), np.sqrt(value.clip(0)), np.log(value.clip(0) + 0.05)]
        return [np.ones(len(value)), value]

    def estimate(self, features: Floats) -> Floats:
        """Rows of value, low and high, in the property's unit."""
        value, signs = self.central(features)
        if self.scale == "logit":
            value = expit(value)
            low, high = (np.interp(value, self.interval[0], ends) for ends in self.interval[1:])
            return np.column_stack([value, np.minimum(low, value), np.maximum(high, value)])
        ends: Floats = value[:, None] + np.exp(signs @ self.interval)[:, None] * [0, -1, 1]
        return 10**ends if self.scale == "log10" else ends.clip(0)

    def reasons(self, features: Floats) -> list[str]:
        if self.domain is None:
            return [""] * len(features)
        return self.domain.reasons(features, self.scores(features))

    def saw(self, hashed: int) -> bool:
        place = np.searchsorted(self.fitted_on, hashed)
        return bool(place < len(self.fitted_on) and self.fitted_on[place] == hashed)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in ("scale", *_ARRAYS)}
        arrays["kinds"] = [type(learner).__name__ for learner in self.learners]
        for prefix, group in [*enumerate(self.learners), ("domain", self.domain)]:
            if group is not None:
                arrays |= {f"{prefix}.{name}": array for name, array in group._asdict().items()}
        save_arrays(path, arrays)

    @classmethod
    def load(cls, path: Path) -> Model:
        arrays = load_arrays(path)

        def group(prefix: object, kind: Any) -> Any:
            return kind(*(arrays[f"{prefix}.{name}"] for name in kind._fields))

        return cls(
            scale=str(arrays["scale"]),
            **{name: arrays[name] for name in _ARRAYS},
            learners=tuple(group(k, _KINDS[kind]) for k, kind in enumerate(arrays["kinds"])),
            domain=group("domain", Domain) if "domain.elements" in arrays else None,
        )


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, layout=LAYOUT, **arrays)


def load_arrays(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    if arrays.pop("layout") != LAYOUT:
        raise HimatgenError(f"{path} belongs to another release. Refit it with `himatgen fit`.")
    # Widened once, and not at every call.
    return {
        name: array.astype(float) if array.dtype in (np.float16, np.int8) else array
        for name, array in arrays.items()
    }
