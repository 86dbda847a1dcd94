"""Symmetry-distinct ways to put another element, or vacancies, on one element's sites.

icet finds the same number of them, but does not rank them, and agents take only the first few.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pymatgen.core import Lattice, Structure
from pymatgen.util.coord import lattice_points_in_supercell
from scipy.special import erfc

from himatgen.crystals.build.edit import element_named, present_element, within
from himatgen.crystals.geometry import (
    MAX_CANDIDATE_SITES,
    Floats,
    Ints,
    compact_basis,
    geometry_problem,
    neighbours,
)
from himatgen.crystals.symmetry import operations, primitive
from himatgen.errors import StructureError

MAX_EXAMINED = 2000
MAX_SHAPES = 64
MAX_PATTERNS = 40_000  # over all shapes; past this they are sampled
MAX_IMAGES = 10_000_000  # patterns times symmetry operations
SYMMETRY_WEIGHT = 0.1
COMPACTNESS_WEIGHT = 0.2

Patterns = NDArray[np.bool_]  # a row marks the replaced sites


@dataclass(frozen=True)
class _Sublattice:
    """The element's sites in the given cell: how symmetry moves them, and how they repel."""

    size: int
    rotations: Ints
    targets: Ints  # operation, site -> site
    offsets: Ints  # operation, site -> the cell that it lands in
    pairs: tuple[Ints, Ints, Ints, Floats]  # site, neighbour, the neighbour's cell, repulsion

    @classmethod
    def of(cls, parent: Structure, sites: Ints) -> _Sublattice:
        rotations, translations = operations(parent)
        coords = parent.frac_coords[sites]
        moved = coords @ rotations.transpose(0, 2, 1) + translations[:, None]
        targets = np.array([parent.lattice.get_all_distances(x, coords).argmin(1) for x in moved])
        spacing = (parent.volume / len(sites)) ** (1 / 3)
        i, j, vectors = neighbours(Structure(parent.lattice, [1] * len(sites), coords), 4 * spacing)
        images = parent.lattice.get_fractional_coords(vectors) + coords[i] - coords[j]
        # A damped Coulomb sum, which ranks neutral patterns much as the Madelung energy does.
        distances = np.linalg.norm(vectors, axis=1) / spacing
        pairs = i, j, np.rint(images).astype(int), erfc(distances / 1.5) / distances
        offsets = np.rint(moved - coords[targets]).astype(int)
        return cls(len(sites), rotations, targets, offsets, pairs)


class _Supercell:
    """Copy `c` of site `s` has the index s * cells + c."""

    def __init__(self, matrix: Ints, cells: int) -> None:
        self.matrix, self.cells = matrix, cells
        self._adjugate = np.rint(np.linalg.inv(matrix) * cells).astype(int)
        points = np.rint(lattice_points_in_supercell(matrix) @ matrix).astype(int)
        self.points = points[np.argsort(self._code(points))]

    def _code(self, points: Ints) -> Ints:
        return (points @ self._adjugate % self.cells) @ self.cells ** np.arange(3)

    def index(self, sites: Ints, points: Ints) -> Ints:
        return sites * self.cells + np.searchsorted(self._code(self.points), self._code(points))

    def holds(self, matrices: Ints) -> NDArray[np.bool_]:
        """Which of the matrices span this same lattice."""
        return np.asarray((self._code(matrices) == 0).all(axis=-1))

    def symmetry(self, sub: _Sublattice) -> tuple[Ints, Ints]:
        """Site permutations: all of them, and those by the given cell's lattice vectors."""
        transposed = sub.rotations.transpose(0, 2, 1)
        kept = self.holds(self.matrix @ transposed)
        points = (self.points @ transposed[kept])[:, None] + sub.offsets[kept, :, None]
        turns = self.index(sub.targets[kept, :, None], points).reshape(kept.sum(), -1)
        shifted = self.points[:, None, None] + self.points
        shifts = self.index(np.arange(sub.size)[:, None], shifted).reshape(self.cells, -1)
        return shifts[:, turns].reshape(-1, turns.shape[1]), shifts

    def repulsion(self, sub: _Sublattice) -> Floats:
        i, j, images, values = sub.pairs
        points = self.points[:, None]
        matrix = np.zeros((sub.size * self.cells,) * 2)
        np.add.at(matrix, (self.index(i, points), self.index(j, points + images)), values[None])
        return matrix


