"""Which atoms are equivalent by symmetry, and averages over the group."""

import numpy as np

from .geometry import Array, Geometry


class Orbits:
    """Made from operations on fractional coordinates. `geometry` obeys them exactly."""

    def __init__(self, geometry: Geometry, rotations: Array, translations: Array) -> None:
        frac_coords, lattice = geometry.frac_coords, geometry.lattice
        targets, misses = [], []
        for rotation, translation in zip(rotations, translations, strict=True):
            gaps = (frac_coords @ rotation.T + translation)[:, None] - frac_coords
            gaps -= gaps.round()
            targets.append(np.linalg.norm(gaps @ lattice, axis=2).argmin(axis=1))
            miss = gaps[np.arange(len(gaps)), targets[-1]]
            misses.append((miss - miss.mean(axis=0))[np.argsort(targets[-1])])

        # The pure strain that gives the lattice the group's average metric.
        metric = (rotations.transpose(0, 2, 1) @ lattice @ lattice.T @ rotations).mean(axis=0)
        inverse = np.linalg.inv(lattice)
        squares, axes = np.linalg.eigh(inverse @ metric @ inverse.T)
        lattice = lattice @ (axes * np.sqrt(squares)) @ axes.T
        self.geometry = Geometry(lattice, geometry.numbers, frac_coords + np.mean(misses, axis=0))

        # Cartesian, on column vectors. A strain that keeps the symmetry leaves them as they are.
        self.rotations = lattice.T @ rotations @ np.linalg.inv(lattice.T)
        # Operation g carries atom sources[g, a] onto atom a.
        self.sources = np.argsort(targets, axis=1)
        self.operation = self.sources.argmin(axis=0)
        self.distinct, self.orbit = np.unique(self.sources.min(axis=0), return_inverse=True)

    def average_vectors(self, vectors: Array) -> Array:
        return np.array((vectors[self.sources] @ self.rotations.transpose(0, 2, 1)).mean(axis=0))

    def average_tensor(self, tensor: Array) -> Array:
        return np.array((self.rotations @ tensor @ self.rotations.transpose(0, 2, 1)).mean(axis=0))
