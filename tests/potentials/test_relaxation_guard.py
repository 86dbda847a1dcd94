"""The relaxation loop on analytic potentials, some of them broken on purpose."""

import numpy as np
import pytest
import torch
from ase.build import bulk
from ase.calculators.emt import EMT
from ase.filters import FrechetCellFilter
from ase.neighborlist import neighbor_list
from ase.optimize import FIRE

from himatgen.potentials.worker.answers import answer
from himatgen.potentials.worker.geometry import CUTOFF_ANGSTROM, Geometry, Point
from himatgen.potentials.worker.guard import Tripped
from himatgen.potentials.worker.relax import relax

CUBE = {"lattice": (3 * np.eye(3)).tolist(), "numbers": [13], "frac_coords": [[0, 0, 0]]}


class Analytic:
    elements = range(1, 90)
    shortcuts = ("rotations",)

    def __init__(self, function):
        self.function, self.seen = function, []

    def __call__(self, geometry, orbits=None):
        self.seen.append((geometry, orbits))
        return self.function(geometry)


def of_volume(energy, slope):
    return Analytic(
        lambda g: Point(energy(g.volume), np.zeros((1, 3)), slope(g.volume) * np.eye(3))
    )


def emt(geometry):
    atoms = geometry.to_atoms()
    atoms.calc = EMT()
    return Point(atoms.get_potential_energy(), atoms.get_forces(), atoms.get_stress(voigt=False))


def alloy():
    atoms = bulk("Cu", cubic=True, a=3.9) * (2, 1, 1)
    atoms.symbols[[0, 5]] = "Au"
    atoms.rattle(0.12, seed=2)
    cell = {"lattice": atoms.cell[:], "numbers": atoms.numbers}
    return atoms, cell | {"frac_coords": atoms.get_scaled_positions()}


def test_it_finds_the_minimum_that_fire_finds_in_fewer_steps():
    atoms, cell = alloy()
    result = relax(Analytic(emt), cell, 0.002, 500)
    atoms.calc = EMT()
    fire = FIRE(FrechetCellFilter(atoms), logfile=None)
    assert fire.run(0.002, 500)
    assert result["status"] == "converged"
    assert result["energy_ev_per_atom"] == pytest.approx(atoms.get_potential_energy() / 8, abs=2e-5)
    assert result["force_calls"] < fire.nsteps / 3


def test_small_forces_on_a_long_slope_are_not_the_end():
    model = of_volume(lambda v: 1e-4 * (v - 17) ** 2, lambda v: 2e-4 * (v - 17))
    result = relax(model, CUBE, 0.05, 500)
    assert result["status"] == "converged"
    assert result["energy_ev_per_atom"] < 1e-3  # Forces pass the test from 9e-3 on.


def test_running_out_of_steps_keeps_the_lowest_geometry():
    model = Analytic(emt)
    result = relax(model, alloy()[1], 1e-6, 3)
    assert (result["status"], result["force_calls"]) == ("unconverged", 4)
    assert "3 steps" in result["reason"]
    lowest = min(emt(geometry).energy for geometry, _ in model.seen) / 8
    assert result["energy_ev_per_atom"] == lowest
    assert emt(Geometry.from_message(result["cell"])).energy / 8 == pytest.approx(lowest, abs=1e-6)


def test_a_collapse_stops_before_the_force_call_and_its_energy_is_not_kept():
    model = of_volume(lambda v: -1e4 / v**3, lambda v: 3e4 / v**4)
    result = relax(model, CUBE, 0.05, 500)
    assert result["status"] == "failed"
    assert "collapsed" in result["reason"]
    assert 2.5 < min(geometry.volume for geometry, _ in model.seen) < 6
    assert result["energy_ev_per_atom"] == pytest.approx(-1e4 / 27**3)


def test_an_explosion_is_stopped():
    result = relax(of_volume(lambda v: -np.log(v), lambda v: -1 / v), CUBE, 0.05, 500)
    assert result["status"] == "failed"
    assert "exploded" in result["reason"]


def test_a_value_that_is_not_finite_is_stopped():
    model = of_volume(lambda v: v if v > 20 else np.nan, lambda v: 1.0)
    result = relax(model, CUBE, 0.05, 500)
    assert result["status"] == "failed"
    assert "not finite" in result["reason"]
    assert 20 < result["energy_ev_per_atom"] <= 27


def test_symmetry_cannot_hide_a_force():
    """This potential wants a tetragonal cell, but says so only when asked about every atom."""

    class Lopsided(Analytic):
        def __call__(self, geometry, orbits=None):
            strains = np.log(np.linalg.norm(geometry.lattice, axis=0) / [3, 3, 3.3])
            stress = np.diag(20 * strains) / geometry.volume
            stress = orbits.average_tensor(stress) if orbits else stress
            return Point(10 * strains @ strains, np.zeros((1, 3)), stress)

    rotations = [np.roll(np.eye(3, dtype=int), shift, axis=0) for shift in range(3)]
    cell = CUBE | {"rotations": rotations, "translations": np.zeros((3, 3))}
    result = relax(Lopsided(None), cell, 0.01, 100)
    assert result["status"] == "converged"
    lengths = np.linalg.norm(result["cell"]["lattice"], axis=0)
    np.testing.assert_allclose(lengths, [3, 3, 3.3], atol=0.005)


