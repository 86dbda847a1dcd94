import pytest
from pymatgen.core import Lattice, Structure

from himatgen.config import RelaxationConfig
from himatgen.config.potential import MaceCheckpoint
from himatgen.crystals.cell import Cell
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import resolve_potential


@pytest.fixture(scope="session")
def tiny_potential(two_head_checkpoint, mace_interpreter, tmp_path_factory):
    choice = MaceCheckpoint(path=str(two_head_checkpoint), head="first", corrections="none")
    return resolve_potential(choice, {"mace": mace_interpreter}, tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def sevennet_potential(tmp_path_factory):
    return resolve_potential("sevennet-l3i5", {}, tmp_path_factory.mktemp("cache"))


@pytest.fixture
def make_relaxer(sevennet_potential, tmp_path):
    def make(potential=sevennet_potential, settings=None, cache="cache", workers=1, **options):
        settings = settings or RelaxationConfig()
        return Relaxer(potential, settings, cache=tmp_path / cache, workers=workers, **options)

    return make


@pytest.fixture(scope="session")
def rattled():
    """Four atoms with no symmetry; each seed gives another."""

    def make(seed=0):
        lattice = Lattice([[0.1, 3.1, 3.0], [3.2, 0.0, 3.1], [3.0, 3.2, 0.2]])
        sites = [[0.0] * 3, [0.5] * 3, [0.25] * 3, [0.75] * 3]
        structure = Structure(lattice, ["Al", "V", "Li", "Al"], sites)
        return Cell.from_structure(structure.perturb(0.15, min_distance=0.1, seed=seed))

    return make
