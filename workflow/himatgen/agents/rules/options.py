"""The ways to spend the budget in one chemical system, and what each seems worth.

The numbers are rules of thumb, on the scale of an analogue's log-likelihood.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from himatgen.agents.builder import idea_of
from himatgen.agents.messages import Idea
from himatgen.agents.rules.formulas import holds_free_element, simple_formulas
from himatgen.config.tasks.names import lowest_terms
from himatgen.crystals.chemistry import (
    atoms_of,
    cell_formula,
)
from himatgen.tools.compute.formula_search import MAX_ELEMENTS
from himatgen.tools.substitution import Analogue

# A formula on the joint hull gains the most. It breaks even 0.03 eV/atom above it.
ON_HULL, PER_LOG_HEIGHT, HEIGHT_EV_PER_ATOM = 0.75, -1.5, 0.045
# Below this log-likelihood hardly any guess is right, so the quickest to relax go first.
LONG_SHOT, PER_SITE = -6.0, -0.1
PER_EARLIER_TRY = -0.25
RATTLE, RATTLED_WITHIN_EV_PER_ATOM = -3.8, 0.03
# A search gains from the analogues that suggest its formula, up to where one is likely right.
SEARCH, PER_SUPPORT, MAX_SUPPORT = -3.9, 0.5, -3.0
# Few real compounds have an analogue beyond the first fifty, so searches gain as those are tried.
PER_RESULT, MAX_RESULTS = 0.06, 50
# An analogue that lies high may only be the wrong structure, so it tells little against a formula.
PER_EV_PER_ATOM, FLAT_EV_PER_ATOM, TELLING_EV_PER_ATOM = -12.0, 0.02, 0.12
PER_ATOM, KNOWN_FORMULA = -0.05, -2.0
FREE_ELEMENT = -2.5  # A mixture with it lies near the hull, and is seldom a compound.
UNBALANCED = -1.0
BALANCED = -7.0


class Option(NamedTuple):
    idea: Idea | None  # None for a structure search
    formula: str  # reduced
    log_likelihood: float  # before any result at its formula
    cause: str


class Standing(NamedTuple):
    """What is known of a formula."""

    height: float  # above the joint hull; for an untried formula, a guess from its neighbours
    lowest: str | None  # the id of its lowest structure
    tries: int
    searches: int
    known: bool
    unbalanced: bool = False  # A potential puts such a cell too low.


def reduced_formula(atoms: Mapping[str, int]) -> str:
    return cell_formula(lowest_terms(atoms))


def substitutions(listed: Sequence[tuple[Analogue, str]]) -> Iterator[Option]:
    for x, cause in listed:
        if not x.tried:
            yield Option(idea_of(x), reduced_formula(atoms_of(x.gives)), x.log_likelihood, cause)


def searches(
    elements: Sequence[str], listed: Sequence[tuple[Analogue, str]], cause: str
) -> Iterator[Option]:
    """One for each formula that analogues suggest, or that is simple and balanced."""
    support = defaultdict(list)
    for analogue in {(x.reference_id, x.gives): x for x, _ in listed}.values():
        support[reduced_formula(atoms_of(analogue.gives))].append(analogue.log_likelihood)
    for formula in simple_formulas(tuple(elements)):
        support[formula].append(BALANCED + PER_SITE * sum(atoms_of(formula).values()))
    for formula, scores in support.items():
        if len(atoms_of(formula)) <= MAX_ELEMENTS:
            yield Option(None, formula, float(np.logaddexp.reduce(scores)), cause)


def worth(option: Option, standing: Standing, results: int) -> float:
    value = FREE_ELEMENT * holds_free_element(option.formula)
    if option.idea is None:
        height = min(max(standing.height, FLAT_EV_PER_ATOM), TELLING_EV_PER_ATOM)
        return value + (
            SEARCH
            + PER_RESULT * min(results, MAX_RESULTS)
            + PER_SUPPORT * min(option.log_likelihood, MAX_SUPPORT)
            + PER_EV_PER_ATOM * (height - FLAT_EV_PER_ATOM)
            + PER_ATOM * sum(atoms_of(option.formula).values())
            + KNOWN_FORMULA * standing.known
            + UNBALANCED * standing.unbalanced
        )
    value += option.log_likelihood + PER_EARLIER_TRY * standing.tries
    doubt = min(max(LONG_SHOT - option.log_likelihood, 0), 1)
    value += doubt * PER_SITE * sum(atoms_of(option.idea.formula).values())
    if standing.lowest is None:
        return value
    if option.idea.start == "structure" and (
        option.idea.template != standing.lowest or standing.height > RATTLED_WITHIN_EV_PER_ATOM
    ):
        return -math.inf
    height = min(standing.height, TELLING_EV_PER_ATOM)
    return value + ON_HULL + PER_LOG_HEIGHT * math.log1p(height / HEIGHT_EV_PER_ATOM)