def test_the_last_steps_are_taken_in_full_precision():
    class Coarse(Analytic):
        shortcuts = ("rotations", "mirrors", "precision")

        def __call__(self, geometry, orbits=None):
            energy, forces, stress = super().__call__(geometry, orbits)
            noise = rng.normal(0, 2e-5 if orbits else 0, forces.shape)
            return Point(energy + noise.sum(), forces + noise - noise.mean(axis=0), stress)

    model, rng = Coarse(emt), np.random.default_rng(0)
    result = relax(model, alloy()[1], 1e-5, 200)
    assert result["status"] == "converged"
    coarse = [orbits is not None for _, orbits in model.seen]
    assert coarse == sorted(coarse, reverse=True)
    assert 5 < sum(coarse) < len(coarse) - 1
    assert result["energy_ev_per_atom"] == emt(model.seen[-1][0]).energy / 8


@pytest.mark.parametrize("seed", range(5))
def test_the_neighbour_list_is_that_of_ase(seed):
    rng = np.random.default_rng(seed)
    skew = np.eye(3) + np.triu(rng.integers(-2, 3, (3, 3)), 1)
    lattice = skew @ (np.diag(rng.uniform(2, 9, 3)) + rng.normal(0, 0.5, (3, 3)))
    geometry = Geometry(lattice, np.ones(5, int), rng.uniform(-2, 2, (5, 3)))
    expected = neighbor_list("ijD", geometry.to_atoms(), CUTOFF_ANGSTROM)
    found, expected = (np.column_stack(pairs[:3]).round(6) for pairs in (geometry.pairs, expected))
    np.testing.assert_allclose(sorted(found.tolist()), sorted(expected.tolist()), atol=2e-6)


class SmallDevice(Analytic):
    """Holds three crystals at a time, and raises on gold."""

    elements = (13, 79)
    max_bonds = 10**6
    overflows = largest = 0

    def __call__(self, geometry, orbits=None):
        return self.many([geometry])[0]

    def many(self, geometries):
        if len(geometries) > 3:
            self.overflows += 1
            raise torch.OutOfMemoryError
        if any(79 in geometry.numbers for geometry in geometries):
            raise ValueError("no gold")
        self.largest = max(self.largest, len(geometries))
        return [self.function(geometry) for geometry in geometries]


REQUEST = {"kind": "relaxation", "fmax_ev_per_angstrom": 0.01, "max_steps": 100}


def test_a_batch_is_split_when_memory_runs_out_or_a_structure_raises():
    cells = [CUBE | {"lattice": (2.6 + 0.02 * index) * np.eye(3)} for index in range(12)]
    cells[4] = CUBE | {"numbers": [79]}
    model = SmallDevice(emt)
    replies = answer(model, REQUEST | {"cells": cells})["replies"]
    assert replies == [answer(model, REQUEST | {"cell": cell}) for cell in cells]
    assert "ValueError: no gold" in replies.pop(4)["error"]
    assert {reply["result"]["status"] for reply in replies} == {"converged"}
    assert model.largest == 3
    assert 0 < model.overflows <= 4  # It learns the limit, and does not hit it on every step.


@pytest.mark.parametrize("structures", [{"cell": CUBE}, {"cells": [CUBE, CUBE]}])
def test_a_broken_device_is_no_verdict_on_a_structure(structures):
    def broken(geometry):
        raise RuntimeError("device lost")

    with pytest.raises(RuntimeError, match="device lost"):
        answer(SmallDevice(broken), REQUEST | structures)


@pytest.mark.parametrize(
    "request_",
    [{"cell": CUBE}, {"cells": [CUBE, CUBE]}, {"kind": "evaluation", "cell": CUBE}],
)
@pytest.mark.parametrize(
    "exhaust",
    [
        lambda: torch.empty(1 << 60, dtype=torch.uint8),
        lambda: np.empty(1 << 60, np.uint8),
        torch.OutOfMemoryError(),
        RuntimeError("Failed in the TorchScript interpreter.\nRuntimeError: CUDA out of memory."),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate"),
        OSError(28, "No space left on device"),
    ],
)
def test_want_of_memory_is_no_verdict_although_a_small_crystal_fits(request_, exhaust):
    def potential(geometry):
        if len(geometry.numbers) == 2:  # the test of health
            return emt(geometry)
        raise exhaust() if callable(exhaust) else exhaust

    with pytest.raises((RuntimeError, MemoryError, OSError)):
        answer(SmallDevice(potential), REQUEST | request_)


@pytest.mark.parametrize("kind", ["relaxation", "evaluation"])
def test_a_device_that_gives_only_nonsense_is_no_verdict(kind):
    model = of_volume(lambda v: np.nan, lambda v: 1.0)
    with pytest.raises(Tripped, match="not finite"):
        answer(model, REQUEST | {"kind": kind, "cell": CUBE})