def _elongation(edges: Floats) -> float:
    """Zero for a cube, and larger the longer or flatter the cell."""
    return float(np.log((edges**2).sum() / 3 / abs(np.linalg.det(edges)) ** (2 / 3)).round(6))


def _shapes(lattice: Lattice, rotations: Ints, cells: int) -> list[_Supercell]:
    """The distinct supercells, the most compact first."""
    if cells == 1:
        return [_Supercell(np.eye(3, dtype=int), 1)]
    matrices = []
    for a, c in itertools.product(range(1, cells + 1), repeat=2):
        f, remainder = divmod(cells, a * c)
        for b, d, e in itertools.product(range(c), range(f), range(f)) if not remainder else ():
            hermite = np.array([[a, b, d], [0, c, e], [0, 0, f]])
            matrices.append(compact_basis(Lattice(hermite @ lattice.matrix)) @ hermite)
    transposed = np.unique(rotations, axis=0).transpose(0, 2, 1)
    shapes: list[_Supercell] = []
    for matrix in sorted(matrices, key=lambda matrix: _elongation(matrix @ lattice.matrix)):
        turned = matrix @ transposed
        if not any(shape.holds(turned).any() for shape in shapes):
            shapes.append(_Supercell(matrix, cells))
        if len(shapes) == MAX_SHAPES:
            break
    return shapes


def _patterns(permutations: Ints, count: int, budget: int) -> Patterns:
    """Every choice of `count` sites, or a sample of about `budget` that favours symmetry."""
    sites = permutations.shape[1]
    if math.comb(sites, count) <= budget:
        chosen = np.array(list(itertools.combinations(range(sites), count)))
        patterns = np.zeros((len(chosen), sites), dtype=bool)
        np.put_along_axis(patterns, chosen, True, axis=1)
        return patterns
    # A random pattern has no symmetry, so most are made of whole orbits of a random subgroup.
    rng = np.random.default_rng(0)
    tries = min(budget, 4000)
    first, second = permutations[rng.integers(len(permutations), size=(2, tries))]
    second[::2] = first[::4] = np.arange(sites)
    orbits, previous = np.tile(np.arange(sites), (tries, 1)), None
    while previous is None or (orbits != previous).any():
        previous = orbits
        for step in (first, second, orbits):
            orbits = np.minimum(orbits, np.take_along_axis(orbits, step, axis=1))
    keys = np.take_along_axis(rng.random((tries, sites)), orbits, axis=1)
    return np.asarray(keys.argsort(axis=1, kind="stable").argsort(axis=1) < count)


