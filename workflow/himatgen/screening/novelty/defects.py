"""Whether a crystal is another with a few sites emptied, filled or changed, and which."""

import math
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from ase.data import chemical_symbols

from himatgen.screening.novelty.overlay import Overlay, Pattern, Tolerance, overlays
from himatgen.screening.novelty.sites import Sites

FEW = 0.15  # of the sites: one in seven
FEW_BY_FORMULA = 0.1  # where the formula is the only evidence
# In site spacings. Neighbours move far around a defect, so only the rest are held to the mean.
IN_PLACE, RMS = 0.5, 0.25
# The sites are counted here, so the overlay has only to propose maps.
_ANY_MAP = Tolerance(strain=0.2, rms=np.inf, largest=np.inf, filling=1 - 2 * FEW)
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Defect(NamedTuple):
    """By atomic number, what a cell lacks of its parent's atoms and what it has beyond them."""

    removed: Counter[int]
    added: Counter[int]
    sites: int  # of the parent or the cell, whichever has more
    misplaced: int
    replaced: float  # the largest share of one element's sites that other elements have taken

    @property
    def share(self) -> float:
        return max(self.removed.total(), self.added.total(), self.misplaced) / self.sites

    def is_small(self, limit: float) -> bool:
        """A double perovskite changes few sites of a simple one, but half of its B sites."""
        return 0 < self.share <= limit and self.replaced < 0.5

    def __str__(self) -> str:
        if self.removed and self.added:
            change = f"{_listed(self.added)} in place of {_listed(self.removed)}"
        elif self.removed:
            change = f"{_listed(self.removed)} vacanc{'y' if self.removed.total() == 1 else 'ies'}"
        elif self.added:
            change = f"{_listed(self.added)} added"
        else:
            change = f"{_spelt(self.misplaced)} atom{'s' * (self.misplaced > 1)} out of place"
        return f"{change} in {self.sites} sites"


def _spelt(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else str(count)


def _listed(atoms: Counter[int]) -> str:
    return " and ".join(f"{_spelt(n)} {chemical_symbols[z]}" for z, n in sorted(atoms.items()))


def _difference(own: Counter[int], expected: Counter[int], misplaced: int = 0) -> Defect:
    removed, added = expected - own, own - expected
    replaced = max((n / expected[z] for z, n in removed.items() if added), default=0.0)
    return Defect(removed, added, max(own.total(), expected.total()), misplaced, replaced)


def _by_formula(cell: Sites, parent: Sites) -> Defect:
    """The fewest changes to whole formula units of the parent that give the cell's atoms."""
    own, atoms = Counter(cell.numbers.tolist()), Counter(parent.numbers.tolist())
    common = math.gcd(*atoms.values())
    units = own.total() * common / atoms.total()
    counts = range(max(1, math.floor(units * (1 - FEW))), math.ceil(units / (1 - FEW)) + 1)
    wholes = (Counter({z: n // common * k for z, n in atoms.items()}) for k in counts)
    return min(
        (_difference(own, whole) for whole in wholes),
        key=lambda defect: (defect.share, defect.removed.total() + defect.added.total()),
    )


def defect_by_formula(cell: Sites, parent: Sites) -> Defect | None:
    return found if (found := _by_formula(cell, parent)).is_small(FEW_BY_FORMULA) else None


class _Framework(Pattern):
    """Its elements steer the map, and then any site may take any atom."""

    def __init__(self, sites: Sites) -> None:
        super().__init__(sites, sites.numbers)
        self.kinds = np.zeros_like(sites.numbers)


@lru_cache(maxsize=1000)
def _framework(sites: Sites, elements: frozenset[int]) -> _Framework:
    kept = np.isin(sites.numbers, list(elements))
    return _Framework(Sites.of(sites.lattice, sites.coords[kept], sites.numbers[kept]))


def defect_by_overlay(cell: Sites, parent: Sites) -> Defect | None:
    """The fewest changes that make the cell of this parent, if they are few."""
    if _by_formula(cell, parent).share > FEW:
        return None
    # A foreign atom is left out of the map, whether it took a site or sits between them.
    elements = frozenset(parent.numbers.tolist())
    kept = _framework(cell, elements)
    found = (
        _counted(overlay if overlay.source is kept else overlay.reversed(), cell)
        for overlay in overlays(kept, _framework(parent, elements), _ANY_MAP)
    )
    fewest = min(filter(None, found), key=lambda defect: defect.share, default=None)
    return fewest if fewest and fewest.is_small(FEW) else None


def _counted(overlay: Overlay, cell: Sites) -> Defect | None:
    kept, parent, copies = overlay.source.sites, overlay.target.sites, len(overlay.cells)
    cells = abs(np.linalg.det(overlay.matrix))
    if not copies:
        return None
    nearest, steps = overlay.landing(kept.coords, overlay.source.kinds)
    lengths = np.linalg.norm(steps - np.median(steps, axis=0), axis=1)
    right = (lengths <= IN_PLACE) & (parent.numbers[nearest] == np.tile(kept.numbers, copies))
    if not right.any() or (lengths[right] ** 2).mean() > RMS**2:
        return None
    # The parent's cell may be the larger in some direction, as when its octahedra tilt.
    amounts = {z: n * cells for z, n in Counter(parent.numbers.tolist()).items()}
    if not np.allclose(list(amounts.values()), np.rint(list(amounts.values()))):
        return None
    expected = Counter({z: round(n) for z, n in amounts.items()})
    misplaced = max(len(cell.numbers), expected.total()) - round(right.sum() / copies)
    return _difference(Counter(cell.numbers.tolist()), expected, misplaced)
