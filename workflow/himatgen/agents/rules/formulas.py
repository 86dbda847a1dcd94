"""What counting electrons says of a formula, with no structure and no analogue."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from pymatgen.core import Element

from himatgen.crystals.chemistry import (
    ANION_CHARGES,
    anions,
    atoms_of,
    cell_formula,
    charge_imbalance,
    electronegativity,
    has_usual_charges,
)
from himatgen.screening.neutral_atoms import ELEMENTAL_BONDS

MAX_SALT_ATOMS, MAX_ALLOY_ATOMS = 14, 6
# These are anions only beside a metal that is more electropositive than the second.
WEAK_ANION_CHARGES, DONOR = {"H": -1, "P": -3, "As": -3, "Sb": -3, "Bi": -3}, 1.35


def _ratios(elements: Sequence[str], most: int) -> Iterator[dict[str, int]]:
    for ends in itertools.combinations(range(1, most + 1), len(elements)):
        if math.gcd(*(counts := np.diff([0, *ends]).tolist())) == 1:
            yield dict(zip(elements, counts, strict=True))


def _zintl_charges(elements: Sequence[str]) -> dict[str, int] | None:
    """Those that close every shell in a pnictide or a hydride, as in K3Ga3As4 or Ba3PI3."""
    weak = WEAK_ANION_CHARGES.keys() & elements
    if not weak or {"O", "F"} & {*elements} or min(map(electronegativity, elements)) > DONOR:
        return None
    charges = {}
    for element in map(Element, elements):
        if 3 < element.group < 12:  # A partly filled d shell takes up any remainder.
            return None
        anion = (ANION_CHARGES | WEAK_ANION_CHARGES).get(element.symbol)
        charges[element.symbol] = anion or element.group % 10
    return charges


@cache
def simple_formulas(elements: tuple[str, ...]) -> list[str]:
    """Those that balance in a salt or a Zintl phase, and the simplest ratios in an alloy."""
    found = []
    for size in range(min(3, len(elements)), min(len(elements), 4) + 1):
        for chosen in itertools.combinations(elements, size):
            charges, is_salt = _zintl_charges(chosen), bool(anions(chosen))
            if is_salt or not charges:
                ratios = _ratios(chosen, MAX_SALT_ATOMS if is_salt else MAX_ALLOY_ATOMS)
                found += [x for x in ratios if not charge_imbalance(x) and has_usual_charges(x)]
            if charges:
                ratios = _ratios(chosen, MAX_SALT_ATOMS)
                found += [x for x in ratios if not sum(charges[e] * n for e, n in x.items())]
    return list(dict.fromkeys(map(cell_formula, found)))


@cache
def holds_free_element(formula: str) -> bool:
    """Whether the other elements cannot give each atom of the anion even one electron."""
    atoms = atoms_of(formula)
    *others, anion = map(Element, sorted(atoms, key=electronegativity))
    states = {e: max((*e.common_oxidation_states, *e.icsd_oxidation_states, 0)) for e in others}
    given = sum(state * atoms[element.symbol] for element, state in states.items())
    return bool(others) and anion.symbol in ELEMENTAL_BONDS and given < atoms[anion.symbol]
