import numpy as np
import pytest
from pymatgen.core import Structure

from himatgen.crystals.bonding import bound_dimensions
from known_types import LIBRARY


def box(edges, species=("C",), positions=((0, 0, 0),)):
    return Structure(np.diag(edges), species, positions, coords_are_cartesian=True)


@pytest.mark.parametrize("setting", [1, [[1, 0, 0], [3, 2, 0], [2, -2, 2]]])
@pytest.mark.parametrize(
    ("structure", "dimensions"),
    [
        (box([1.5, 1.5, 3.8]), 3),  # layers in contact
        (box([1.5, 1.5, 4.7]), 2),  # within the reach, and not in contact
        (box([2.7, 2.7, 4.5], ["Al"]), 2),  # metals have no van der Waals gap
        (box([1.5, 7, 7]), 1),
        (box([4.9] * 3, ["Cs"]), 0),  # in contact, where the potential has no force left
        (box([7, 7, 7], ["N", "N"], [[0, 0, 0], [1.1, 0, 0]]), 0),
        (box([2.5, 2.5, 14], ["Cu", "Cu"], [[0, 0, 0], [0, 0, 7]]), 2),
    ],
)
def test_dimensions_in_any_cell(structure, setting, dimensions):
    assert bound_dimensions(structure * setting, 5.0) == dimensions


def test_one_loose_atom_in_a_framework_counts():
    rods = [np.eye(3)[axis] * step for axis in range(3) for step in (2.5, 5, 7.5)]
    frame = box([10] * 3, ["Cu"] * 10, [[0, 0, 0], *rods])
    assert bound_dimensions(frame, 5.0) == 3
    assert bound_dimensions(frame.append("Cs", [0.5] * 3), 5.0) == 0


def test_a_longer_reach_binds_caesium():
    caesium = box([6.1] * 3, ["Cs", "Cs"], [[0] * 3, [3.05] * 3])
    assert [bound_dimensions(caesium, reach) for reach in (5.0, 6.0)] == [0, 3]


def test_every_prototype_is_a_solid():
    assert [name for name, s in LIBRARY.items() if bound_dimensions(s, 5.0) < 3] == []
