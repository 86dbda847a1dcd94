"""Whether two crystals are the same, and groups of those that are."""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from pymatgen.core import Composition, Lattice, Structure
from pymatgen.core.structure_matcher import OrderDisorderElementComparator, StructureMatcher
from scipy.cluster.hierarchy import DisjointSet

from himatgen.crystals.geometry import Floats, Ints, compact, require_cell
from himatgen.crystals.symmetry import TIGHT_ANGSTROM, operations, primitive

TOLERANCES = {"ltol": 0.2, "stol": 0.3, "angle_tol": 5}
# How far an ordering may lie from a disordered reference: in each element's atomic fraction,
# and in the share of sites that are filled.
COMPOSITION_TOLERANCE = 0.05
FILLING_TOLERANCE = 0.1
MAX_SUPERCELLS = 150
NEEDLE = 25  # longest over shortest edge; past this, thousands of cell settings fit the tolerances


class _BoundedMatcher(StructureMatcher):
    """Tries only the least strained supercells that differ by symmetry.

    pymatgen tries every one within the tolerances, which takes minutes for a large ordering
    or a needle-like cell.
    """

    def _get_lattices(
        self, target_lattice: Lattice, s: Structure, supercell_size: int = 1
    ) -> Iterator[tuple[Lattice, Ints]]:
        order = np.argsort(target_lattice.abc, kind="stable")
        target, basis = target_lattice.matrix[order], s.lattice.matrix

        def best(rows: Ints, limit: int) -> Ints:
            """Those choices of the first edges that fit the target's, the closest first."""
            lengths, angles = _lengths_and_angles(rows @ basis)
            wanted_lengths, wanted_angles = _lengths_and_angles(target[None, : rows.shape[1]])
            stretch = np.abs(np.log(lengths / wanted_lengths)).max(axis=1)
            shear = np.abs(angles - wanted_angles).max(axis=(1, 2))
            fits = (stretch < np.log1p(self.ltol)) & (shear < np.radians(self.angle_tol))
            return rows[fits][np.argsort((stretch + shear)[fits], kind="stable")[:limit]]

        def edges(axis: int) -> Ints:
            length, ratio = np.linalg.norm(target[axis]), 1 + self.ltol
            origin = np.zeros((1, 3))
            points, distances, *_ = s.lattice.get_points_in_sphere(
                origin, origin[0], length * ratio, zip_results=False
            )
            return np.rint(points).astype(int).reshape(-1, 3)[np.array(distances) > length / ratio]

        rotations = np.unique(operations(s, TIGHT_ANGSTROM)[0], axis=0).mT

        def distinct(rows: Ints) -> Ints:
            tags = np.random.default_rng(0).integers(2**40, size=rows.shape[1:])
            names = (rows[:, None] @ rotations * tags).sum(axis=(2, 3)).min(axis=1)
            return rows[np.sort(np.unique(names, return_index=True)[1])]

        first, second = distinct(edges(0)[:, None])[:, 0], edges(1)
        pairs = np.stack(np.broadcast_arrays(first[:, None], second), axis=2).reshape(-1, 2, 3)
        pairs = best(pairs[np.cross(pairs[:, 0], pairs[:, 1]).any(axis=1)], 2000)
        # The longest edge is sought only near where the other two and the volume put it.
        normals = np.cross(pairs[:, 0] @ basis, pairs[:, 1] @ basis)
        heights = normals * supercell_size * s.volume / (normals**2).sum(axis=1, keepdims=True)
        along = target[2] @ np.linalg.pinv(target[:2]) @ pairs
        ideal = along[:, None] + np.array([[1], [-1]]) * (heights @ np.linalg.inv(basis))[:, None]
        near = np.rint(ideal).astype(int)[:, :, None] + np.indices((5, 5, 5)).reshape(3, -1).T - 2
        volumes = np.einsum("pi,pski->psk", np.cross(pairs[:, 0], pairs[:, 1]), near)
        sized = np.abs(volumes) == supercell_size
        rows = np.concatenate([pairs[np.nonzero(sized)[0]], near[sized][:, None]], axis=1)
        for matrix in distinct(best(rows, 10 * MAX_SUPERCELLS))[:MAX_SUPERCELLS, order.argsort()]:
            yield Lattice(matrix @ basis), matrix


def _lengths_and_angles(edges: Floats) -> tuple[Floats, Floats]:
    lengths = np.linalg.norm(edges, axis=-1)
    units = edges / lengths[..., None]
    return lengths, np.arccos(np.clip(units @ units.mT, -1, 1))


