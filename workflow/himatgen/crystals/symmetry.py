"""Space groups, symmetry operations and primitive cells, through spglib."""

from __future__ import annotations

import math
import os
from collections import Counter

import numpy as np
import spglib
from pymatgen.core import Structure

from himatgen.crystals.geometry import (
    MAX_CANDIDATE_SITES,
    MAX_EDGE_ANGSTROM,
    Floats,
    Ints,
    cell_problem,
    compact,
    compact_arrays,
    compact_basis,
    require_cell,
    skew,
)
from himatgen.errors import StructureError

# spglib's own switches: raise rather than warn at every call, and keep its C code off stderr.
spglib.error.OLD_ERROR_HANDLING = False
os.environ.setdefault("SPGLIB_WARNING", "OFF")

TIGHT_ANGSTROM = 0.01
MAX_SKEW = 50  # The rhombohedral cells in which layered crystals are listed stay below it.


def _spglib_cell(structure: Structure) -> tuple[Floats, Floats, list[int]]:
    """In the compact basis. Each kind of site is numbered by its first site."""
    labels = [frozenset(site.species.items()) for site in structure]
    return *compact_arrays(structure), [labels.index(x) for x in labels]


def _tolerances(symprec: float) -> list[float]:
    """spglib fails where atoms are closer than the tolerance, so tighter ones follow."""
    if not 0 < symprec <= 1:
        raise StructureError(f"symprec must lie above 0 and at most 1 angstrom, not {symprec}.")
    return [symprec, symprec / 10, symprec / 1000]


def space_group(structure: Structure, symprec: float = 0.1) -> tuple[str, int]:
    """The Hermann-Mauguin symbol and the number."""
    require_cell(structure)
    cell = _spglib_cell(structure)
    for tolerance in _tolerances(symprec):
        try:
            found = spglib.get_symmetry_dataset(cell, symprec=tolerance)
        except spglib.SpglibError:
            continue
        return str(found.international), int(found.number)
    return "P1", 1


def operations(structure: Structure, symprec: float = 0.1) -> tuple[Ints, Floats]:
    """Rotations and translations, x -> R x + t, in the structure's fractional coordinates."""
    require_cell(structure)
    cell = _spglib_cell(structure)
    change = compact_basis(structure.lattice).T
    for tolerance in _tolerances(symprec):
        try:
            found = spglib.get_symmetry(cell, symprec=tolerance)
        except spglib.SpglibError:
            continue
        rotations = np.rint(change @ found["rotations"] @ np.linalg.inv(change))
        return rotations.astype(np.int64), found["translations"] @ change.T
    return np.eye(3, dtype=np.int64)[None], np.zeros((1, 3))


def primitive(
    structure: Structure, symprec: float = TIGHT_ANGSTROM, idealize: bool = False
) -> Structure:
    """The smallest repeating cell, reduced. Only `idealize` makes its symmetry exact."""
    if problem := cell_problem(structure, max_edge=MAX_CANDIDATE_SITES * MAX_EDGE_ANGSTROM):
        raise StructureError(problem)
    try:
        lattice, coords, kinds = spglib.standardize_cell(
            _spglib_cell(structure), to_primitive=True, no_idealize=not idealize, symprec=symprec
        )
    except spglib.SpglibError:
        return compact(structure)
    if len(kinds) == len(structure) and not idealize:
        return compact(structure)
    return compact(Structure(lattice, [structure[kind].species for kind in kinds], coords))


def repeats(structure: Structure) -> int:
    """The most primitive cells that a structure of this composition can hold."""
    return math.gcd(*Counter(site.species_string for site in structure).values())


def manageable(structure: Structure) -> Structure:
    """The same crystal in a smaller or squarer cell, if only its cell stands in its way."""
    try:
        large = len(structure) > MAX_CANDIDATE_SITES or cell_problem(structure)
        if large and len(structure) <= MAX_CANDIDATE_SITES * repeats(structure):
            return primitive(structure)
    except StructureError:
        return structure  # The check of its geometry names the fault.
    return compact(structure) if not large and skew(structure.lattice) > MAX_SKEW else structure
