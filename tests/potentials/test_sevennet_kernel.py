"""Our evaluation of SevenNet-l3i5 against its makers' calculator."""

import numpy as np
import pytest
from pymatgen.core import Lattice, Structure

from himatgen.crystals.cell import Cell
from himatgen.potentials.spec import resolve_potential
from himatgen.potentials.symmetry import primitive_with_symmetry
from himatgen.potentials.worker.geometry import Geometry
from himatgen.potentials.worker.orbits import Orbits

pytestmark = pytest.mark.filterwarnings("ignore")

CRYSTALS = {
    "quartz": (152, Lattice.hexagonal(5.0, 5.5), "Si O", [[0.47, 0, 1 / 3], [0.41, 0.27, 0.21]]),
    "pyrite": (205, Lattice.cubic(5.3), "Fe S", [[0, 0, 0], [0.39] * 3]),
    "spinel": (227, Lattice.cubic(8.3), "Mg Al O", [[0, 0, 0], [0.625] * 3, [0.38] * 3]),
    "sparse": (99, Lattice.tetragonal(9, 7), "Cs Br H", [[0, 0, 0], [0, 0, 0.4], [0.5] * 3]),
}


@pytest.fixture(scope="module", params=["l3i5", "0"])
def models(request, tmp_path_factory):
    import torch
    from sevenn.calculator import SevenNetCalculator

    from himatgen.potentials.worker.interface import CalculatorModel
    from himatgen.potentials.worker.kernels.sevennet import SevenNet

    torch.set_num_threads(1)
    stock = SevenNetCalculator(f"7net-{request.param}", device="cpu")
    potential = resolve_potential(f"sevennet-{request.param}", {}, tmp_path_factory.mktemp("c"))
    return SevenNet(potential.checkpoint), CalculatorModel(stock, list(stock.type_map))


def crystal(name):
    group, lattice, species, sites = CRYSTALS[name]
    return Structure.from_spacegroup(group, lattice, species.split(), sites)


def assert_same(ours, stock):
    assert ours.energy == pytest.approx(stock.energy, abs=3e-6 * len(stock.forces))
    np.testing.assert_allclose(ours.forces, stock.forces, atol=5e-5, rtol=1e-5)
    np.testing.assert_allclose(ours.stress, stock.stress, atol=3e-6, rtol=1e-5)


@pytest.mark.parametrize("name", CRYSTALS)
def test_it_is_the_same_function(models, name):
    structure = crystal(name).get_primitive_structure().perturb(0.1, seed=0)
    geometry = Geometry.from_message(Cell.from_structure(structure).model_dump())
    assert_same(*(model(geometry) for model in models))


def test_every_element_is_the_same(models):
    ours, stock = models
    assert ours.elements == stock.elements
    sites = np.indices((5, 6, 3)).reshape(3, -1).T[: len(ours.elements)] / [5, 6, 3]
    sites += np.random.default_rng(0).normal(0, 0.01, sites.shape)
    geometry = Geometry(np.diag([17.0, 20.0, 10.0]), np.array(ours.elements), sites)
    assert_same(ours(geometry), stock(geometry))


@pytest.mark.parametrize(
    ("name", "distinct"), [("quartz", 2), ("pyrite", 3), ("spinel", 4), ("sparse", 3)]
)
def test_the_distinct_atoms_give_the_forces_on_all(models, name, distinct):
    ours, stock = models
    nearly = crystal(name).perturb(2e-4, seed=0)
    cell = primitive_with_symmetry(Cell.from_structure(nearly))
    operations = np.array(cell["rotations"]), np.array(cell["translations"])
    orbits = Orbits(Geometry.from_message(cell), *operations)
    assert len(orbits.distinct) <= distinct
    assert_same(ours(orbits.geometry, orbits), stock(orbits.geometry))
