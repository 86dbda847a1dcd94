"""The hull and its gaps in a few lines, worked out from the briefing alone."""

import math
from collections.abc import Mapping
from itertools import combinations, product

from himatgen.agents.briefing import Briefing

ON_HULL_EV_PER_ATOM = 0.001
MAX_ATOMS = 6  # in the formula of a gap
MAX_GAPS = 4


def _formula(atoms: Mapping[str, int]) -> str:
    unit = math.gcd(*atoms.values())
    return "".join(
        f"{symbol}{n // unit if n > unit else ''}" for symbol, n in sorted(atoms.items())
    )


def _apart(first: Mapping[str, int], second: Mapping[str, int]) -> float:
    """The share of atoms that must change to turn one composition into the other."""
    a, b = sum(first.values()), sum(second.values())
    return (
        sum(abs(first.get(e, 0) / a - second.get(e, 0) / b) for e in sorted({*first, *second})) / 2
    )


def _gaps(elements: tuple[str, ...], known: list[Mapping[str, int]]) -> list[str]:
    """Simple formulas, each as far as can be from the known ones and from those before it."""
    counts = product(range(1, MAX_ATOMS), repeat=len(elements))
    options = [dict(zip(elements, n, strict=True)) for n in counts if sum(n) <= MAX_ATOMS]
    taken, found = list(known), []
    for _ in range(min(MAX_GAPS, len(elements))):
        rooms = [min((_apart(option, other) for other in taken), default=1) for option in options]
        if max(rooms) < 0.05:
            break
        taken.append(options[rooms.index(max(rooms))])
        found.append(_formula(taken[-1]))
    return found


def hull_text(briefing: Briefing) -> str:
    """Empty for a task whose references span many systems, which have no one hull."""
    if briefing.task.is_open:
        return ""
    lines = []
    known: list[Mapping[str, int]] = [item.atoms for item in briefing.references]
    for size in (2, 3):
        for system in combinations(sorted(briefing.task.elements), size):
            stable = dict.fromkeys(
                _formula(item.atoms)
                for item in briefing.references
                if set(item.atoms) == set(system)
                and item.e_above_hull is not None
                and item.e_above_hull <= ON_HULL_EV_PER_ATOM
            )
            gaps = " ".join(_gaps(system, known)) or "none"
            lines.append(f"{'-'.join(system)}|{' '.join(stable) or 'none'}|{gaps}")
    return "\n".join(["system|on the hull|farthest from the references above", *lines])
