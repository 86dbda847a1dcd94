"""What a search is given. This much loads without the compiler."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from pymatgen.core import Structure

from himatgen.crystals.cell import Cell
from himatgen.crystals.geometry import Floats, Ints

Strategy = Literal["symmetry", "units", "frameworks", "mutation", "distortion"]
LEARNT_FROM = 300


class Observation(NamedTuple):
    """What the potential said of a cell. A relaxed one has no forces and no stress."""

    cell: Cell
    energy_ev_per_atom: float
    forces: Floats | None = None
    stress: Floats | None = None
    host: str | None = None  # the known structure that it was made from
    was_relaxed: bool = False  # from here, so that there is no need to do it again


class Entrant(NamedTuple):
    """A formula to search."""

    unit: Ints  # the atomic numbers of one formula unit, in order
    hosts: Iterator[tuple[str, Structure]]  # other compounds' structures, with its elements
    hull_ev_per_atom: float | None = None  # about where the joint hull lies; given in a race


class Rules(NamedTuple):
    symmetries: Sequence[tuple[int, int]]  # the space groups and sizes of like compounds
    max_sites: int
    favoured: Strategy | None


def share_apart(cell: Cell, unit: Ints) -> float:
    """The share of the atoms by which a cell differs from a formula; 1 with a foreign element."""
    return _apart(tuple(sorted(cell.numbers)), tuple(unit.tolist()))


@lru_cache(maxsize=100_000)
def _apart(numbers: tuple[int, ...], unit: tuple[int, ...]) -> float:
    if not set(numbers) <= set(unit):
        return 1.0
    own, other = (np.bincount(x, minlength=max(unit) + 1) / len(x) for x in (unit, numbers))
    return round(float(abs(own - other).sum()) / 2, 9)


def nearest(cells: Sequence[Cell], units: Sequence[Ints]) -> list[Cell]:
    """Those worth looking up, in their order: all of these formulas, and the latest near them."""
    apart = {cell: min(share_apart(cell, unit) for unit in units) for cell in reversed(cells)}
    ranked = sorted((cell for cell in apart if apart[cell] < 1), key=apart.__getitem__)
    kept = set(ranked[: max(LEARNT_FROM, sum(gap == 0 for gap in apart.values()))])
    return [cell for cell in reversed(apart) if cell in kept]
