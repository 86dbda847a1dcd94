import numpy as np
import pytest
from pymatgen.core import Lattice, Structure
from scipy.spatial.transform import Rotation

from himatgen.crystals.build.prototypes import prototype
from himatgen.crystals.compare.misfit import UNSEEN, KnownEnvironments


def made(name, **swaps):
    return prototype(name).structure().replace_species(swaps, in_place=False)


ZINCBLENDE = made("zincblende")
TETRAHEDRAL = KnownEnvironments(["Cd", "S", "Zn"], [ZINCBLENDE])


def test_a_phase_fits_itself_in_any_cell_at_any_size():
    large = ZINCBLENDE * [[1, 1, 0], [0, 2, 0], [3, 0, 1]]
    turned = 1.3 * large.lattice.matrix @ Rotation.random(rng=0).as_matrix()
    assert TETRAHEDRAL.misfit(Structure(turned, large.species[::-1], large.frac_coords[::-1])) == 0


def test_another_type_with_the_same_coordination_fits_better_than_one_without():
    wurtzite = made("wurtzite", O="S")
    rocksalt = made("rocksalt", Na="Zn", Cl="S")
    assert TETRAHEDRAL.misfit(wurtzite) < 0.05 < 0.3 < TETRAHEDRAL.misfit(rocksalt)


def test_a_square_is_not_a_tetrahedron():
    sheets = Structure(Lattice.tetragonal(3.3, 8), ["Zn", "S"], [[0, 0, 0], [0.5, 0.5, 0]])
    assert TETRAHEDRAL.misfit(sheets) > 0.2


def test_a_rare_element_cannot_hide_in_a_large_cell():
    doped = ZINCBLENDE * 3
    doped.replace(doped.indices_from_symbol("Zn")[0], "Cd")
    assert TETRAHEDRAL.misfit(doped) >= round(UNSEEN / 3, 3)


def test_an_atom_alone_in_a_void_gets_a_finite_misfit():
    coords = [[0, 0, 0], [0.5, 0.5, 0.5], *np.random.default_rng(0).uniform(0.45, 0.55, (40, 3))]
    lonely = Structure(Lattice.cubic(30), ["Zn", *["S"] * 41], coords)
    assert 0.3 < TETRAHEDRAL.misfit(lonely) <= UNSEEN


@pytest.mark.parametrize("noise", [0.01, 0.03])
def test_a_small_movement_is_a_small_change(noise):
    moved = ZINCBLENDE * 2
    steps = np.random.default_rng(0).normal(0, noise, (len(moved), 3))
    coords = moved.cart_coords + steps
    shaken = Structure(moved.lattice, moved.species, coords, coords_are_cartesian=True)
    assert 0 < TETRAHEDRAL.misfit(shaken) < 2 * noise