_ORDERING = _BoundedMatcher(
    **TOLERANCES,
    attempt_supercell=True,
    allow_subset=True,
    supercell_size="num_atoms",
    comparator=OrderDisorderElementComparator(),
)


class _Reduced:
    """A reduced cell that rules out most others at a small share of pymatgen's cost."""

    def __init__(self, cell: Structure) -> None:
        self.cell = cell
        self._basis = cell.lattice.matrix * (len(cell) / cell.volume) ** (1 / 3)
        (self._lengths,), (self._angles,) = _lengths_and_angles(self._basis[None])
        self._needle = bool(self._lengths.max() > NEEDLE * self._lengths.min())
        kinds = np.array(cell.atomic_numbers if cell.is_ordered else [0] * len(cell))
        order = np.lexsort((kinds, np.bincount(kinds)[kinds]))  # the rarest element first
        self._kinds, self._coords = kinds[order], cell.frac_coords[order]
        self._reach = 0.0

    def fits(self, other: _Reduced) -> bool:
        needle = self._needle or other._needle
        if not (needle or self._may_fit(other)):
            return False
        matcher = (_BoundedMatcher if needle else StructureMatcher)(**TOLERANCES)
        return bool(matcher.fit(self.cell, other.cell, skip_structure_reduction=True))

    def _settings(self, other: _Reduced) -> Ints:
        """Every choice of axes that gives about the other's lengths and angles."""
        ratio = 1 + TOLERANCES["ltol"] + 1e-6
        if self._reach < ratio * other._lengths.max():
            self._reach = 1.1 * ratio * other._lengths.max()
            extent = (self._reach * np.linalg.norm(np.linalg.inv(self._basis), axis=0)).astype(int)
            steps = np.indices(tuple(2 * extent + 1)).reshape(3, -1).T - extent
            lengths = np.linalg.norm(steps @ self._basis, axis=1)
            kept = (lengths > 0) & (lengths <= self._reach)
            self._steps, self._logs = steps[kept], np.log(lengths[kept])
            self._units = steps[kept] @ self._basis / lengths[kept, None]
        alike = np.abs(self._logs - np.log(other._lengths)[:, None]) < np.log(ratio)
        slack, units = np.radians(TOLERANCES["angle_tol"]) + 1e-6, [self._units[x] for x in alike]
        pairs = []
        for i, j in ((0, 1), (0, 2), (1, 2)):
            cosines, angle = units[i] @ units[j].T, other._angles[i, j]
            pairs.append((cosines > np.cos(angle + slack)) & (cosines < np.cos(angle - slack)))
            if not pairs[-1].any():
                return np.zeros((0, 3, 3), dtype=np.int64)
        a, b = np.nonzero(pairs[0])
        pair, c = np.nonzero(pairs[1][a] & pairs[2][b])
        chosen = zip(alike, (a[pair], b[pair], c), strict=True)
        settings = np.stack([self._steps[rows][choice] for rows, choice in chosen], axis=1)
        return settings[np.abs(np.abs(np.linalg.det(settings)) - 1) < 0.5]

    def _may_fit(self, other: _Reduced) -> bool:
        """False only where pymatgen finds no fit.

        A fit leaves each site within `stol` of its partner in the mean of the two cells. So once
        one pair is made to coincide, every other pair lies within twice that.
        """
        settings = self._settings(other)
        if not len(settings):
            return False
        lengths, angles = _lengths_and_angles(settings @ self._basis)
        lengths = (lengths + other._lengths) / 2
        metrics = lengths[:, None] * lengths[:, :, None] * np.cos((angles + other._angles) / 2)
        metrics *= (len(self._kinds) ** 2 / np.linalg.det(metrics))[:, None, None] ** (1 / 3)
        limit = 2 * TOLERANCES["stol"] + 1e-6
        widths = limit * np.sqrt(np.linalg.inv(metrics).diagonal(axis1=1, axis2=2))
        if widths.max() >= 1:
            return True
        # Across a thin cell, the image that rounding finds may be only the second nearest.
        flips = np.indices(tuple(1 + (widths.max(axis=0) >= 0.5))).reshape(3, -1).T

        coords = self._coords @ np.linalg.inv(settings)
        setting, origin = np.nonzero(np.tile(self._kinds == other._kinds[0], (len(settings), 1)))
        wanted = other._coords - other._coords[0]
        for site in range(1, len(wanted)):
            offsets = coords[:, self._kinds == other._kinds[site]][setting]
            offsets -= coords[setting, origin][:, None] + wanted[site]
            offsets -= np.rint(offsets)
            trial, partner = np.nonzero((np.abs(offsets) <= widths[setting, None]).all(axis=2))
            images = offsets[trial, partner, None]
            images = images - np.sign(images) * flips
            squares = (images @ metrics[setting[trial]] * images).sum(axis=2).min(axis=1)
            found = np.unique(trial[squares <= limit**2])
            setting, origin = setting[found], origin[found]
            if not len(setting):
                return False
        return True


