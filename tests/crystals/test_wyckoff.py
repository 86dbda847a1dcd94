import numpy as np
import pytest
from pymatgen.core import Lattice

from himatgen.crystals.build.wyckoff import WyckoffSite, from_wyckoff
from himatgen.errors import StructureError

RIGHT = (90, 90, 90)
HEXAGONAL = (90, 90, 120)


def site(element, x, y, z, wyckoff=None):
    return WyckoffSite(element=element, x=x, y=y, z=z, wyckoff=wyckoff)


def cell_for(number):
    if number <= 2:
        return (9, 10, 11), (80, 95, 103)
    if number <= 74:
        return (9, 10, 11), (90, 103, 90) if number <= 15 else RIGHT
    if number <= 194:
        return (12, 12, 15), RIGHT if number <= 142 else HEXAGONAL
    return (20, 20, 20), RIGHT


@pytest.mark.parametrize("number", [1, 2, 14, 15, 48, 70, 88, 141, 148, 166, 194, 205, 227])
def test_general_positions_give_the_group(number):
    points = np.random.default_rng(0).random((3, 3))
    sites = [site(element, *point) for element, point in zip("CNO", points, strict=True)]
    structure = from_wyckoff(number, *cell_for(number), sites)
    assert structure.get_space_group_info(1e-4)[1] == number
    assert structure.lattice.parameters == pytest.approx(sum(cell_for(number), ()))


@pytest.mark.parametrize("number", [48, 59, 70, 88, 129, 141, 201, 224, 227, 228])
def test_the_origin_is_an_inversion_centre(number):
    structure = from_wyckoff(number, *cell_for(number), [site("C", 0.11, 0.18, 0.37)])
    distances = Lattice.cubic(1).get_all_distances([[-0.11, -0.18, -0.37]], structure.frac_coords)
    assert distances.min() < 1e-9


@pytest.mark.parametrize("x, y", [(0.333, 0.667), (0.333, 0.666), (0.33, 0.67), (-0.667, -0.333)])
def test_rounded_thirds_are_exact(x, y):
    structure = from_wyckoff(194, (3.2, 3.2, 5.2), HEXAGONAL, [site("mg", x, y, 0.25, "2c")])
    assert structure.formula == "Mg2"
    assert structure.frac_coords[0] == pytest.approx([1 / 3, 2 / 3, 0.25], abs=1e-12)


def test_a_third_is_exact_in_a_free_coordinate_too():
    structure = from_wyckoff(1, (4, 5, 6), RIGHT, [site("Al", 0.333, 0.3, 0.5003)])
    assert structure.frac_coords[0].tolist() == [1 / 3, 0.3, 0.5003]


@pytest.mark.parametrize(
    "number, lengths, angles, sites, cause",
    [
        (227, (5.4,) * 3, RIGHT, [site("Si", 0, 0, 0, "8a")], "multiplicity 16.*origin choice 2"),
        (225, (4, 4, 4.1), RIGHT, [site("Al", 0, 0, 0)], "a = b = c"),
        (166, (4, 4, 4), (70, 70, 70), [site("Al", 0, 0, 0)], "gamma = 120"),
        (14, (4, 5, 6), (90, 90, 100), [site("Al", 0, 0, 0)], "alpha = gamma = 90"),
        (225, (4,) * 3, RIGHT, [site("Al", 0, 0, 0), site("V", 0, 0.5, 0.5)], "earlier Al site"),
        (231, (4,) * 3, RIGHT, [site("Al", 0, 0, 0)], "1 to 230"),
        (0, (4,) * 3, RIGHT, [site("Al", 0, 0, 0)], "1 to 230"),
        (1, (4, 4, -4), RIGHT, [site("Al", 0, 0, 0)], "cell lengths"),
        (1, (4, 4, float("nan")), RIGHT, [site("Al", 0, 0, 0)], "cell lengths"),
        (1, (4,), RIGHT, [site("Al", 0, 0, 0)], "three lengths"),
        (1, (4,) * 3, (30, 30, 90), [site("Al", 0, 0, 0)], "No cell has"),
        (1, (4,) * 3, (1.57,) * 3, [site("Al", 0, 0, 0)], "degrees"),
        (1, (4,) * 3, RIGHT, [site("Xx", 0, 0, 0)], "not an element"),
        (1, (4,) * 3, RIGHT, [site("Al", 0, 0, 0, "a")], "as in 4a"),
        (1, (4,) * 3, RIGHT, [], "at least one site"),
        (225, (90,) * 3, RIGHT, [site("C", 0.01, 0.03, n / 99) for n in range(5, 20)], "2000"),
    ],
)
def test_refusals_name_the_cause(number, lengths, angles, sites, cause):
    with pytest.raises(StructureError, match=cause):
        from_wyckoff(number, lengths, angles, sites)
