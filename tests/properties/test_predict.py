import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pymatgen.core import Lattice, Structure

from himatgen.config.quantities import BUILT_IN
from himatgen.errors import HimatgenError
from himatgen.properties.predict import predict, predict_many
from himatgen.properties.shipped import MODELS, cards, models_digest
from himatgen.storage import file_digest

PEROVSKITE = [[0, 0, 0], [0.5, 0.5, 0.5], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]]
LEARNT = [column for column in BUILT_IN if column != "density_g_cm3"]


def cubic(group, edge, species, coords):
    return Structure.from_spacegroup(group, Lattice.cubic(edge), species, coords)


def rock_salt(a="Mg", b="O", edge=4.25):
    return cubic("Fm-3m", edge, [a, b], [[0, 0, 0], [0.5, 0.5, 0.5]])


def perovskite(a, b, x, edge):
    return Structure(Lattice.cubic(edge), [a, b, x, x, x], PEROVSKITE)


CRYSTALS = {
    "MgO": rock_salt(),
    "NaCl": rock_salt("Na", "Cl", 5.69),
    "Al": cubic("Fm-3m", 4.04, ["Al"], [[0, 0, 0]]),
    "diamond": cubic("Fd-3m", 3.57, ["C"], [[0, 0, 0]]),
    "GaP": cubic("F-43m", 5.50, ["Ga", "P"], [[0, 0, 0], [0.25, 0.25, 0.25]]),
    "BaZrO3": perovskite("Ba", "Zr", "O", 4.23),
    "CsPbBr3": perovskite("Cs", "Pb", "Br", 6.0),
}


def numbers(found):
    return np.array([[p.value, p.low, p.high] for p in found.values()], dtype=float)


@pytest.mark.parametrize(
    ("name", "column", "low", "high"),
    [
        ("MgO", "density_g_cm3", 3.48, 3.50),
        ("MgO", "bulk_modulus_gpa", 125, 180),
        ("MgO", "band_gap_ev", 3.7, 5.3),
        ("MgO", "dielectric_constant", 8, 14),
        ("MgO", "dielectric_constant_pbesol", 8, 14),
        ("NaCl", "bulk_modulus_gpa", 18, 30),
        ("NaCl", "synthesizability", 0.5, 1),
        ("diamond", "bulk_modulus_gpa", 330, 500),
        ("Al", "band_gap_ev", 0, 0),
        ("GaP", "band_gap_ev", 1.1, 2.1),
        ("BaZrO3", "dielectric_constant", 30, 100),
        ("CsPbBr3", "band_gap_hse_soc_ev", 1.2, 2.2),
    ],
)
def test_well_known_crystals(name, column, low, high):
    found = predict(CRYSTALS[name], [column])[column]
    assert low <= found.value <= high
    assert found.low <= found.value <= found.high
    assert (found.level, found.reason) == (BUILT_IN[column].level, "")


def test_diamond_gets_no_gap_rather_than_a_wrong_one():
    found = predict(CRYSTALS["diamond"])["band_gap_ev"]
    assert (found.value, "outside the range" in found.reason) == (None, True)


@pytest.mark.parametrize("name", CRYSTALS)
def test_the_description_of_a_crystal_changes_nothing(name):
    crystal = CRYSTALS[name]
    skewed = crystal * [[1, 0, 0], [3, 1, 0], [-2, 4, 2]]
    order = np.random.default_rng(0).permutation(len(skewed))
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0]
    moved = Structure(
        skewed.lattice.matrix @ rotation,
        [skewed.species[i] for i in order],
        skewed.frac_coords[order] + [0.31, -2.7, 5.1],
    )
    charged = crystal.copy().add_oxidation_state_by_site([1] * len(crystal))
    expected = predict(crystal)
    assert predict_many([crystal.get_primitive_structure(), moved, charged]) == [expected] * 3


def test_batches_threads_and_columns_agree():
    crystals = list(CRYSTALS.values())
    together = predict_many(crystals)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(predict, crystals)) == together
    for column in BUILT_IN:
        assert predict_many(crystals, iter([column])) == [{column: r[column]} for r in together]
    assert predict_many([]) == []


