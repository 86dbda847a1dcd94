from concurrent.futures import ThreadPoolExecutor

import pytest
from pymatgen.core import Composition
from pymatgen.symmetry.groups import SpaceGroup

from himatgen.crystals.build.symmetric_search import random_symmetric
from himatgen.crystals.geometry import coordination_numbers, geometry_problem, shortest_distances
from himatgen.crystals.symmetry import operations, primitive, space_group
from himatgen.errors import StructureError


@pytest.mark.parametrize("number", [1, 2, 12, 14, 38, 62, 70, 88, 139, 148, 166, 194, 198, 227])
def test_atoms_and_symmetry_are_as_asked(number):
    counts = {"Mg": 4, "Cu": 8}
    structure = random_symmetric(counts, number, seed=0)
    assert primitive(structure).composition == Composition(counts)
    assert geometry_problem(structure) is None
    assert 11 < structure.volume / len(structure) < 30
    group = SpaceGroup.from_int_number(number)
    order = len({op.rotation_matrix.astype(int).tobytes() for op in group.symmetry_ops})
    assert len(operations(structure, symprec=1e-4)[0]) % order == 0


def test_rutile_is_found_from_its_group():
    rutile = random_symmetric({"Ti": 2, "O": 4}, 136, seed=0)
    assert space_group(rutile)[1] == 136
    assert coordination_numbers(rutile) == [3, 3, 3, 3, 6, 6]


def test_like_charges_keep_apart():
    distances = shortest_distances(random_symmetric({"Li": 4, "Ti": 2, "O": 6}, 2, seed=1))
    assert min(distances["O-O"], distances["Ti-Ti"], distances["Li-Ti"]) > 2.2
    assert 1.6 < distances["O-Ti"] < 2.1


def test_only_the_seed_changes_the_result():
    def build(seed):
        return random_symmetric({"Al": 3, "Li": 2}, 2, seed).cart_coords.tolist()

    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(build, [5, 5, 6])
    assert first == again != other
    assert first == random_symmetric({"Li": 2, "Al": 3}, 2, 5).cart_coords.tolist()


@pytest.mark.parametrize(
    ("counts", "number", "message"),
    [
        ({"Al": 3}, 19, "cannot hold those counts.*sets of 4"),
        ({"Al": 1, "Li": 1, "V": 1}, 221, "cannot hold those counts"),
        ({"Al": 2}, 221, "smaller cell"),
        ({"Al": 30, "Li": 30}, 1, "from 1 to 40"),
        ({}, 1, "from 1 to 40"),
        ({"Zz": 1}, 1, "not an element"),
    ],
)
def test_impossible_requests(counts, number, message):
    with pytest.raises(StructureError, match=message):
        random_symmetric(counts, number, seed=0)
