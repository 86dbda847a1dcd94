import warnings

import numpy as np
import pyarrow.parquet as pq
import pytest
from pymatgen.analysis.compatibility import MaterialsProject2020Compatibility
from pymatgen.core import Composition, Structure
from pymatgen.core.entries import ComputedStructureEntry

from himatgen.crystals.charges import likeliest_oxidation_states
from himatgen.screening import energies
from known_types import decorated, made
from toy import CORRECTED, POTENTIAL, cubic

MP2020 = MaterialsProject2020Compatibility(check_potcar=False)


def correction(structure):
    return energies.hull_energy_ev_per_atom(structure, 0.0, CORRECTED)


def pymatgens(structure):
    anion = max(structure.elements, key=lambda element: element.X).symbol
    hubbards = {
        x: u for x, u in MP2020.u_settings.get(anion, {}).items() if x in structure.symbol_set
    }
    entry = ComputedStructureEntry(
        structure, 0, parameters={"run_type": "GGA", "hubbards": hubbards}
    )
    with warnings.catch_warnings(action="ignore"):
        return sum(x.value for x in MP2020.get_adjustments(entry)) / len(structure)


@pytest.mark.parametrize(
    ("cation", "anion", "wanted"),
    [
        ("Fe", "O", (-2.256 - 0.687) / 2),  # Hubbard U and oxide
        ("Ni", "F", (-2.541 - 0.462) / 2),
        ("Mg", "O", -0.687 / 2),
        ("Fe", "S", -0.503 / 2),  # MP uses no U in sulfides
        ("Cs", "Br", -0.534 / 2),
        ("Li", "Al", 0.0),
        ("He", "N", 0.0),  # or a mixture of two gases would lie far below both
    ],
)
def test_worked_examples(cation, anion, wanted):
    assert correction(made("rocksalt", Na=cation, Cl=anion)) == pytest.approx(wanted)


@pytest.mark.parametrize("corrections", ["none", "included"])
def test_other_potentials_are_not_corrected(corrections):
    potential = POTENTIAL.model_copy(update={"corrections": corrections})
    assert energies.hull_energy_ev_per_atom(made("rocksalt"), -5.0, potential) == -5.0


def test_the_constants_are_pymatgens():
    ours = energies.ANION_EV | energies.OXYGEN_EV | {"S": energies.SULFIDE_EV}
    assert ours == MP2020.comp_correction
    assert MP2020.u_corrections == dict.fromkeys("OF", energies.HUBBARD_EV)


def test_real_compounds_get_what_pymatgen_gives(shared_data):
    table = pq.read_table(shared_data / "mp_structures.parquet")
    facts = table.select(["chemsys", "nsites"]).to_pandas()
    small = facts[(facts.nsites <= 20) & ~facts.chemsys.str.contains("He|Ne|Ar")]
    for pattern in ("", "O-S$", "H-.*O$", "^(?:Li|K|Cs|Ba)-O$", "(?:Br|Cl|F)-.*(?:N|Se|Te)$"):
        chosen = small[small.chemsys.str.contains(pattern)].sample(30, random_state=0)
        for row in table.take(chosen.index.to_numpy()).to_pylist():
            coords = np.reshape(row["frac_coords"], (-1, 3))
            structure = Structure(row["lattice"], row["species"], coords)
            assert correction(structure) == pytest.approx(pymatgens(structure)), row["material_id"]


@pytest.mark.parametrize("formula", ["Fe3O4", "Li11Br5Cl6", "NH4Cl", "LiAl", "Li3ClBr", "KO2"])
def test_oxidation_states_are_pymatgens_first_guess(formula):
    guesses = Composition(formula).oxi_state_guesses(max_sites=-1) or [{}]
    assert likeliest_oxidation_states(Composition(formula)) == pytest.approx(guesses[0])


@pytest.mark.parametrize("cells", [2, 11, 97])
def test_mixed_anions_are_all_corrected_at_any_size(cells):
    salt = decorated("rocksalt", [cells, 1, 1], ["Li"] * cells + ["Br"] + ["Cl"] * (cells - 1))
    assert correction(salt) * 2 * cells == pytest.approx(-0.534 - 0.614 * (cells - 1))


@pytest.mark.parametrize("cells", [1, 2, 3])
def test_a_chain_of_oxygen_is_of_one_type_in_any_cell(cells):
    """In the smallest cell, both of an atom's bonds go to images of one site."""
    chain = cubic(5, ["K", "O", "O"], [[0.5] * 3, [0] * 3, [0.5, 0, 0]]).apply_strain([-0.46, 0, 0])
    assert correction(chain * (cells, 1, 1)) == 0
