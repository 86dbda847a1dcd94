"""Which of the structures at hand deserves the next relaxation.

A Gaussian process on the logarithm of the hull distance. Its prior rests on the environment misfit
and was fitted to runs of the systems that docs/benchmarks.md lists as tuned on. The run's own
results correct it by route, composition and host.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import ndtr

from himatgen.agents.messages import Idea
from himatgen.agents.rules.first_guess import IdeaPool
from himatgen.agents.rules.judgement import FAILED_EV_PER_ATOM
from himatgen.crystals.chemistry import has_usual_charges
from himatgen.tools.ledger import Evidence

FLOOR_EV_PER_ATOM = 0.02  # added before the logarithm: differences below it mean little
# The prior mean, in that logarithm. A larger cell has more ways to relax.
BASE, PER_MISFIT, PER_SITE, UNUSUAL_CHARGES, RANDOM_PACKING = -2.85, 3.2, -0.025, 0.15, 1.0
# Standard deviations of what results have in common, and of what is each one's own.
SYSTEM, ROUTE, SLOPE, REGION, FORMULA, HOST = 0.2, 0.2, 1.0, 0.25, 0.2, 0.2
OWN_EDIT, OWN_LEAP = 0.33, 0.5
TYPICAL_MISFIT = 0.18
WIDTH = 0.08  # of a region of composition, as a share of the atoms
# A potential errs, so a result that only just meets the goal is worth less than a low one.
LOW_SHARE, GOAL_WEIGHT = 1 / 3, 0.3

LEAPS = ("substitute_elements", "symmetric_search")
_TOOLS = {"order": "order_sites", "swap": "swap_sites", "insert": "add_site"}


class Features(NamedTuple):
    """What is known of a structure before it is relaxed."""

    atoms: dict[str, int]
    misfit: float
    route: str  # the tool that gave it its form
    origin: str


def route_of(idea: Idea) -> str:
    if idea.edits:
        return _TOOLS[idea.edits[-1].action]
    return "symmetric_search" if idea.start == "space_group" else "substitute_elements"


def logarithm(ev_per_atom: float) -> float:
    return math.log(max(ev_per_atom, 0) + FLOOR_EV_PER_ATOM)


class Triage:
    def __init__(self, pool: IdeaPool, evidence: Iterable[Evidence]) -> None:
        self._pool = pool
        self._seen: list[Features] = []
        self._residuals: list[float] = []
        self._labels: dict[str, int] = {}
        for item in evidence:
            routes = [tool for tool in item.built_by if tool in (*LEAPS, *_TOOLS.values())]
            if routes and item.environment_misfit is not None:
                features = Features(item.atoms, item.environment_misfit, routes[-1], item.origin)
                self.learn(features, item.e_above_hull)

    def learn(self, features: Features, e_above_hull: float | None) -> None:
        height = FAILED_EV_PER_ATOM if e_above_hull is None else e_above_hull
        self._seen.append(features)
        self._residuals.append(logarithm(height) - _prior(features))

    def worth(self, built: Sequence[Features], shifts: Sequence[float]) -> list[float]:
        """The chance of ending near the hull. `shifts` add what else is known, in the logarithm."""
        mean = np.array([_prior(features) for features in built]) + shifts
        misfits = np.array([features.misfit for features in built])
        variance = _own(built) + (SLOPE * (misfits - TYPICAL_MISFIT)) ** 2
        variance += SYSTEM**2 + ROUTE**2 + REGION**2 + FORMULA**2 + HOST**2
        if self._seen:
            factor = cho_factor(self._shared(self._seen, self._seen) + np.diag(_own(self._seen)))
            shared = self._shared(built, self._seen)
            mean += shared @ cho_solve(factor, self._residuals)
            variance -= (shared * cho_solve(factor, shared.T).T).sum(axis=1)
        goal = self._pool.task.stability_goal_ev_per_atom
        low, met = (ndtr((logarithm(x) - mean) / variance**0.5) for x in (LOW_SHARE * goal, goal))
        return list((low + GOAL_WEIGHT * met).round(6))

    def _columns(self, items: Sequence[Features]) -> tuple[np.ndarray, ...]:
        def numbered(names: Iterable[str]) -> np.ndarray:
            return np.array([self._labels.setdefault(name, len(self._labels)) for name in names])

        return (
            np.array([self._pool.shares(item.atoms) for item in items]),
            np.array([item.misfit - TYPICAL_MISFIT for item in items]),
            numbered(item.route for item in items),
            numbered(item.origin for item in items),
        )

    def _shared(self, first: Sequence[Features], second: Sequence[Features]) -> np.ndarray:
        pairs = zip(self._columns(first), self._columns(second), strict=True)
        shares, misfits, routes, origins = ((a[:, None], b) for a, b in pairs)
        distances = abs(np.subtract(*shares)).sum(axis=2) / 2
        return np.asarray(
            SYSTEM**2
            + ROUTE**2 * np.equal(*routes)
            + SLOPE**2 * np.multiply(*misfits)
            + REGION**2 * np.exp(-distances / WIDTH)
            + FORMULA**2 * (distances < 1e-9)
            + HOST**2 * np.equal(*origins)
        )


def _prior(features: Features) -> float:
    return (
        BASE
        + PER_MISFIT * features.misfit
        + PER_SITE * sum(features.atoms.values())
        + UNUSUAL_CHARGES * (not has_usual_charges(features.atoms))
        + RANDOM_PACKING * (features.route == "symmetric_search")
    )


def _own(items: Sequence[Features]) -> np.ndarray:
    return np.array([OWN_LEAP if item.route in LEAPS else OWN_EDIT for item in items]) ** 2
