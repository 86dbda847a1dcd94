"""Formal charges, guessed from the composition in bounded time."""

import itertools
import math
from collections import Counter
from functools import cache

import numpy as np
from pymatgen.core import Composition, Element, Species

from himatgen.crystals.geometry import Floats, Ints

MAX_COMBINATIONS = 20_000


def formal_charges(symbols: list[str], signs: Ints) -> Floats | None:
    """A charge for each site such that the cell is neutral, or None if no guess gives that.

    Ions of one element and sign share a charge, so mixed valence gives a mean.
    """
    ions = list(zip(symbols, (int(sign) for sign in signs), strict=True))
    counts = Counter(ions)
    options = [_states(*ion) for ion in counts]
    if not 0 < math.prod(map(len, options)) <= MAX_COMBINATIONS:
        return None
    d_block = [
        Element(symbol).is_transition_metal and Element(symbol).group > 3 for symbol, _ in counts
    ]
    best: tuple[float, list[float]] | None = None
    for choice in itertools.product(*(states.items() for states in options)):
        charges = [float(charge) for charge, _ in choice]
        cost = float(sum(rarity for _, rarity in choice))
        if excess := sum(q * n for q, n in zip(charges, counts.values(), strict=True)):
            means = [q - excess / n for q, n in zip(charges, counts.values(), strict=True)]
            able = [k for k, states in enumerate(options) if min(states) < means[k] < max(states)]
            if not able:
                continue
            taker = max(able, key=lambda k: (d_block[k], len(options[k])))
            # Mn+3.5 is likelier than La+2, but a mean on any other element is the last resort.
            cost += (0.5 if d_block[taker] else 100) + abs(excess) / 1e4
            charges[taker] = means[taker]
        if best is None or cost < best[0]:
            best = cost, charges
    if best is None:
        return None
    by_ion = dict(zip(counts, best[1], strict=True))
    return np.array([by_ion[ion] for ion in ions])


def _states(symbol: str, sign: int) -> dict[int, int]:
    """The charges that an ion can have, each with 0 if it is a common one and 1 if not."""
    element = Element(symbol)
    common = element.common_oxidation_states
    states = sorted(x for x in {*common, *element.icsd_oxidation_states} if x * sign > 0)
    return {x: int(x not in common) for x in (states[:1] if sign < 0 else states)}


def likeliest_oxidation_states(composition: Composition) -> dict[str, float]:
    """Each element's mean state in pymatgen's first guess; empty if no states are neutral.

    pymatgen lists every combination, and so gives up on large formulas. This finds the same one,
    the highest summed count in the ICSD, by adding one atom at a time.
    """
    atoms = {element.symbol: int(n) for element, n in composition.reduced_composition.items()}
    ions = [symbol for symbol, count in atoms.items() for _ in range(count)]
    widest = sum(max(map(abs, _occurrences(symbol)), default=0) for symbol in ions)
    # The best score for each total charge so far, from -widest to widest.
    scores = np.where(np.arange(-widest, widest + 1) == 0, 0.0, -np.inf)
    choices = []
    for symbol in ions:
        if not (states := _occurrences(symbol)):
            return {}
        offers = np.array([np.roll(scores, state) + count for state, count in states.items()])
        choices.append(np.array(list(states), dtype=np.int8)[offers.argmax(axis=0)])
        scores = offers.max(axis=0)
    if scores[widest] < 0:
        return {}
    totals, position = dict.fromkeys(atoms, 0), widest
    for symbol, chosen in zip(reversed(ions), reversed(choices), strict=True):
        totals[symbol] += int(chosen[position])
        position -= int(chosen[position])
    return {symbol: total / atoms[symbol] for symbol, total in totals.items()}


@cache
def _occurrences(symbol: str) -> dict[int, int]:
    from pymatgen.core.bond_valence import PRIOR_PROB  # Slow to load, and alloys never need it.

    element = Element(symbol)
    states = element.icsd_oxidation_states or element.common_oxidation_states
    return {state: PRIOR_PROB.get(Species(symbol, state), 0) for state in states}
