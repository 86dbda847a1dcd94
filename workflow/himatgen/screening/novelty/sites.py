"""A crystal as bare arrays, scaled to unit volume per site."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import spglib
from pymatgen.core import Lattice, Structure
from scipy.spatial import cKDTree

from himatgen.crystals.geometry import Floats, Ints, require_cell
from himatgen.errors import StructureError

MAX_IMAGES = 2_000_000
spglib.error.OLD_ERROR_HANDLING = False  # raise rather than warn at every call


@dataclass(frozen=True, eq=False)
class Sites:
    lattice: Floats  # rows; reduced, in units of the cube root of the volume per site
    coords: Floats
    numbers: Ints

    @classmethod
    def of(cls, lattice: Floats, coords: Floats, numbers: Ints) -> Self:
        volume = abs(np.linalg.det(lattice))
        if not (len(numbers) and 1e-6 < volume < np.inf and np.isfinite(coords).all()):
            raise StructureError("The cell is empty, flat or not finite.")
        scaled = lattice * (len(numbers) / volume) ** (1 / 3)
        try:
            reduced = spglib.niggli_reduce(scaled)
        except spglib.SpglibError:
            reduced = Lattice(scaled).lll_matrix
        return cls(reduced, coords @ scaled @ np.linalg.inv(reduced) % 1.0, numbers)

    @classmethod
    def from_structure(cls, structure: Structure) -> Self:
        """A mixed or partly filled site counts as a whole one of its main element."""
        require_cell(structure)
        numbers = [max((x, kind.Z) for kind, x in site.species.items())[1] for site in structure]
        return cls.of(structure.lattice.matrix, structure.frac_coords, np.array(numbers))

    def neighbours(self, count: int) -> tuple[Floats, Ints, Floats]:
        """Each site's nearest neighbours in order: distance, index and fractional position."""
        reach = 1.25 * (3 * count / (4 * np.pi)) ** (1 / 3)
        while True:
            margin = reach * np.linalg.norm(np.linalg.inv(self.lattice), axis=0)
            extent = np.ceil(margin).astype(int)
            if np.prod(2.0 * extent + 1) * len(self.coords) > MAX_IMAGES:
                raise StructureError("The cell is too thin or too empty to find neighbours in.")
            images = (box(*extent.tolist())[:, None] + self.coords).reshape(-1, 3)
            near = np.abs(images - 0.5) <= 0.5 + margin
            kept = np.flatnonzero(near[:, 0] & near[:, 1] & near[:, 2])
            tree = cKDTree(images[kept] @ self.lattice, balanced_tree=False, compact_nodes=False)
            distances, found = tree.query(self.coords @ self.lattice, count + 1)
            if distances.max() <= reach:
                chosen = kept[found[:, 1:]]
                return distances[:, 1:], chosen % len(self.coords), images[chosen]
            reach = min(1.001 * distances.max(), 2 * reach)


@lru_cache(maxsize=1000)
def box(*extent: int) -> Floats:
    """Every whole triple from -extent to extent, in C order. It is shared, so do not edit it."""
    return np.indices([2 * n + 1 for n in extent], dtype=float).reshape(3, -1).T - extent


def norms(vectors: Floats) -> Floats:
    """Of the rows, at a third of the cost of NumPy's own for so few columns."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
