import warnings

import numpy as np
import pandas as pd
import pytest
from pymatgen.core import Element, Lattice, Structure

from himatgen.crystals.build import volume
from himatgen.crystals.build.edit import substitute
from himatgen.crystals.build.volume import with_plausible_volume, with_volume_like
from himatgen.crystals.geometry import geometry_problem
from himatgen.errors import StructureError

FCC = np.array([[0, 1, 1], [1, 0, 1], [1, 1, 0]]) / 2


def rock_salt(a, species):
    return Structure(a * FCC, species, [[0, 0, 0], [0.5, 0.5, 0.5]])


def test_a_host_lends_its_packing_unless_its_own_volume_is_far_off():
    def estimate(a, cation):
        host = rock_salt(a, ["Na", "Cl"])
        return with_volume_like(substitute(host, {"Na": cation}), host).lattice.a * 2**0.5

    assert [estimate(a, "Na") for a in (5.5, 5.7)] == pytest.approx([5.5, 5.7])
    assert estimate(5.64, "Li") < 5.64 < estimate(5.64, "K")
    assert estimate(9, "Na") == pytest.approx(estimate(12, "Na"))


@pytest.fixture(scope="module")
def low_energy(shared_data):
    table = pd.read_parquet(shared_data / "mp_structures.parquet")
    table = table[table.energy_above_hull < 0.1]
    held_out = table[table.nsites <= 30].sample(5000, random_state=0)
    return table.drop(held_out.index).iloc[::2], held_out


def fit_atomic_volumes(table):
    """The recipe of ATOMIC_VOLUMES: least absolute relative error, by reweighted least squares."""
    rows = []
    for numbers in table.species:
        shares, ionic = np.bincount(numbers, minlength=95) / len(numbers), volume.ionicity(numbers)
        rows.append(np.concatenate([shares * (1 - ionic), shares * ionic]))
    volumes = np.abs(np.linalg.det(np.stack(table.lattice).reshape(-1, 3, 3))) / table.nsites.values
    design = np.array(rows) / volumes[:, None]
    tie = 0.003 * np.hstack([np.eye(95), -np.eye(95)])  # a rare element gets two like volumes
    weights = np.ones(len(design))
    for _ in range(8):
        normal = (design.T * weights) @ design + tie.T @ tie + 1e-8 * np.eye(190)
        fitted = np.linalg.solve(normal, weights @ design)
        weights = 0.02 / np.maximum(np.abs(design @ fitted - 1), 0.02)
    return fitted.reshape(2, 95).T


def test_the_table_is_what_its_recipe_gives(low_energy):
    fitted = fit_atomic_volumes(low_energy[0])
    seen = np.unique(np.concatenate(low_energy[0].species.values))
    assert len(seen) == 89
    assert volume.ATOMIC_VOLUMES[seen] == pytest.approx(fitted[seen], abs=0.06)


def test_error_on_structures_outside_the_fit(low_energy):
    errors = []
    for row in low_energy[1].head(300).itertuples():
        real = Structure(row.lattice, row.species.tolist(), row.frac_coords.reshape(-1, 3))
        errors.append(abs(with_plausible_volume(real).volume / real.volume - 1))
    assert np.median(errors) < 0.05
    assert np.quantile(errors, 0.9) < 0.15


@pytest.mark.parametrize(
    ("species", "a"), [(["Na", "Cl"], 5.64), (["Mg", "O"], 4.21), (["Rb", "I"], 7.34)]
)
def test_salts_reach_their_lattice_constant_from_any_start(species, a):
    small, large = (with_plausible_volume(rock_salt(start, species)) for start in (2, 12))
    assert small.volume == pytest.approx(large.volume)
    assert (4 * small.volume) ** (1 / 3) == pytest.approx(a, rel=0.06)


def test_an_open_structure_keeps_its_bonds():
    graphene = Structure(Lattice.hexagonal(2.46, 12), ["C", "C"], [[0, 0, 0], [1 / 3, 2 / 3, 0]])
    assert with_plausible_volume(graphene).lattice.a == pytest.approx(2.46, rel=0.08)


def test_every_element_gives_a_valid_crystal_without_a_warning():
    metal, salt = Structure(4 * FCC, ["Al"], [[0, 0, 0]]), rock_salt(4, ["Al", "F"])
    with warnings.catch_warnings(action="error"):
        for z in range(1, 95):
            for parent in (metal, salt):
                child = substitute(parent, {"Al": Element.from_Z(z).symbol})
                assert geometry_problem(with_plausible_volume(child)) is None, z


def test_coincident_atoms_are_refused():
    with pytest.raises(StructureError, match="overlap"):
        with_plausible_volume(Structure(4 * FCC, ["Al", "Li"], [[0, 0, 0], [1, 0, 0]]))
