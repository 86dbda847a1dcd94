"""Applies symmetry operations, held as 4x4 matrices that act on fractional coordinates."""

from collections.abc import Iterable

import gemmi
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Far below any bond, and above what rounding a special position to two decimals does to it.
SAME_SITE_ANGSTROM = 0.15


def as_matrices(operations: Iterable[gemmi.Op]) -> Array:
    return np.array([operation.float_seitz() for operation in operations])


def fits(operations: Array, lattice: Array, tolerance: float) -> bool:
    """Whether every operation keeps the cell's lengths and angles, to a relative tolerance."""
    metric = lattice @ lattice.T
    rotations = operations[:, :3, :3]
    change = rotations.transpose(0, 2, 1) @ metric @ rotations - metric
    lengths = np.sqrt(metric.diagonal())
    return bool(np.all(np.abs(change) <= 2 * tolerance * np.outer(lengths, lengths)))


def coincide(
    lattice: Array, points: Array, point: Array, within: float = SAME_SITE_ANGSTROM
) -> NDArray[np.bool_]:
    """Which of `points` are `point` or one of its periodic images."""
    offsets = points - point
    distances: Array = np.linalg.norm((offsets - offsets.round()) @ lattice, axis=1)
    return distances < within


def orbit(operations: Array, lattice: Array, point: Array) -> Array:
    """The distinct images of a point in the cell, after moving it onto a near special position."""
    point = point % 1.0
    images = _images(operations, point)
    # The mean of the near images lies on the symmetry elements that relate them. The move may
    # bring further images near, and no site symmetry is more than a few such steps away.
    for _ in range(4):
        offsets = images[coincide(lattice, images, point)] - point
        point = point + (offsets - offsets.round()).mean(axis=0)
        images = _images(operations, point)
    distinct = []
    while len(images):
        distinct.append(images[0])
        images = images[~coincide(lattice, images, images[0])]
    # The second modulo catches -1e-17, which the first turns into 1.0.
    return np.array(distinct) % 1.0 % 1.0


def _images(operations: Array, point: Array) -> Array:
    return operations[:, :3, :3] @ point + operations[:, :3, 3]
