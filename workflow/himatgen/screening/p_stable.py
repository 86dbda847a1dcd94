"""The chance that DFT puts a candidate within a stability goal.

DFT's hull distance is taken to follow a Student's t distribution around the potential's. Its centre
and its width depend on the elements, and on how far a second potential's energy for the same
relaxed structure lies from the first one's. `p_stable` is the share of that distribution at or
below the goal. Neither term depends on the hull distance, so the chance falls as that rises, and
every input is per atom, so the choice of cell does not matter. `make validate` fits the numbers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pymatgen.core import Composition
from scipy.special import stdtr

from himatgen.potentials.relaxer import Relaxer
from himatgen.screening.candidate import Candidate
from himatgen.storage import Record

# In eV/atom, about the range that the fit saw. Beyond it, only a higher second energy moves the
# centre any further: that is how a hole in the first potential shows.
LOWEST_DISAGREEMENT, HIGHEST_DISAGREEMENT = -0.1, 1.0
DOUBT_EV_PER_ATOM = 0.3


class Effect(Record):
    shift_ev_per_atom: float
    log_width: float


# An element that the fit never saw is about as uncertain as the worst that it did.
UNSEEN = Effect(shift_ev_per_atom=0, log_width=1)


class Calibration(Record):
    basis: str  # what it was fitted on, in words
    second_potential: str
    second_sha256: str
    degrees_of_freedom: float
    common: Effect
    disagreement: Effect  # for each unit of `disagreement_terms`
    elements: dict[str, Effect]  # each counts by its share of the atoms

    def p_stable(
        self, formula: str, e_above_hull: float, disagreement: float, goal: float
    ) -> float:
        lean, doubt = disagreement_terms(disagreement)
        shift = self.common.shift_ev_per_atom + lean * self.disagreement.shift_ev_per_atom
        log_width = self.common.log_width + doubt * self.disagreement.log_width
        for element, share in Composition(formula).fractional_composition.as_dict().items():
            effect = self.elements.get(element, UNSEEN)
            shift += share * effect.shift_ev_per_atom
            log_width += share * effect.log_width
        margin = compressed(goal) - compressed(e_above_hull) - shift
        return round(float(stdtr(self.degrees_of_freedom, margin / np.exp(log_width))), 4)


def compressed(height: Any) -> Any:
    """Errors grow with the height above the hull, so they are measured on this scale."""
    return np.minimum(height, 0) + np.log1p(np.maximum(height, 0))


def disagreement_terms(disagreement: Any) -> tuple[Any, Any]:
    """What moves the centre, and what widens the distribution."""
    lean = np.maximum(disagreement, LOWEST_DISAGREEMENT)
    size = np.minimum(abs(disagreement), HIGHEST_DISAGREEMENT)
    return lean, np.log1p(size / DOUBT_EV_PER_ATOM)


def disagreements(rows: Sequence[Candidate], second: Relaxer) -> dict[str, float]:
    """The second potential's energy less the first one's, in eV/atom, by candidate.

    Only candidates with a verdict have one, and of those only the ones that it can evaluate.
    """
    cells = {row.candidate_id: row.relaxed for row in rows if row.status == "ok" and row.relaxed}
    first = {row.candidate_id: row.energy_ev_per_atom or 0.0 for row in rows}
    found = second.evaluate_many(list(cells.values()), f"Comparing with {second.potential.name}")
    return {
        name: result.energy_ev_per_atom - first[name]
        for name, result in zip(cells, found, strict=True)
        if result.energy_ev_per_atom is not None
    }
