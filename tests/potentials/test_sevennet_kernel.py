"""Our evaluation of SevenNet against its makers' calculator."""

import numpy as np
import pytest
import torch
from kernel_cases import DISTINCT, every_element, perturbed, symmetric

from himatgen.potentials.families.sevennet import calculator
from himatgen.potentials.spec import resolve_potential
from himatgen.potentials.worker.geometry import Geometry, Point
from himatgen.potentials.worker.interface import CalculatorModel
from himatgen.potentials.worker.kernels.sevennet import SevenNet
from himatgen.potentials.worker.relax import usable_orbits

pytestmark = pytest.mark.filterwarnings("ignore")

EPSILON = np.finfo(np.float32).eps


@pytest.fixture(scope="module", params=["sevennet-l3i5", "sevennet-0"])
def models(request, tmp_path_factory):
    torch.set_num_threads(1)
    checkpoint = resolve_potential(request.param, {}, tmp_path_factory.mktemp("cache")).checkpoint
    ours, exact = (SevenNet(checkpoint, dtype) for dtype in (torch.float32, torch.float64))
    return ours, CalculatorModel(*calculator(checkpoint, None, "cpu")), exact


def rounding(exact, geometry, truth):
    """How far from `truth` float32 may lie, whatever the order of its sums.

    It cannot hold a position better than to epsilon times the size of the cell; float64 says how
    much such a move matters. There are four roundings of that kind: the position, the bond, its
    length and the radial function's argument. A sum of n terms then errs by about the root of n
    times epsilon, and n is below a thousand.
    """
    rng = np.random.default_rng(0)
    shape = geometry.frac_coords.shape
    moved = geometry.frac_coords + EPSILON * rng.choice([-1, 1], shape)
    nearby = exact(Geometry(geometry.lattice * (1 + EPSILON), geometry.numbers, moved))
    # The terms are of the order of an eV, or an eV/angstrom, even where they cancel. In the stress
    # each is multiplied by a bond of up to 5 angstrom.
    terms = Point(len(moved), 1.0, 5 * len(moved) / geometry.volume)
    return [
        4 * np.abs(other - value).max() + 1000**0.5 * EPSILON * max(np.abs(value).max(), term)
        for value, other, term in zip(truth, nearby, terms, strict=True)
    ]


def assert_within_rounding(models, geometry, orbits=None):
    ours, stock, exact = models
    truth = exact(geometry)
    bounds = rounding(exact, geometry, truth)
    assert bounds[1] < 1e-3 * max(1, np.abs(truth.forces).max())
    for point in (ours(geometry, orbits), stock(geometry)):
        for found, value, bound in zip(point, truth, bounds, strict=True):
            np.testing.assert_allclose(found, value, rtol=0, atol=bound)


@pytest.mark.parametrize("name", ["quartz", "sparse"])
def test_it_is_the_same_function(models, name):
    assert_within_rounding(models, Geometry.from_message(perturbed(name)))


@pytest.mark.parametrize("bond", [0.51, 1.01, 1.51, 2.01, 2.51])
def test_it_is_the_same_at_the_shortest_bond_of_each_rung(models, bond):
    lattice = np.diag([5.3, 4.4, 4.9])
    positions = np.array([[0, 0, 0], [bond, 0, 0], [1.2, 2.2, 2.3]])
    numbers = np.array([1, 1 if bond < 1 else 8, 26])
    assert_within_rounding(models, Geometry(lattice, numbers, positions / lattice.diagonal()))


def test_every_element_is_the_same(models):
    ours, stock, _ = models
    assert ours.elements == stock.elements
    assert_within_rounding(models, Geometry.from_message(every_element(ours.elements)))


@pytest.mark.parametrize("name", DISTINCT)
def test_the_distinct_atoms_give_the_forces_on_all(models, name):
    cell = symmetric(name)
    orbits = usable_orbits(models[0], Geometry.from_message(cell), cell)
    assert len(orbits.distinct) == DISTINCT[name]
    assert_within_rounding(models, orbits.geometry, orbits)
