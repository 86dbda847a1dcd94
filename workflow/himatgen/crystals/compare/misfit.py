"""How unlike a structure's coordination is to that of a system's stable phases.

It needs no energy, and ignores the cell's scale, so it can rank structures before any is relaxed.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from pymatgen.core import Structure
from scipy.special import expit

from himatgen.crystals.geometry import Floats, Ints, distance_matrix, neighbours

# A neighbour counts half at this multiple of the site's shortest distance. The edge is soft,
# as bonds that are not yet relaxed have uneven lengths.
SHELL, SOFTNESS, REACH = 1.3, 0.07, 1.6
MAX_SHORTEST = 2.0  # in site spacings; an atom that lies farther from all others has no shell
DEGREE = 4  # of Steinhardt's bond order, which tells a tetrahedron from a square
SHAPE_WEIGHT = 0.3
UNSEEN = 1.0  # the misfit of an element that no phase holds


class _Sites(NamedTuple):
    kinds: Ints
    counts: Floats  # site, element of the neighbours
    shapes: Floats  # site, degree


def _sites(structure: Structure, elements: Sequence[str]) -> _Sites:
    kinds = np.array([elements.index(site.specie.symbol) for site in structure])
    spacing = (structure.volume / len(structure)) ** (1 / 3)
    shortest = np.minimum(distance_matrix(structure).min(axis=1), MAX_SHORTEST * spacing)
    i, j, vectors = neighbours(structure, REACH * float(shortest.max()))
    lengths = np.linalg.norm(vectors, axis=1)
    counts, shapes = np.zeros((len(kinds), len(elements))), np.zeros((len(kinds), DEGREE))
    for site, bond in enumerate(shortest):
        near = (i == site) & (lengths < REACH * bond)
        if near.any():
            weights = expit((SHELL - lengths[near] / bond) / SOFTNESS)
            counts[site] = np.bincount(kinds[j[near]], weights, len(elements))
            units, shares = vectors[near] / lengths[near, None], weights / weights.sum()
            squares = shares @ (shares @ legvander(units @ units.T, DEGREE))
            shapes[site] = np.sqrt(np.maximum(squares[1:], 0))
    return _Sites(kinds, counts, shapes)


class KnownEnvironments:
    def __init__(self, elements: Iterable[str], phases: Iterable[Structure]) -> None:
        self.elements = sorted(elements)
        found = [_sites(phase, self.elements) for phase in phases]
        self._known = _Sites(*map(np.concatenate, zip(*found, strict=True)))

    def misfit(self, structure: Structure) -> float:
        """Zero if every site is like some site of its element in a phase, and seldom above 0.6.

        Each element weighs the same, so that a rare one cannot hide in a large cell.
        """
        own, known = _sites(structure, self.elements), self._known
        totals = own.counts.sum(axis=1)[:, None] + known.counts.sum(axis=1)
        apart = abs(own.counts[:, None] - known.counts).sum(axis=2) / np.maximum(totals, 1)
        apart += SHAPE_WEIGHT * abs(own.shapes[:, None] - known.shapes).sum(axis=2)
        nearest = apart.min(axis=1, where=own.kinds[:, None] == known.kinds, initial=UNSEEN)
        return round(float(np.mean([nearest[own.kinds == k].mean() for k in set(own.kinds)])), 3)
