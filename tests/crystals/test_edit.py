import numpy as np
import pytest
from pymatgen.core import Lattice, Structure

from himatgen.crystals.build import edit
from himatgen.crystals.compare.match import same_structure
from himatgen.crystals.geometry import coordination_numbers
from himatgen.errors import StructureError

SITES = [[0, 0, 0], [0.5, 0.5, 0.5], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]]
PEROVSKITE = Structure(Lattice.cubic(4), ["Ba", "Ti", "O", "O", "O"], SITES)


def symbols(structure):
    return " ".join(site.specie.symbol for site in structure)


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (edit.substitute, [{"Ba": "Ti", "Ti": "Ba"}], "Ti Ba O O O"),
        (edit.replace_sites, [[2, 4], "F"], "Ba Ti F O F"),
        (edit.swap_sites, [0, 3], "O Ti O Ba O"),
        (edit.add_site, ["He", [1.5, 0, 0]], "Ba Ti O O O He"),
        (edit.remove_sites, [[4, 3]], "Ba Ti O"),
    ],
)
def test_edits_keep_cell_order_and_input(function, arguments, expected):
    edited = function(PEROVSKITE, *arguments)
    assert symbols(edited) == expected
    assert edited.lattice == PEROVSKITE.lattice
    assert edited.frac_coords[:3].tolist() == SITES[:3]
    assert symbols(PEROVSKITE) == "Ba Ti O O O"


def test_three_fluorine_arrangements_in_one_cell():
    doubled = edit.replace_sites(edit.supercell(PEROVSKITE, [1, 1, 2]), [2], "Sc")
    bridging = edit.replace_sites(doubled, [4], "F")
    arrangements = [bridging, edit.swap_sites(bridging, 4, 6), edit.swap_sites(bridging, 4, 7)]
    bound = [
        sorted(n.specie.symbol for n in s.get_neighbors(s[s.atomic_numbers.index(9)], 2.1))
        for s in arrangements
    ]
    assert bound == [["Sc", "Ti"], ["Sc", "Sc"], ["Ti", "Ti"]]


@pytest.mark.parametrize(
    "scaling", [[2, 1, 3], [[1, 1, 0], [1, -1, 0], [0, 0, 2]], [[1, 0, 0], [4, 2, 0], [3, 3, 1]]]
)
def test_a_supercell_is_the_same_crystal(scaling):
    larger = edit.supercell(PEROVSKITE, scaling)
    assert larger.lattice.matrix == pytest.approx((PEROVSKITE * scaling).lattice.matrix)
    assert larger.density == pytest.approx(PEROVSKITE.density)
    assert same_structure(larger, PEROVSKITE)


def test_strain_and_rattle():
    strained = edit.strain(PEROVSKITE, [0.1, 0, 0, 0.2, 0, 0])
    expected = np.array([[4.4, 0, 0], [0, 4, 0.4], [0, 0.4, 4]])
    assert strained.lattice.matrix == pytest.approx(expected)
    rattled = edit.rattle(PEROVSKITE, 0.1, seed=3)
    steps = np.linalg.norm(rattled.cart_coords - PEROVSKITE.cart_coords, axis=1)
    assert steps == pytest.approx([0.1] * 5)
    assert rattled == edit.rattle(PEROVSKITE, 0.1, seed=3) != edit.rattle(PEROVSKITE, 0.1, seed=4)


@pytest.mark.parametrize("scaling", [[1, 1, 1], [[2, 0, 0], [3, 2, 0], [1, 1, 2]]])
def test_close_packing_has_an_octahedral_then_a_tetrahedral_void(scaling):
    fcc = Structure([[0, 2, 2], [2, 0, 2], [2, 2, 0]], ["Al"], [[0, 0, 0]])
    host = edit.supercell(fcc, scaling)
    filled = [edit.add_site(host, "Li", void) for void in edit.voids(host, 5)]
    assert [coordination_numbers(structure)[-1] for structure in filled] == [6, 4]


def test_the_largest_void_is_the_missing_atom():
    assert edit.voids(edit.remove_sites(PEROVSKITE, [0]), 1) == [(0, 0, 0)]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (edit.substitute, [{"Sr": "Ca"}], "holds Ba, O, Ti"),
        (edit.substitute, [{"Ba": "Ca2+"}], "not an element symbol"),
        (edit.substitute, [{"Ba": "Cf"}], "H to Pu"),
        (edit.replace_sites, [[-1], "F"], "from 0 to 4"),
        (edit.swap_sites, [1, 1], "repeated"),
        (edit.swap_sites, [2, 3], "changes nothing"),
        (edit.remove_sites, [range(5)], "every atom"),
        (edit.supercell, [[100, 100, 100]], "at most 40 cells"),
        (edit.supercell, [[10**400, 1, 1]], "from 1 to 200"),
        (edit.supercell, [[1, -1, 1]], "from 1 to 200"),
        (edit.strain, [[2, 0, 0, 0, 0, 0]], "per cent"),
    ],
)
def test_a_bad_call_says_what_to_do(function, arguments, message):
    with pytest.raises(StructureError, match=message):
        function(PEROVSKITE, *arguments)
