"""What every family of potential must do, in its real worker."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ase import Atoms
from ase.calculators.singlepoint import SinglePointCalculator
from ase.filters import FrechetCellFilter
from ase.units import GPa
from pymatgen.core import Lattice, Structure
from scipy.spatial.transform import Rotation

from himatgen.config import RelaxationConfig
from himatgen.config.potential import MaceCheckpoint
from himatgen.crystals.cell import Cell
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import resolve_potential
from himatgen.potentials.symmetry import primitive_with_symmetry


@pytest.fixture(scope="module", params=["sevennet-l3i5", "chgnet", "mace", "torchsim"])
def relaxer(request, tmp_path_factory):
    cache, python = tmp_path_factory.mktemp("cache"), None
    if request.param in ("mace", "torchsim"):
        python = request.getfixturevalue(f"{request.param}_interpreter")
        path = str(request.getfixturevalue("two_head_checkpoint"))
        choice = MaceCheckpoint(path=path, head="first", corrections="none")
        potential = resolve_potential(choice, {"mace": python}, cache)
    else:
        potential = resolve_potential(request.param, {}, cache)
    options = {"cache": cache, "python": python, "batched": request.param == "torchsim"}
    with Relaxer(potential, RelaxationConfig(), workers=1, **options) as relaxer:
        yield relaxer


def atoms_of(cell):
    return Atoms(cell.numbers, cell=cell.lattice, scaled_positions=cell.frac_coords, pbc=True)


def point(relaxer, atoms):
    cell = {
        "lattice": atoms.cell.tolist(),
        "numbers": atoms.numbers.tolist(),
        "frac_coords": atoms.get_scaled_positions(wrap=False).tolist(),
    }
    reply = relaxer.pool.ask({"kind": "evaluation", "cell": cell})
    energy = reply["result"]["energy_ev_per_atom"] * len(atoms)
    return energy, np.array(reply["forces"]), np.array(reply["stress"])


def test_forces_are_the_gradient_of_the_energy(relaxer, rattled):
    atoms = atoms_of(rattled())
    forces = point(relaxer, atoms)[1]
    slopes = np.zeros_like(forces)
    for index in np.ndindex(forces.shape):
        for sign in (1, -1):
            moved = atoms.copy()
            moved.positions[index] += sign * 0.004
            slopes[index] += sign * point(relaxer, moved)[0] / 0.008
    assert np.abs(forces).max() > 0.1
    np.testing.assert_allclose(forces, -slopes, atol=3e-3)


def test_stress_is_the_strain_derivative_of_the_energy(relaxer, rattled):
    atoms = atoms_of(rattled())
    stress = point(relaxer, atoms)[2]
    slopes = np.zeros((3, 3))
    for index in np.ndindex(3, 3):
        for sign in (1, -1):
            strained, deformation = atoms.copy(), np.eye(3)
            deformation[index] += sign * 0.001
            strained.set_cell(atoms.cell @ deformation, scale_atoms=True)
            slopes[index] += sign * point(relaxer, strained)[0] / 0.002 / atoms.get_volume()
    assert np.abs(stress).max() > 5e-3
    np.testing.assert_allclose(stress, slopes, atol=2e-4)
    pressure = relaxer.evaluate(rattled()).pressure_gpa
    assert pressure == pytest.approx(-np.trace(slopes) / 3 / GPa, abs=0.03)


def test_the_description_of_a_crystal_does_not_matter(relaxer, rattled):
    atoms = atoms_of(rattled())
    energy, forces, stress = point(relaxer, atoms)
    turn, order = Rotation.random(random_state=1).as_matrix(), [2, 0, 3, 1]
    other = atoms[order]
    other.set_cell(other.cell @ turn, scale_atoms=True)
    other.set_cell([[1, 7, 0], [0, 1, 0], [-3, 2, 1]] @ other.cell[:])
    other.translate([0.3, -11.0, 4.2])
    other_energy, other_forces, other_stress = point(relaxer, other)
    assert other_energy == pytest.approx(energy, abs=1e-4)
    np.testing.assert_allclose(other_forces, forces[order] @ turn, atol=1e-4)
    np.testing.assert_allclose(other_stress, turn.T @ stress @ turn, atol=1e-5)


def test_energy_is_extensive(relaxer, rattled):
    atoms = atoms_of(rattled())
    energy, forces, stress = point(relaxer, atoms)
    big_energy, big_forces, big_stress = point(relaxer, atoms * (3, 1, 2))
    assert big_energy / 6 == pytest.approx(energy, abs=1e-4)
    np.testing.assert_allclose(big_forces, np.tile(forces, (6, 1)), atol=1e-4)
    np.testing.assert_allclose(big_stress, stress, atol=1e-5)


@pytest.mark.parametrize("symmetric", [False, True])
def test_a_converged_crystal_passes_the_test_of_ase(relaxer, rattled, symmetric):
    sites = [[1 / 3, 2 / 3, 0.07], [0, 0, 0], [0.83, 0.66, 0.25]]
    laves = Structure.from_spacegroup(194, Lattice.hexagonal(5.5, 8.2), ["Li", "V", "Al"], sites)
    cell = Cell.from_structure(laves) if symmetric else rattled()
    result = relaxer.relax(cell)
    assert (result.status, result.reason) == ("converged", "")
    assert 1 < result.force_calls < 80
    assert result.energy_ev_per_atom < relaxer.evaluate(cell).energy_ev_per_atom - 0.005
    assert result.cell.to_structure().volume != pytest.approx(cell.to_structure().volume, 1e-3)

    atoms = atoms_of(result.cell)
    energy, forces, stress = point(relaxer, atoms)
    assert energy / len(atoms) == pytest.approx(result.energy_ev_per_atom, abs=1e-5)
    atoms.calc = SinglePointCalculator(atoms, energy=energy, forces=forces, stress=stress)
    assert np.linalg.norm(FrechetCellFilter(atoms).get_forces(), axis=1).max() < 0.05


def test_a_supercell_relaxes_as_its_primitive_cell(relaxer, rattled):
    result = relaxer.relax(Cell.from_structure(rattled().to_structure() * (2, 1, 2)))
    assert len(result.cell.numbers) == 4
    expected = relaxer.relax(rattled()).energy_ev_per_atom
    assert result.energy_ev_per_atom == pytest.approx(expected, abs=1e-3)


def test_a_result_does_not_depend_on_what_the_worker_did_before(relaxer, rattled):
    relaxer.relax(rattled(5))
    request = {"kind": "relaxation", "cell": rattled(6).model_dump()} | dict(relaxer.settings)
    assert relaxer.pool.ask(request) == relaxer.pool.ask(request)


def test_a_result_does_not_depend_on_its_batch(relaxer, rattled):
    overlapping = rattled().model_copy(update={"frac_coords": ((0, 0, 0),) * 4})
    larger = (rattled().to_structure() * (2, 1, 1)).perturb(0.05, seed=0)
    cells = [rattled(7), overlapping, Cell.from_structure(larger), rattled(8), rattled(7)]
    together = relaxer.relax_many(cells, "test")
    assert [result.status for result in together] == ["converged", "failed", *["converged"] * 3]
    for cell, result in zip(cells[2:], together[2:], strict=True):
        request = {"kind": "relaxation", "cell": primitive_with_symmetry(cell)}
        alone = relaxer.pool.ask(request | dict(relaxer.settings))["result"]
        assert result.energy_ev_per_atom == pytest.approx(alone["energy_ev_per_atom"], abs=1e-6)


def test_threads_get_their_own_results(relaxer, rattled):
    cells = [rattled(seed) for seed in (11, 12, 13, 12)]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(relaxer.relax, cells))
    assert results == relaxer.relax_many(cells, "test")
    assert len({result.cell for result in results}) == 3


def test_an_atom_with_no_neighbours_feels_no_force(relaxer):
    lone = Cell(lattice=(12 * np.eye(3)).tolist(), numbers=[13], frac_coords=[[0, 0, 0]])
    assert relaxer.evaluate(lone).max_force_ev_per_angstrom == 0


CUBE = (4 * np.eye(3)).tolist()
ORIGIN, CENTRE = [0, 0, 0], [0.5, 0.5, 0.5]


@pytest.mark.parametrize(
    ("lattice", "numbers", "frac_coords", "words"),
    [
        (CUBE, [13, 13], [ORIGIN, ORIGIN], "Al and Al overlap"),
        (CUBE, [13, 3], [ORIGIN, [0.95, 0, 0]], "overlap, 0.20 angstrom"),
        ((0.01 * np.eye(3)).tolist(), [13], [ORIGIN], "collapsed"),
        ([[4, 0, 0], [0, 4, 0], [4, 4, 0]], [13], [ORIGIN], "collapsed"),
        ([[900, 0, 0], [900, 0.001, 0], [0, 0, 900]], [13], [ORIGIN], "collapsed"),
        ((1e200 * np.eye(3)).tolist(), [13], [ORIGIN], "exploded"),
        (CUBE, [13, 100], [ORIGIN, CENTRE], "not trained on Fm"),
        (CUBE, [13, -4], [ORIGIN, CENTRE], "not trained on element -4"),
        (CUBE, [], [], "no atoms"),
        (CUBE, [13], [ORIGIN, CENTRE], "one position for each"),
        (CUBE, [13] * 1001, [ORIGIN] * 1001, "limit is 1000"),
    ],
)
def test_a_bad_structure_costs_one_result(relaxer, lattice, numbers, frac_coords, words):
    cell = Cell(lattice=lattice, numbers=numbers, frac_coords=frac_coords)
    result, single = relaxer.relax(cell), relaxer.evaluate(cell)
    assert (result.status, result.cell, result.force_calls) == ("failed", None, 0)
    assert result.energy_ev_per_atom is single.energy_ev_per_atom is None
    assert words in result.reason
    assert words in single.reason
