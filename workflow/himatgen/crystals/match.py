"""Whether two crystals are the same, and groups of those that are."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from pymatgen.core import Composition, Structure
from pymatgen.core.structure_matcher import OrderDisorderElementComparator, StructureMatcher
from scipy.cluster.hierarchy import DisjointSet

from himatgen.crystals.geometry import compact, require_cell
from himatgen.crystals.symmetry import TIGHT_ANGSTROM, primitive

TOLERANCES = {"ltol": 0.2, "stol": 0.3, "angle_tol": 5}
# How far an ordering may lie from a disordered reference: in each element's atomic fraction,
# and in the share of sites that are filled.
COMPOSITION_TOLERANCE = 0.05
FILLING_TOLERANCE = 0.1

_SAME = StructureMatcher(**TOLERANCES)
_ORDERING = StructureMatcher(
    **TOLERANCES,
    attempt_supercell=True,
    allow_subset=True,
    supercell_size="num_atoms",
    comparator=OrderDisorderElementComparator(),
)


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
    def _cells(self) -> dict[int, Structure]:
        """Primitive cells by number of sites, at several tolerances.

        Near a tolerance, one of two almost equal structures reduces and the other does not.
        They would never match in a single cell each.
        """
        tight = primitive(self._structure, TIGHT_ANGSTROM)
        loose = [primitive(tight, 0.25), compact(tight.get_primitive_structure(tolerance=0.25))]
        return {len(cell): cell for cell in (*loose, tight)}

    def matches(self, other: Matchable) -> bool:
        if self.is_ordered != other.is_ordered:
            return self._orders(other) if self.is_ordered else other._orders(self)
        if self.formula != other.formula:
            return False
        return any(
            _SAME.fit(a, b, skip_structure_reduction=True)
            for size in sorted(self._cells.keys() & other._cells.keys())
            for a, b in itertools.permutations((self._cells[size], other._cells[size]))
        )

    def _orders(self, disordered: Matchable) -> bool:
        if not self._fractions.keys() <= disordered._fractions.keys() or any(
            abs(fraction - self._fractions.get(symbol, 0.0)) > COMPOSITION_TOLERANCE + 1e-9
            for symbol, fraction in disordered._fractions.items()
        ):
            return False
        return any(
            _can_fill(cell, parent) and _ORDERING.fit(parent, cell, skip_structure_reduction=True)
            for cell in self._cells.values()
            for parent in disordered._cells.values()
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