def _scored(shape: _Supercell, sub: _Sublattice, count: int, share: int) -> tuple[Patterns, Floats]:
    """The distinct patterns that need this whole supercell, and their prior; lower is better."""
    permutations, shifts = shape.symmetry(sub)
    budget = max(min(MAX_PATTERNS, MAX_IMAGES // len(permutations)) // share, 50)
    patterns = _patterns(permutations, count, budget)
    # Sums of random whole numbers name a pattern; they are small enough to be exact as floats.
    tags = np.random.default_rng(0).integers(2**44, size=patterns.shape[1]).astype(float)
    own = (patterns @ tags)[:, None]
    images = patterns @ tags[permutations].T
    _, distinct = np.unique(images.min(axis=1), return_index=True)
    if count < patterns.shape[1]:
        distinct = distinct[(patterns[distinct] @ tags[shifts].T == own[distinct]).sum(axis=1) == 1]
    charges = patterns[distinct] - count / patterns.shape[1]
    energy = ((charges @ shape.repulsion(sub)) * charges).sum(1) / ((charges**2).sum(1) + 1e-12)
    order = (images[distinct] == own[distinct]).sum(axis=1)
    return patterns[distinct], energy - SYMMETRY_WEIGHT * np.log(order)


def _signature(structure: Structure) -> Floats:
    """What each site sees of the others, sorted: the same for one crystal in any cell."""
    spacing = (structure.volume / len(structure)) ** (1 / 3)
    i, j, vectors = neighbours(structure, 4 * spacing)
    kinds = np.sqrt(np.unique(structure.atomic_numbers, return_inverse=True)[1] + 1.0)
    weights = (1 - np.linalg.norm(vectors, axis=1) / (4 * spacing)) ** 2
    return np.sort(np.bincount(i, weights * kinds[j], minlength=len(structure)) + 10 * kinds)


def _ranked(parent: Structure, old: int, new: int, count: int, cells: int) -> Iterator[Structure]:
    """Every pattern as a crystal, best first. The atomic number 0 is a vacancy."""
    numbers = np.array(parent.atomic_numbers)
    sub = _Sublattice.of(parent, np.flatnonzero(numbers == old))
    shapes = _shapes(parent.lattice, sub.rotations, cells)
    if count == sub.size * cells:
        shapes = shapes[:1]
    ranking: list[tuple[float, _Supercell, Patterns]] = []
    for shape in shapes:
        patterns, scores = _scored(shape, sub, count, len(shapes))
        scores += COMPACTNESS_WEIGHT * _elongation(shape.matrix @ parent.lattice.matrix)
        ranking += zip(scores.round(6).tolist(), itertools.repeat(shape), patterns)
    for _, shape, pattern in sorted(ranking, key=lambda entry: entry[0]):
        filled = np.repeat(numbers, cells)
        filled[np.flatnonzero(filled == old)[pattern]] = new
        coords = (parent.frac_coords[:, None] + shape.points) @ np.linalg.inv(shape.matrix)
        coords = coords.reshape(-1, 3)[filled > 0].round(12) % 1.0
        yield Structure(shape.matrix @ parent.lattice.matrix, filled[filled > 0].tolist(), coords)


def orderings(
    structure: Structure, element: str, replacement: str | None, count: int, cells: int, limit: int
) -> list[Structure]:
    """Put `replacement` (None: a vacancy) on `count` of a supercell's sites of `element`.

    The supercells hold `cells` copies of the given cell, in every distinct shape. Symmetric,
    compact and evenly spread orderings come first, in an order that does not depend on `limit`.
    Those that fewer cells would give are left out, unless every site is replaced.
    """
    if problem := geometry_problem(structure):
        raise StructureError(problem)
    old = present_element(structure, element).Z
    new = 0 if replacement is None else element_named(replacement).Z
    if new == old:
        raise StructureError(f"Replacing {element} by itself changes nothing.")
    most = MAX_CANDIDATE_SITES // len(structure)
    within(cells, f"With {len(structure)} sites in the cell, `cells`", 1, most)
    sites = structure.atomic_numbers.count(old) * cells
    within(count, f"With {sites} {element} sites in the supercell, `count`", 1, sites)
    if not new and count == len(structure) * cells:
        raise StructureError("That would remove every atom. Keep at least one site.")

    # In these cases two patterns can be one crystal by a symmetry that the given cell lacks.
    may_repeat = new in (0, *structure.atomic_numbers) or len(primitive(structure)) < len(structure)
    found: list[Structure] = []
    seen: list[Floats] = []
    for candidate in itertools.islice(_ranked(structure, old, new, count, cells), MAX_EXAMINED):
        if may_repeat:
            signature = _signature(candidate)
            if seen and np.abs(seen - signature).max(axis=1).min() < 1e-4:
                continue
            seen.append(signature)
        found.append(candidate)
        if len(found) == limit:
            break
    return found
