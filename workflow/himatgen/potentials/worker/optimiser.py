"""L-BFGS over positions and strain, which starts from the Hessian of a network of springs.

A step holds three displacements for each atom and six strains, all in the current frame.
"""

from collections import deque

import numpy as np
from ase.data import covalent_radii
from scipy.linalg import cho_factor, cho_solve, expm

from .geometry import CUTOFF_ANGSTROM, Array, Geometry, Point
from .orbits import Orbits

# An orthonormal basis of the symmetric tensors.
STRAINS = np.zeros((6, 3, 3))
for _index, (_a, _b) in enumerate([(0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1)]):
    STRAINS[_index, _a, _b] = STRAINS[_index, _b, _a] = 1 if _a == _b else 0.5**0.5

STIFFNESS = 2.0  # eV per square angstrom, at the length of a covalent bond
DECAY = 4.0
SIDEWAYS = 0.05  # a spring's stiffness across the bond, relative to that along it
FLOOR = 0.05
MAX_MOVE_ANGSTROM = 0.3
MEMORY = 30
RISE_EV_PER_ATOM = 1e-3


def spring_hessian(geometry: Geometry) -> Array:
    first, second, vectors, lengths = geometry.pairs
    count, radii = len(geometry.numbers), covalent_radii[geometry.numbers]
    stretch = lengths / (radii[first] + radii[second])
    fade = 1 - (lengths / CUTOFF_ANGSTROM) ** 8
    stiffness = STIFFNESS * np.exp(-DECAY * (stretch - 1)) * fade
    units = vectors / lengths[:, None]
    springs = stiffness[:, None, None] * (units[:, :, None] * units[:, None] + SIDEWAYS * np.eye(3))
    strained = np.einsum("sab,pb->pas", STRAINS, vectors)
    pulled = springs @ strained

    atoms = np.zeros((count, count, 3, 3))
    np.add.at(atoms, (first, second), -springs)
    atoms[np.diag_indices(count)] -= atoms.sum(axis=1)
    mixed = np.zeros((count, 3, 6))
    np.add.at(mixed, first, -pulled)
    cell = strained.reshape(-1, 6).T @ pulled.reshape(-1, 6) / 2
    return np.block(
        [
            [
                atoms.transpose(0, 2, 1, 3).reshape(3 * count, -1) + FLOOR * np.eye(3 * count),
                mixed.reshape(-1, 6),
            ],
            [mixed.reshape(-1, 6).T, cell + FLOOR * 4 * count * np.eye(6)],
        ]
    )


class Optimiser:
    def __init__(self) -> None:
        self._history: deque[tuple[Array, Array]] = deque(maxlen=MEMORY)
        self._last: tuple[Geometry, float, Array, Array] | None = None
        self._reach = MAX_MOVE_ANGSTROM

    def step(
        self, geometry: Geometry, point: Point, orbits: Orbits | None
    ) -> tuple[Geometry, float]:
        """The next geometry, and how far below `point` the minimum seems to lie, in eV."""
        energy = point.energy
        virial = np.tensordot(STRAINS, point.stress) * geometry.volume
        gradient = np.concatenate([-point.forces.ravel(), virial])
        if self._last:
            before, energy_before, gradient_before, step = self._last
            change = gradient - gradient_before
            if step @ change > 0:
                self._history.append((step, change))
            else:
                self._history.clear()
            if energy > energy_before + RISE_EV_PER_ATOM * len(geometry.numbers):
                geometry, energy, gradient = before, energy_before, gradient_before
                self._reach = _size(geometry, step) / 2
            else:
                self._reach = min(MAX_MOVE_ANGSTROM, 2 * self._reach)
        step = self._direction(geometry, gradient)
        gain = point.energy - energy - gradient @ step / 2
        step *= min(1.0, self._reach / _size(geometry, step))
        self._last = geometry, energy, gradient, step
        moves, strain = _split(step)
        if orbits:
            moves, strain = orbits.average_vectors(moves), orbits.average_tensor(strain)
        frac_coords = geometry.frac_coords + moves @ np.linalg.inv(geometry.lattice)
        return Geometry(geometry.lattice @ expm(strain), geometry.numbers, frac_coords), gain

    def _direction(self, geometry: Geometry, gradient: Array) -> Array:
        hessian = spring_hessian(geometry)
        factor = cho_factor(hessian)
        direction, weights = -gradient, []
        for step, change in reversed(self._history):
            weights.append(step @ direction / (step @ change))
            direction = direction - weights[-1] * change
        direction = cho_solve(factor, direction)
        if self._history:
            step, change = self._history[-1]
            direction *= step @ change / (change @ cho_solve(factor, change))
        for (step, change), weight in zip(self._history, reversed(weights), strict=True):
            direction += step * (weight - change @ direction / (step @ change))
        return direction


def _split(step: Array) -> tuple[Array, Array]:
    return step[:-6].reshape(-1, 3), np.tensordot(step[-6:], STRAINS, 1)


def _size(geometry: Geometry, step: Array) -> float:
    """The longest move of an atom, or of the end of a 3 angstrom bond under the strain."""
    moves, strain = _split(step)
    return float(max(np.linalg.norm(moves, axis=1).max(), 3 * np.linalg.norm(strain, 2), 1e-12))