def test_a_hundredth_of_an_angstrom_moves_a_value_far_less_than_its_interval():
    random = np.random.default_rng(0)
    for crystal in CRYSTALS.values():
        cell = crystal * 2
        coords = cell.cart_coords + random.normal(0, 0.01, (len(cell), 3))
        noisy = Structure(cell.lattice, cell.species, coords, coords_are_cartesian=True)
        before, after = (numbers(predict(s, LEARNT[:-1])) for s in (crystal, noisy))
        assert (np.isnan(before) == np.isnan(after)).all()
        assert np.nanmax(abs(after[:, 0] - before[:, 0]) / (before[:, 2] - before[:, 1])) < 0.2
        scores = [predict(s)["synthesizability"].value for s in (crystal, noisy)]
        assert scores[1] == pytest.approx(scores[0], abs=0.1)


def test_the_structure_matters_and_not_only_the_formula():
    tight, loose = (predict(rock_salt(edge=edge)) for edge in (4.1, 4.5))
    assert tight["bulk_modulus_gpa"].value > 1.2 * loose["bulk_modulus_gpa"].value
    assert tight["band_gap_ev"].value > loose["band_gap_ev"].value + 0.5


def lone(species, edge=3.6):
    return Structure(Lattice.cubic(edge), [species], [[0, 0, 0]])


@pytest.mark.parametrize(
    ("structure", "words"),
    [
        (lone({"Cu": 0.5, "Au": 0.5}), "disordered"),
        (lone({"Cu": 0.9}), "disordered"),
        (lone("X"), "not a chemical element"),
        (lone("Og"), "beyond plutonium"),
        (rock_salt("Ra", "O", 5.8), "compounds of Ra"),
        (rock_salt(edge=6.5), "outside the range"),
        (rock_salt(edge=3.0), "outside the range"),
        (lone("Cu", 400), "volume per atom"),
        (lone("Cu", 900), "longer than"),
        (lone("Cu", 2.6) * 13, "limit is 2000"),
        (Structure(Lattice.cubic(4), [], []), "empty"),
        (Structure(Lattice.cubic(4), ["Cu", "O"], [[0, 0, 0]] * 2), "overlap"),
        (Structure(Lattice.cubic(4), ["Cu"], [[0, np.nan, 0]]), "finite"),
        (Structure(Lattice.orthorhombic(0.01, 40, 40), ["Cu"], [[0, 0, 0]]), "degenerate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_outside_the_domain_there_is_only_a_reason(structure, words):
    found, neighbour = predict_many([structure, CRYSTALS["MgO"]])
    assert np.isnan(numbers({column: found[column] for column in LEARNT})).all()
    assert all(found[column].reason for column in LEARNT)
    assert words in found["bulk_modulus_gpa"].reason
    assert neighbour == predict(CRYSTALS["MgO"])


@pytest.mark.parametrize(
    ("structure", "column", "words"),
    [
        (CRYSTALS["Al"], "dielectric_constant", "metal"),
        (perovskite("Sr", "Nb", "O", 4.07), "dielectric_constant_pbesol", "metal"),
        (CRYSTALS["NaCl"], "dielectric_constant_pbesol", "oxides only"),
        (perovskite("Ba", "Ce", "O", 4.45), "dielectric_constant_pbesol", "of Ce"),
        (perovskite("Cs", "Ca", "F", 4.57), "band_gap_hse_soc_ev", "only for ABX3"),
        (perovskite("Cs", "Cd", "Br", 5.45), "band_gap_hse_soc_ev", "only for ABX3"),
        (perovskite("Ba", "K", "Cl", 5.9), "band_gap_hse_soc_ev", "no corner-sharing"),
        (perovskite("Cs", "Sn", "Br", 7.8), "band_gap_hse_soc_ev", "volume"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_model_has_its_own_domain(structure, column, words):
    found = predict(structure)
    assert found[column].value is None
    assert words in found[column].reason
    assert found["density_g_cm3"].value > 0


def test_an_unknown_column_is_refused():
    with pytest.raises(HimatgenError, match=r"hardness.*bulk_modulus_gpa"):
        predict(CRYSTALS["MgO"], ["hardness"])


def test_the_cards_describe_the_files_that_ship():
    assert set(cards()) == set(LEARNT)
    for column, card in cards().items():
        assert file_digest(MODELS / f"{column}.npz").startswith(card.version)
        assert card.level == BUILT_IN[column].level
    assert sum(path.stat().st_size for path in MODELS.iterdir()) < 10e6


def test_the_digest_needs_no_pymatgen_and_a_prediction_no_torch():
    code = (
        "import sys; from himatgen.properties.shipped import models_digest;"
        "print(models_digest(), 'pymatgen' in sys.modules);"
        "import himatgen.properties.table; print('torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.split() == [models_digest(), "False", "False"]
