import itertools

import pytest
from pymatgen.core import Lattice, Structure

from himatgen.crystals.build.edit import supercell
from himatgen.crystals.build.orderings import orderings
from himatgen.crystals.compare.match import same_structure
from himatgen.crystals.symmetry import primitive, space_group
from himatgen.errors import StructureError

FCC = Structure([[0, 2, 2], [2, 0, 2], [2, 2, 0]], ["Al"], [[0, 0, 0]])
BCC = Structure([[-1.6, 1.6, 1.6], [1.6, -1.6, 1.6], [1.6, 1.6, -1.6]], ["Al"], [[0, 0, 0]])
HCP = Structure(Lattice.hexagonal(3, 4.9), ["Al"] * 2, [[1 / 3, 2 / 3, 0.25], [2 / 3, 1 / 3, 0.75]])
CUBE = supercell(FCC, [[-1, 1, 1], [1, -1, 1], [1, 1, -1]])


def symbols(structures):
    return [space_group(structure)[0] for structure in structures]


@pytest.mark.parametrize(
    ("parent", "known"),
    [
        (FCC, {2: 2, 3: 6, 4: 19, 5: 28, 6: 80, 8: 390}),
        (BCC, {2: 2, 3: 6, 4: 19}),
        (HCP, {1: 1, 2: 10, 3: 50}),
    ],
)
def test_counts_of_binary_derivative_structures(parent, known):
    for cells, expected in known.items():
        counts = range(1, cells * len(parent))
        assert sum(len(orderings(parent, "Al", "Li", n, cells, 1000)) for n in counts) == expected


@pytest.mark.parametrize(
    ("parent", "count", "cells", "first"),
    [
        (FCC, 1, 2, {"P4/mmm", "R-3m"}),  # L1_0, L1_1
        (FCC, 1, 4, {"Pm-3m", "I4/mmm"}),  # L1_2, D0_22
        (BCC, 1, 2, {"Pm-3m"}),  # B2
        (BCC, 2, 4, {"Fd-3m"}),  # B32
        (BCC, 1, 4, {"Fm-3m"}),  # D0_3
        (HCP, 2, 4, {"P6_3/mmc"}),  # D0_19
    ],
)
def test_the_common_superlattices_come_first(parent, count, cells, first):
    assert set(symbols(orderings(parent, "Al", "Li", count, cells, len(first)))) == first


def test_a_cell_that_is_not_primitive_gives_no_repeats():
    assert symbols(orderings(CUBE, "Al", "Li", 2, 1, 10)) == ["P4/mmm"]
    found = [primitive(s) for s in orderings(CUBE, "Al", "Li", 2, 2, 100)]
    assert "I4/mmm" in symbols(found)
    assert "Pm-3m" not in symbols(found)
    assert not any(same_structure(a, b) for a, b in itertools.combinations(found, 2))


def test_vacancies_leave_other_elements_alone():
    salt = Structure(FCC.lattice, ["Nb", "O"], [[0, 0, 0], [0.5, 0.5, 0.5]])
    found = orderings(salt, "O", None, 1, 4, 100)
    assert [s.formula for s in found] == ["Nb4 O3"] * 7
    assert [s.volume for s in found] == pytest.approx([4 * salt.volume] * 7)


def test_replacing_every_site_gives_one_structure():
    assert [s.formula for s in orderings(FCC, "Al", "Li", 4, 4, 10)] == ["Li4"]


def test_a_sampled_search_is_stable_and_finds_symmetry():
    few, more = (orderings(CUBE, "Al", "Li", 8, 8, limit) for limit in (3, 12))
    assert few == more[:3]
    assert len(more) == 12
    assert all(space_group(s)[1] >= 16 for s in few)  # a random pattern would be triclinic


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("V", "Li", 1, 2, 5), "has no V"),
        (("Al", "Al", 1, 2, 5), "changes nothing"),
        (("Al", "Li", 3, 2, 5), "`count` must be from 1 to 2"),
        (("Al", "Li", 1, 10**6, 5), "`cells`"),
        (("Al", None, 2, 2, 5), "every atom"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(StructureError, match=message):
        orderings(FCC, *arguments)