def _may_repeat(structure: Structure) -> bool:
    return math.gcd(*Counter(site.species_string for site in structure).values()) > 1


class Matchable:
    """A structure whose cell is reduced once, when a comparison first needs it."""

    def __init__(self, structure: Structure) -> None:
        require_cell(structure)
        species = [site.species.element_composition for site in structure]
        self._structure = Structure(structure.lattice, species, structure.frac_coords)
        self.is_ordered: bool = self._structure.is_ordered
        # Sorted, since pymatgen leaves elements with no electronegativity in site order.
        composition = Composition(dict(sorted(self._structure.composition.as_dict().items())))
        if not self.is_ordered:  # pymatgen reduces only whole amounts
            composition = Composition(composition.get_integer_formula_and_factor()[0])
        self.formula: str = composition.reduced_formula
        self._fractions = composition.fractional_composition.get_el_amt_dict()

    @cached_property
    def _whole(self) -> _Reduced:
        return _Reduced(compact(self._structure))

    @cached_property
    def _cells(self) -> dict[int, _Reduced]:
        """Primitive cells by number of sites, at several tolerances.

        Near a tolerance, one of two almost equal structures reduces and the other does not.
        They would never match in a single cell each.
        """
        if not _may_repeat(self._structure):
            return {len(self._structure): self._whole}
        tight = primitive(self._structure, TIGHT_ANGSTROM)
        if not _may_repeat(tight):
            return {len(tight): _Reduced(tight)}
        loose = [primitive(tight, 0.25), compact(tight.get_primitive_structure(tolerance=0.25))]
        by_size = {len(cell): cell for cell in (*loose, tight)}
        return {size: _Reduced(cell) for size, cell in by_size.items()}

    def matches(self, other: Matchable) -> bool:
        if self.is_ordered != other.is_ordered:
            return self._orders(other) if self.is_ordered else other._orders(self)
        if self.formula != other.formula:
            return False
        return any(other._has(self._cells[size]) for size in sorted(self._cells))

    def _has(self, wanted: _Reduced) -> bool:
        """Whether a primitive cell fits. Finding them costs most, so that is put off."""
        size, sites = len(wanted.cell), len(self._structure)
        if sites % size:
            return False
        ours = self._whole if size == sites else self._cells.get(size)
        return ours is not None and (wanted.fits(ours) or ours.fits(wanted)) and size in self._cells

    def _orders(self, disordered: Matchable) -> bool:
        if not self._fractions.keys() <= disordered._fractions.keys() or any(
            abs(fraction - self._fractions.get(symbol, 0.0)) > COMPOSITION_TOLERANCE + 1e-9
            for symbol, fraction in disordered._fractions.items()
        ):
            return False
        return any(
            _can_fill(cell, parent) and _ORDERING.fit(parent, cell, skip_structure_reduction=True)
            for cell in (reduced.cell for reduced in self._cells.values())
            for parent in (reduced.cell for reduced in disordered._cells.values())
        )


def _can_fill(cell: Structure, parent: Structure) -> bool:
    """Whether one is about a whole multiple of the other, with a site for every atom."""
    ratio = len(cell) / parent.composition.num_atoms
    parents = round(ratio) if ratio >= 2 / 3 else 1 / round(1 / ratio)
    fits = len(cell) <= parents * len(parent) + 1e-9
    return bool(fits and abs(ratio / parents - 1) <= FILLING_TOLERANCE)


def same_structure(a: Structure, b: Structure) -> bool:
    return Matchable(a).matches(Matchable(b))


def groups(items: Sequence[Matchable]) -> list[list[int]]:
    """Indices by connected component within each formula, ascending.

    Matching is not transitive, so anything short of components would depend on the order.
    """
    by_formula = defaultdict(list)
    for index, item in enumerate(items):
        by_formula[item.formula].append(index)
    joined = DisjointSet(range(len(items)))
    for members in by_formula.values():
        for i, j in itertools.combinations(members, 2):
            if not joined.connected(i, j) and items[i].matches(items[j]):
                joined.merge(i, j)
    return sorted(sorted(subset) for subset in joined.subsets())
