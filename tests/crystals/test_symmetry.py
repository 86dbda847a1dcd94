import warnings

import numpy as np
import pytest
from pymatgen.core import Lattice, Structure

from himatgen.crystals.build.edit import rattle, supercell
from himatgen.crystals.symmetry import operations, primitive, space_group

SALT = Structure.from_spacegroup(225, Lattice.cubic(5.6), ["Na", "Cl"], [[0, 0, 0], [0.5, 0, 0]])
SKEWED = supercell(SALT, [[1, 0, 0], [3, 1, 0], [2, -2, 2]])


def test_space_group_follows_the_tolerance():
    with warnings.catch_warnings(action="error"):
        assert space_group(SKEWED) == ("Fm-3m", 225)
        assert space_group(rattle(SALT, 0.01, 0)) == ("Fm-3m", 225)
        assert space_group(rattle(SALT, 0.01, 0), symprec=1e-4) == ("P1", 1)


def test_coincident_atoms_have_no_symmetry():
    assert space_group(Structure(Lattice.cubic(4), ["Al", "Al"], np.zeros((2, 3)))) == ("P1", 1)


def test_primitive_is_small_and_short():
    cell = primitive(SKEWED)
    assert cell.formula == "Na1 Cl1"
    assert cell.lattice.abc == pytest.approx([5.6 / 2**0.5] * 3)
    assert len(primitive(rattle(SALT, 0.1, 0))) == 8


def test_operations_are_in_the_given_basis():
    rotations, translations = operations(SKEWED)
    assert len(rotations) == 16 * 8
    sodium = SKEWED.frac_coords[:8]
    for rotation, translation in zip(rotations, translations, strict=True):
        moved = sodium @ rotation.T + translation
        assert SKEWED.lattice.get_all_distances(moved, sodium).min(axis=1).max() < 1e-6
