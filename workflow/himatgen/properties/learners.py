"""Fitted functions as plain arrays, evaluated with numpy. Each takes standardised features."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from himatgen.crystals.geometry import Floats


class Trees(NamedTuple):
    """Boosted trees. Nodes stand in depth-first order, so the left child is the next node."""

    roots: np.ndarray
    feature: np.ndarray  # -1 at a leaf
    number: np.ndarray  # the threshold, or the leaf's value
    right: np.ndarray  # how far ahead the right child stands
    bias: np.ndarray

    def __call__(self, inputs: Floats) -> Floats:
        nodes = np.tile(self.roots.astype(np.int64), len(inputs))
        offsets = np.repeat(np.arange(len(inputs)) * inputs.shape[1], len(self.roots))
        flat, active = inputs.ravel(), np.arange(len(nodes))
        while len(active := active[self.feature[nodes[active]] >= 0]):
            at = nodes[active]
            left = flat[offsets[active] + self.feature[at]] <= self.number[at]
            nodes[active] = at + np.where(left, 1, self.right[at])
        total: Floats = self.number[nodes].reshape(len(inputs), -1).sum(axis=1, dtype=float)
        return total + self.bias


class Kernel(NamedTuple):
    """Kernel regression in a learnt projection of the features."""

    projection: np.ndarray
    centres: np.ndarray  # whole numbers, which are small to store
    length: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    smooth: np.ndarray  # 0 for the Laplace kernel, 1 for Matern 3/2

    def distances(self, inputs: Floats) -> Floats:
        found: Floats = cdist(inputs @ self.projection, self.centres) / self.length
        return found

    def __call__(self, inputs: Floats) -> Floats:
        return self.at(self.distances(inputs))

    def at(self, distances: Floats) -> Floats:
        values: Floats = (1 + self.smooth * distances) * np.exp(-distances) @ self.weights
        return values + self.bias


class Network(NamedTuple):
    """Rectified layers of one width, each added to the last. A layer's last row is its bias."""

    first: np.ndarray
    hidden: np.ndarray
    last: np.ndarray

    def __call__(self, inputs: Floats) -> Floats:
        state = np.maximum(inputs @ self.first[:-1] + self.first[-1], 0)
        for layer in self.hidden:
            state += np.maximum(state @ layer[:-1] + layer[-1], 0)
        values: Floats = state @ self.last[:-1] + self.last[-1]
        return values


Learner = Trees | Kernel | Network
