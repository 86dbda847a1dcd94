"""Whether usual oxidation states can make a crystal neutral.

Each site gets a range of charges, which allows for mixed valence, and the crystal balances if zero
lies within the sum. Bonds are read from the geometry, since a formula cannot tell a peroxide from
an oxide that lacks a cation. Ranges add, so the choice of cell does not matter.
"""

from collections.abc import Mapping
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from ase.data import covalent_radii
from pymatgen.core import Element, Structure

from himatgen.crystals.geometry import ELECTRONEGATIVITY, neighbours

SALT_FORMERS = {"F", "Cl", "Br", "I", "O", "S", "Se", "Te", "N"}
# With a d or f metal these make alloys, such as PdH and Ni3P, and with any other, salts.
WEAK_SALT_FORMERS = {"H", "P", "As"}
# Beyond two covalent radii. The first leaves out the half bond that a trapped hole makes.
LIKE_BOND_ANGSTROM, UNLIKE_BOND_ANGSTROM = 0.3, 0.6
# Two metal atoms are bonded within this multiple of their distance in the metal, and this multiple
# of the shortest bond of either. Octahedra that merely share an edge give 1.41.
METAL_BOND, METAL_BOND_OVER_SHORTEST = 1.1, 1.35
REACH_ANGSTROM = 4.0
# Chlorine that pairs up in a solid is a sign of missing cations, and seldom a polychloride.
BOND_ORDERS = {"C": 3, "N": 3, "O": 2, "F": 0, "Cl": 0}

# A cation is no higher than its ligands let it be: Bi(V) would take the electrons of bromide.
# The highest state in a chloride, a bromide and an iodide, where oxides or fluorides go higher.
HIGHEST_IN_HALIDES = {
    **{"V": (5, 4, 3), "Cr": (3, 3, 3), "Mn": (4, 2, 2), "Co": (2, 2, 2), "Ni": (2, 2, 2)},
    **{"Cu": (2, 2, 1), "Ag": (3, 1, 1), "Mo": (6, 4, 3), "W": (6, 6, 4), "Tc": (4, 4, 4)},
    **{"Re": (6, 5, 4), "Ru": (4, 4, 3), "Os": (5, 4, 4), "Rh": (4, 3, 3), "Ir": (4, 4, 4)},
    **{"As": (5, 3, 3), "Sb": (5, 5, 3), "Bi": (3, 3, 3), "Pb": (4, 2, 2), "Se": (4, 4, 4)},
    **{"Te": (4, 4, 4), "Ce": (4, 3, 3), "Pr": (3, 3, 3), "Tb": (3, 3, 3), "Eu": (3, 3, 2)},
    **{"U": (6, 5, 4), "Np": (4, 4, 3)},
}
HIGHEST_IN_FLUORIDES = {"Mn": 4, "Tc": 6, "Ru": 6, "Os": 6}
HALOGENS, CHALCOGENS = ("Cl", "Br", "I"), ("S", "Se", "Te")
POLYCATIONS = ("Se", "Te")  # Those of sulfur need a superacid.
# Only the inert pairs. With a d or f metal, real chalcogenides do hold holes, as CeSe2 does.
HIGHEST_IN_CHALCOGENIDES = {"Pb": 2, "Bi": 3}


class _Kind(NamedTuple):
    is_metal: bool
    lowest: int  # as a cation
    highest: int
    anion: int  # 0 if it forms none
    like_bond: float  # angstrom
    order: int


@cache
def _kind(number: int) -> _Kind:
    element = Element.from_Z(number)
    usual, seen = element.common_oxidation_states, element.icsd_oxidation_states
    if element.block == "p":  # An odd state, as in Ga2+, comes with a bond between like atoms.
        seen = [state for state in seen if (element.group - state) % 2 == 0]
    elif element.symbol in {"Sc", "Y", "La", "Gd", "Lu"}:
        seen = []
    elif element.is_actinoid and element.Z > 90:  # pymatgen's lists are short for rare elements.
        seen = [state for state in element.oxidation_states if state > 2]
    elif element.block == "d" and element.row > 4 and element.group <= 8:
        seen = [*seen, element.group]
    states = [state for state in (*usual, *seen) if state > 0] or [0]
    anion = {"H": -1, "Au": -1, "Pt": -2}.get(element.symbol, 0)
    anion = element.group - 18 if element.block == "p" else anion
    like_bond = 2 * covalent_radii[number] + LIKE_BOND_ANGSTROM
    if element.is_metal:
        radius = element.data.get("Metallic radius")
        clusters = element.block != "s" and isinstance(radius, float)
        like_bond = 2 * METAL_BOND * radius if clusters else 0.0
    # A chain of carbon or nitrogen may be reduced at one end and oxidised at the other.
    lowest = anion if element.symbol in {"C", "N"} else min(states)
    order = BOND_ORDERS.get(element.symbol, 1)
    return _Kind(element.is_metal, lowest, max(states), anion, like_bond, order)


