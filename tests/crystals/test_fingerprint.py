import numpy as np
import pytest
from pymatgen.core import Lattice, Structure
from scipy.spatial.transform import Rotation

from himatgen.crystals.build import edit
from himatgen.crystals.fingerprint import COMPONENTS, WEIGHTS, fingerprint

FCC = Structure([[0, 2, 2], [2, 0, 2], [2, 2, 0]], ["Al"], [[0, 0, 0]])
BCC = Structure(Lattice.cubic(3), ["V", "V"], [[0, 0, 0], [0.5, 0.5, 0.5]])
HCP = Structure(Lattice.hexagonal(3, 4.9), ["Mg"] * 2, [[0, 0, 0], [1 / 3, 2 / 3, 0.5]])


def test_components_and_textbook_values():
    named = dict(zip(COMPONENTS, fingerprint(FCC), strict=True))
    assert len(named) == 104
    assert named["steinhardt_q4_mean"] / WEIGHTS["steinhardt"] == pytest.approx(0.191, abs=1e-3)
    assert named["steinhardt_q6_mean"] / WEIGHTS["steinhardt"] == pytest.approx(0.575, abs=1e-3)
    assert max(COMPONENTS[-16:], key=named.get) == "coordination_12"


def test_only_the_shape_matters():
    rng = np.random.default_rng(0)
    original = edit.rattle(edit.supercell(HCP, [2, 1, 1]), 0.4, seed=0)
    larger = edit.supercell(original, [[1, 2, 0], [0, 1, 1], [1, 0, 1]])
    changed = Structure(
        1.7 * larger.lattice.matrix @ Rotation.random(rng=rng).as_matrix(),
        [{"He": 0.5, "Pu": 0.3}, "O"] * 6,
        rng.permutation(larger.frac_coords) + rng.random(3),
    )
    assert fingerprint(changed) == pytest.approx(fingerprint(original), abs=1e-6)


def test_noise_moves_it_far_less_than_another_packing():
    noisy = edit.rattle(edit.supercell(FCC, [2, 2, 2]), 0.02, seed=0)
    gaps = [np.linalg.norm(fingerprint(s) - fingerprint(FCC)) for s in (noisy, BCC, HCP)]
    assert 5 * gaps[0] < min(gaps[1:])


def test_no_jump_on_the_path_from_bcc_to_fcc():
    path = [fingerprint(edit.strain(BCC, [0, 0, x, 0, 0, 0])) for x in np.linspace(0, 0.414, 200)]
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
    assert steps.max() < 0.03 * steps.sum()


@pytest.mark.parametrize("second", [[0, 0, 0], [0, 0, 0.05]])
def test_split_sites_and_dimers_stay_finite(second):
    structure = Structure(Lattice.cubic(20), [{"N": 0.5}] * 2, [[0, 0, 0], second])
    assert np.isfinite(fingerprint(structure)).all()
