"""Whether two crystals are the same, and groups of those that are."""

from __future__ import annotations

import itertools
import operator
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from ase.geometry import minkowski_reduce
from pymatgen.core import Composition, Element, Structure
from pymatgen.core.structure_matcher import StructureMatcher
from scipy.cluster.hierarchy import DisjointSet

from himatgen.crystals.compare.supercells import TOLERANCES, fits_supercell, lengths_and_angles
from himatgen.crystals.geometry import Ints, compact, require_cell
from himatgen.crystals.symmetry import TIGHT_ANGSTROM, primitive, repeats

# How far an ordering may lie from a disordered reference: in each element's atomic fraction,
# and in the share of sites that are filled.
COMPOSITION_TOLERANCE = 0.05
FILLING_TOLERANCE = 0.1
NEEDLE = 25  # longest over shortest edge; past this, thousands of cell settings fit the tolerances

_MATCHER = StructureMatcher(**TOLERANCES)


class _Reduced:
    """A reduced cell that rules out most others at a small share of pymatgen's cost."""

    def __init__(self, cell: Structure) -> None:
        self.cell = cell
        self._basis = cell.lattice.matrix * (len(cell) / cell.volume) ** (1 / 3)
        (self._lengths,), (self._angles,) = lengths_and_angles(self._basis[None])
        self._needle = bool(self._lengths.max() > NEEDLE * self._lengths.min())
        kinds = np.array(cell.atomic_numbers if cell.is_ordered else [0] * len(cell))
        order = np.lexsort((kinds, np.bincount(kinds)[kinds]))  # the rarest element first
        self._kinds, self._coords = kinds[order], cell.frac_coords[order]
        self._reach = 0.0
        self._edges = sorted(self._lengths.tolist())

    @cached_property
    def _minima(self) -> list[float]:
        """No basis has shorter edges than these."""
        return sorted(np.linalg.norm(minkowski_reduce(self._basis)[0], axis=1).tolist())

    def fits(self, other: _Reduced) -> bool:
        if self._needle or other._needle:
            return fits_supercell(self.cell, other.cell, 1)
        longest = (edge * (1 + TOLERANCES["ltol"] + 1e-6) for edge in other._edges)
        if any(map(operator.gt, self._minima, longest)):
            return False
        return self._may_fit(other) and bool(
            _MATCHER.fit(self.cell, other.cell, skip_structure_reduction=True)
        )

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
        lengths, angles = lengths_and_angles(settings @ self._basis)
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


class Matchable:
    """A structure whose cell is reduced once, when a comparison first needs it. Do not edit it."""

    def __init__(self, structure: Structure) -> None:
        require_cell(structure)
        composition = structure.composition
        if not all(isinstance(kind, Element) for kind in composition):
            composition = composition.element_composition
            species = [site.species.element_composition for site in structure]
            structure = Structure(structure.lattice, species, structure.frac_coords)
        self._structure = structure
        self.is_ordered: bool = self._structure.is_ordered
        if not self.is_ordered:  # pymatgen reduces only whole amounts
            composition = Composition(composition.get_integer_formula_and_factor()[0])
        self.formula: str = composition.reduced_formula
        self._fractions = {str(kind): n / composition.num_atoms for kind, n in composition.items()}

    @cached_property
    def _whole(self) -> _Reduced:
        return _Reduced(compact(self._structure))

    @cached_property
    def _cells(self) -> dict[int, _Reduced]:
        """Primitive cells by number of sites, at several tolerances.

        Near a tolerance, one of two almost equal structures reduces and the other does not.
        They would never match in a single cell each.
        """
        if repeats(self._structure) == 1:
            return {len(self._structure): self._whole}
        tight = primitive(self._structure, TIGHT_ANGSTROM)
        if repeats(tight) == 1:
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
            _fills(cell, parent)
            for cell in (reduced.cell for reduced in self._cells.values())
            for parent in (reduced.cell for reduced in disordered._cells.values())
        )


def _fills(cell: Structure, parent: Structure) -> bool:
    """Whether one is about a whole multiple of the other, with a site in place for every atom."""
    ratio = len(cell) / parent.composition.num_atoms
    parents = round(ratio) if ratio >= 2 / 3 else 1 / round(1 / ratio)
    if len(cell) > parents * len(parent) + 1e-9 or abs(ratio / parents - 1) > FILLING_TOLERANCE:
        return False
    if parents < 1:
        return fits_supercell(cell, parent, round(1 / parents))
    return fits_supercell(parent, cell, round(parents))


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
