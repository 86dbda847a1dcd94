"""A crystal as arrays, and its neighbour list."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from ase import Atoms
from ase.geometry import minkowski_reduce
from numpy.typing import NDArray
from scipy.spatial import cKDTree

Array = NDArray[Any]

CUTOFF_ANGSTROM = 5.0  # for the guard and the optimiser; a kernel of that reach shares the list


class Pairs(NamedTuple):
    """Every pair in both directions, sorted by `first`. Vectors point from first to second."""

    first: Array
    second: Array
    vectors: Array
    lengths: Array


class Point(NamedTuple):
    """A potential's answer, in eV and angstrom, with ASE's signs."""

    energy: float
    forces: Array
    stress: Array  # 3 x 3


@dataclass(frozen=True)
class Geometry:
    lattice: Array
    numbers: Array
    frac_coords: Array

    @classmethod
    def from_message(cls, cell: dict[str, Any]) -> "Geometry":
        return cls(*(np.array(cell[key]) for key in ("lattice", "numbers", "frac_coords")))

    def to_message(self) -> dict[str, Any]:
        # Adding zero turns -0.0 into 0.0.
        return {
            "lattice": (self.compact.lattice.round(8) + 0.0).tolist(),
            "numbers": self.numbers.tolist(),
            "frac_coords": ((self.compact.frac_coords.round(8) % 1.0).round(8) + 0.0).tolist(),
        }

    def to_atoms(self) -> Atoms:
        cell = self.compact
        return Atoms(self.numbers, scaled_positions=cell.frac_coords, cell=cell.lattice, pbc=True)

    @cached_property
    def volume(self) -> float:
        return abs(float(np.linalg.det(self.lattice)))

    @cached_property
    def compact(self) -> "Geometry":
        """The same crystal on its shortest lattice vectors, where the fewest images are near."""
        lattice, change = minkowski_reduce(self.lattice)
        frac_coords = self.frac_coords @ np.linalg.inv(change).round() % 1.0
        return Geometry(np.array(lattice), self.numbers, frac_coords)

    @cached_property
    def pairs(self) -> Pairs:
        return self._search(CUTOFF_ANGSTROM)

    def pairs_within(self, cutoff: float) -> Pairs:
        return self.pairs if cutoff == CUTOFF_ANGSTROM else self._search(cutoff)

    def _search(self, cutoff: float) -> Pairs:
        lattice, frac_coords = self.compact.lattice, self.compact.frac_coords
        reach = cutoff * np.linalg.norm(np.linalg.inv(lattice), axis=0)
        repeats = np.ceil(reach).astype(int)
        shifts = np.indices(2 * repeats + 1).reshape(3, -1).T - repeats
        images = (shifts[:, None] + frac_coords).reshape(-1, 3)
        near = np.flatnonzero((np.abs(images - 0.5) <= 0.5 + reach).all(axis=1))
        centres, others = frac_coords @ lattice, images[near] @ lattice
        found = cKDTree(centres).sparse_distance_matrix(
            cKDTree(others), cutoff, output_type="ndarray"
        )
        count = len(centres)
        found = found[near[found["j"]] != len(shifts) // 2 * count + found["i"]]  # not itself
        found = found[np.argsort(found["i"], kind="stable")]
        first, image = found["i"].copy(), found["j"]
        return Pairs(first, near[image] % count, others[image] - centres[first], found["v"].copy())
