"""The ways to spend the budget in one chemical system, and what each seems worth.

The numbers are rules of thumb, on the scale of an analogue's log-likelihood.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from pymatgen.core import Element

from himatgen.agents.builder import idea_of
from himatgen.agents.messages import Idea
from himatgen.config.tasks.names import lowest_terms
from himatgen.crystals.chemistry import (
    anions,
    atoms_of,
    cell_formula,
    charge_imbalance,
    electronegativity,
    has_usual_charges,
)
from himatgen.screening.neutral_atoms import ELEMENTAL_BONDS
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
BALANCED, MAX_SALT_ATOMS, MAX_ALLOY_ATOMS = -7.0, 14, 6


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


@cache
def _simple_formulas(elements: tuple[str, ...]) -> list[str]:
    """Those that balance in a salt, and the simplest ratios in an alloy."""
    found = []
    for size in range(min(3, len(elements)), min(len(elements), 4) + 1):
        for chosen in itertools.combinations(elements, size):
            most = MAX_SALT_ATOMS if anions(chosen) else MAX_ALLOY_ATOMS
            for ends in itertools.combinations(range(1, most + 1), size):
                atoms = dict(zip(chosen, np.diff([0, *ends]).tolist(), strict=True))
                simple = math.gcd(*atoms.values()) == 1 and not charge_imbalance(atoms)
                if simple and has_usual_charges(atoms):
                    found.append(cell_formula(atoms))
    return found


def searches(
    elements: Sequence[str], listed: Sequence[tuple[Analogue, str]], cause: str
) -> Iterator[Option]:
    """One for each formula that analogues suggest, or that is simple and balanced."""
    support = defaultdict(list)
    for analogue in {(x.reference_id, x.gives): x for x, _ in listed}.values():
        support[reduced_formula(atoms_of(analogue.gives))].append(analogue.log_likelihood)
    for formula in _simple_formulas(tuple(elements)):
        support[formula].append(BALANCED + PER_SITE * sum(atoms_of(formula).values()))
    for formula, scores in support.items():
        if len(atoms_of(formula)) <= MAX_ELEMENTS:
            yield Option(None, formula, float(np.logaddexp.reduce(scores)), cause)


@cache
def _holds_free_element(formula: str) -> bool:
    """Whether the other elements cannot give each atom of the anion even one electron."""
    atoms = atoms_of(formula)
    *others, anion = map(Element, sorted(atoms, key=electronegativity))
    states = {e: max((*e.common_oxidation_states, *e.icsd_oxidation_states, 0)) for e in others}
    given = sum(state * atoms[element.symbol] for element, state in states.items())
    return bool(others) and anion.symbol in ELEMENTAL_BONDS and given < atoms[anion.symbol]


def worth(option: Option, standing: Standing, results: int) -> float:
    value = FREE_ELEMENT * _holds_free_element(option.formula)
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
