import numpy as np
import pytest
from pymatgen.core import Lattice, Structure

from himatgen.crystals.balance import charge_balanced, formula_balances
from himatgen.crystals.build.prototypes import prototype
from himatgen.crystals.chemistry import atoms_of


def without(name, symbol, cells=(2, 1, 1)):
    cell = prototype(name).structure() * cells
    return cell.remove_sites(cell.indices_from_symbol(symbol)[:1])


def dimers(cation, anion, length, edge):
    """Rock salt with a pair of atoms on each anion site."""
    lattice = Lattice(edge / 2 * (1 - np.eye(3)))
    places = [[0, 0, 0], *([edge / 2, 0, side * length / 2] for side in (1, -1))]
    return Structure(lattice, [cation, anion, anion], places, coords_are_cartesian=True)


@pytest.mark.parametrize(
    "name", ["rocksalt", "perovskite", "calcite", "K2SO4", "pyrite", "FePS3", "cryolite", "olivine"]
)
def test_textbook_salts_balance(name):
    assert charge_balanced(prototype(name).structure()) is True


@pytest.mark.parametrize("name", ["fcc", "B32", "Heusler", "C15", "AlB2"])
def test_a_metal_has_no_verdict(name):
    assert charge_balanced(prototype(name).structure()) is None


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("rocksalt", "Na"),
        ("rocksalt", "Cl"),
        ("cryolite", "Na"),
        ("cryolite", "F"),
        ("corundum", "O"),
        ("perovskite", "Ti"),
    ],
)
def test_a_vacancy_unbalances_fixed_charges_in_any_cell(name, symbol):
    cell = without(name, symbol)
    assert charge_balanced(cell) is False
    assert charge_balanced(cell * [[1, 1, 0], [0, 2, 0], [0, 0, 1]]) is False


def test_mixed_valence_takes_up_a_vacancy():
    assert charge_balanced(without("perovskite", "O")) is True  # Ti3+


def test_like_atoms_balance_only_if_they_are_bonded():
    assert charge_balanced(dimers("Ba", "O", 1.5, 5.8)) is True  # the peroxide
    assert charge_balanced(dimers("Ba", "O", 2.6, 7.0)) is False
    assert charge_balanced(dimers("Na", "Cl", 2.0, 7.0)) is False  # chlorine, trapped


def test_a_bond_between_metal_atoms_lowers_their_charge():
    heights = [[0, 0, z] for z in (1.3, -1.3, 3.8, -3.8)]
    cell = Lattice([[4.5, 0, 0], [0, 4.5, 0], [2.25, 2.25, 5.5]])
    assert charge_balanced(
        Structure(cell, ["Cd", "Cd", "Cl", "Cl"], heights, coords_are_cartesian=True)
    )
    assert not charge_balanced(prototype("rocksalt").structure().replace_species({"Na": "Cd"}))


def hexahalide(metal, ligand, edge, bond):
    """A2MX6, in which M is 4+."""
    places = [[0.25] * 3, [0, 0, 0], [bond / edge, 0, 0]]
    return Structure.from_spacegroup(225, Lattice.cubic(edge), ["Rb", metal, ligand], places)


@pytest.mark.parametrize(
    ("metal", "ligand", "real"),
    [
        *[("Sb", "Br", True), ("Pb", "Cl", True), ("Mn", "Cl", True), ("Sn", "I", True)],
        *[("Bi", "Br", False), ("Pb", "I", False), ("Mn", "Br", False), ("Ce", "I", False)],
    ],
)
def test_a_cation_is_no_higher_than_its_ligands_allow(metal, ligand, real):
    cell = hexahalide(metal, ligand, 11.0, 2.6)
    assert charge_balanced(cell) is real
    assert formula_balances({"Rb": 2, metal: 1, ligand: 6}) is real


@pytest.mark.parametrize(
    ("formula", "real"),
    [
        *[("KBiO3", True), ("RbBiF6", True), ("Na3SbS4", True), ("K4VS4I", True)],
        *[("Rb3BiBr8", False), ("Na3BiS4", False), ("Na4PbSe4", False), ("NaMnF6", False)],
    ],
)
def test_the_strongest_ligand_sets_the_highest_state(formula, real):
    assert formula_balances(atoms_of(formula)) is real


@pytest.mark.parametrize(
    ("element", "bond", "metal_place", "balanced"),
    [("Te", 2.7, None, True), ("S", 2.1, None, False), ("Te", 2.7, [1.35, 1.35, 1.9], False)],
)
def test_only_a_free_ring_of_selenium_or_tellurium_may_be_a_cation(
    element, bond, metal_place, balanced
):
    """Te4(AlCl4)2 with its three ions set apart; then of sulfur, and with Li on the ring."""
    ring = [[x, y, 0] for x in (0, bond) for y in (0, bond)]
    corners = 1.24 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    ions = [place for z in (6, 13) for place in ([0, 0, z], *(corners + np.array([0, 0, z])))]
    species = [element] * 4 + ["Al", *["Cl"] * 4] * 2
    cell = Structure(Lattice.tetragonal(8, 19), species, ring + ions, coords_are_cartesian=True)
    if metal_place:
        cell.append("Li", metal_place, coords_are_cartesian=True)
    assert charge_balanced(cell) is balanced
