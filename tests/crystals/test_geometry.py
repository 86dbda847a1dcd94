import numpy as np
import pandas as pd
import pytest
from pymatgen.core import Lattice, Structure

from himatgen.crystals.geometry import coordination_numbers, geometry_problem, shortest_distances
from himatgen.errors import StructureError

ORIGIN, CENTRE = [0, 0, 0], [0.5, 0.5, 0.5]
SKEW = np.array([[1, 0, 0], [3, 1, 0], [2, -2, 1]])


def cubic(a, species, coords):
    return Structure(Lattice.cubic(a), species, coords)


@pytest.mark.parametrize(
    ("structure", "reason"),
    [
        (cubic(3, [], []), "empty"),
        (cubic(3, [{"Al": 0.5, "V": 0.5}], [ORIGIN]), "disordered"),
        (cubic(3, ["X"], [ORIGIN]), "not a chemical element"),
        (cubic(3, ["Al"], [[np.nan, 0, 0]]), "finite"),
        (Structure(np.diag([3, 3, np.inf]), ["Al"], [[0.1, 0.1, 0.1]]), "finite"),
        (Structure([[3, 0, 0], [0, 3, 0], [3, 3, 0]], ["Al"], [ORIGIN]), "degenerate"),
        (Structure([[3, 0, 0], [300, 0.1, 0], [0, 0, 3]], ["Al"], [ORIGIN]), "degenerate"),
        (Structure(np.diag([3, 3, 1e9]), ["Al"], [ORIGIN]), "longer than"),
        (cubic(3, ["Al"], [ORIGIN]) * (6, 6, 6), "too many sites"),
        (cubic(4, ["Al", "V"], [ORIGIN, [0.95, 0, 0]]), "overlap"),
        (Structure(np.diag([1, 5, 5]), ["Al"], [ORIGIN]), "its own periodic image"),
        (cubic(12, ["Al"], [ORIGIN]), "volume per atom"),
        (cubic(1, ["H"], [ORIGIN]), "volume per atom"),
    ],
)
def test_a_problem_is_named(structure, reason):
    assert reason in geometry_problem(structure)


def test_a_rough_guess_passes():
    assert geometry_problem(cubic(2.6, ["Al", "V"], [ORIGIN, CENTRE])) is None
    assert geometry_problem(cubic(4.5, ["Al", "V"], [ORIGIN, [0.4, 0.5, 0.6]])) is None


@pytest.mark.parametrize("shear", [100, 5000])
def test_a_skewed_basis_of_a_sound_lattice_passes(shear):
    lattice = 3 * np.array([[1, 0, 0], [shear, 1, 0], [7, shear, 1]])
    assert geometry_problem(Structure(lattice, ["Al"], [ORIGIN])) is None


def test_known_crystals_pass(shared_data):
    table = pd.read_parquet(shared_data / "mp_structures.parquet")
    rows = table[table.nsites <= 200].sample(400, random_state=1).itertuples()
    problems = [
        geometry_problem(Structure(r.lattice, r.species.tolist(), r.frac_coords.reshape(-1, 3)))
        for r in rows
    ]
    assert problems.count(None) >= 396


@pytest.mark.parametrize("setting", [np.eye(3, dtype=int), SKEW])
def test_distances_and_coordination_in_any_setting(setting):
    b2 = cubic(3, ["V", "Al"], [ORIGIN, CENTRE]) * setting
    assert shortest_distances(b2) == pytest.approx({"Al-Al": 3, "Al-V": 1.5 * 3**0.5, "V-V": 3})
    assert coordination_numbers(b2) == [14, 14]


def test_ions_count_only_counter_ions():
    assert coordination_numbers(cubic(4.1, ["Cs", "Cl"], [ORIGIN, CENTRE])) == [8, 8]
    faces = [[0, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 0.5, 0]]
    perovskite = cubic(3.9, ["Sr", "Ti", "O", "O", "O"], [ORIGIN, CENTRE, *faces])
    assert coordination_numbers(perovskite) == [12, 6, 2, 2, 2]


def test_measuring_a_degenerate_cell_is_refused():
    with pytest.raises(StructureError, match="degenerate"):
        coordination_numbers(Structure(np.diag([1e-4, 1e-4, 400]), ["Al"], [ORIGIN]))