@cache
def _kind_among(number: int, symbols: frozenset[str]) -> _Kind:
    """With the highest state that any salt former of the crystal supports."""
    kind, own = _kind(number), Element.from_Z(number).symbol
    if "C" in symbols:  # Bonds to carbon support any, as in As(CH3)4I.
        return kind
    limits = dict(zip(HALOGENS, HIGHEST_IN_HALIDES.get(own, ()), strict=False))
    limits |= dict.fromkeys(CHALCOGENS, HIGHEST_IN_CHALCOGENIDES.get(own, kind.highest))
    limits["F"] = HIGHEST_IN_FLUORIDES.get(own, kind.highest)
    supported = (limits.get(x, kind.highest) for x in (symbols & SALT_FORMERS) - {own})
    return kind._replace(highest=min(kind.highest, max(supported, default=kind.highest)))


def _is_salt(elements: list[Element]) -> bool:
    symbols = {element.symbol for element in elements}
    alloying = any(element.block in "df" for element in elements)
    weak = symbols & WEAK_SALT_FORMERS and not alloying
    return len(symbols) > 1 and bool(symbols & SALT_FORMERS or weak)


def formula_balances(atoms: Mapping[str, int]) -> bool:
    """With no geometry, and so with no bonds between like atoms. A metal always does."""
    elements = [Element(symbol) for symbol, count in atoms.items() if count]
    if not _is_salt(elements):
        return True
    greediest = max(elements, key=lambda element: np.nan_to_num(ELECTRONEGATIVITY[element.Z]))
    options, symbols = [], frozenset(element.symbol for element in elements)
    for element in elements:
        kind, count = _kind_among(element.Z, symbols), atoms[element.symbol]
        as_anion = [(count * kind.anion,) * 2] if kind.anion else []
        as_cation = [(count * kind.lowest, count * kind.highest)]
        only_anion = as_anion and (element == greediest or not kind.highest)
        options.append(as_anion if only_anion else as_anion + as_cation)
    return any(
        sum(low for low, _ in ranges) <= 0 <= sum(high for _, high in ranges)
        for ranges in product(*options)
    )


def charge_balanced(structure: Structure) -> bool | None:
    """None for a metal or an element, where formal charges say nothing."""
    if not _is_salt(structure.elements):
        return None
    numbers, symbols = np.array(structure.atomic_numbers), frozenset(structure.symbol_set)
    kinds = zip(*(_kind_among(number, symbols) for number in numbers.tolist()), strict=True)
    is_metal, lowest, highest, anion, like_bond, order = map(np.array, kinds)
    i, j, vectors = neighbours(structure, REACH_ANGSTROM)
    lengths = np.linalg.norm(vectors, axis=1)
    shortest = np.full(len(numbers), np.inf)
    np.minimum.at(shortest, i, lengths)

    like = (numbers[i] == numbers[j]) & (lengths <= like_bond[i])
    like &= ~is_metal[i] | (lengths <= METAL_BOND_OVER_SHORTEST * shortest[i])
    shared = np.bincount(i[like], minlength=len(numbers)) * order
    radii, pull = covalent_radii[numbers], np.nan_to_num(ELECTRONEGATIVITY[numbers])
    bonded = (lengths <= radii[i] + radii[j] + UNLIKE_BOND_ANGSTROM) & ~is_metal[j]
    oxidised = np.isin(np.arange(len(numbers)), i[bonded & (is_metal[i] | (pull[j] > pull[i]))])

    # A metal with no nonmetal beside it may be either, as lead is an anion in Ca3PbO.
    low = np.where(oxidised | (is_metal & (anion == 0)), lowest, anion)
    low = np.where(low > 0, np.maximum(low - shared, 0), low)
    high = np.where(oxidised | is_metal, highest, np.minimum(anion + shared, 0))
    if not symbols.isdisjoint(HALOGENS):  # A free ring or chain may be a cation, as in Te4(BiCl4)2.
        free = np.isin(numbers, [Element(symbol).Z for symbol in POLYCATIONS]) & (shared >= 2)
        free[i[(lengths <= radii[i] + radii[j] + LIKE_BOND_ANGSTROM) & is_metal[j]]] = False
        high = np.where(free, np.maximum(high, 1), high)
    return bool(low.sum() <= 0 <= high.sum())
