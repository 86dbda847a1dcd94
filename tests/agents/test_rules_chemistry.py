import re
from pathlib import Path

import pytest

from himatgen.agents import builder, relatives, rules
from himatgen.agents.relatives import holds_twins
from himatgen.agents.rules.formulas import holds_free_element, simple_formulas
from himatgen.crystals import chemistry
from himatgen.crystals.chemistry import atoms_of, charge_imbalance


@pytest.mark.parametrize(
    "formula", ["CsSnBr3", "Cs2SnBr6", "Li4Ti5O12", "Li3PS4", "Li2SO4", "LiAl"]
)
def test_real_compounds_are_balanced(formula):
    assert charge_imbalance(atoms_of(formula)) == 0


def test_missing_electrons_are_counted():
    assert charge_imbalance(atoms_of("CsSnBr2")) == pytest.approx(1 / 4)


def test_the_rules_name_no_element_but_the_anions():
    shared = (Path(module.__file__) for module in (builder, relatives, chemistry))
    source = "".join(
        path.read_text() for path in [*Path(rules.__file__).parent.glob("*.py"), *shared]
    )
    named = set(re.findall(r'"([A-Z][a-z]?)"', source)) - {"X"}  # pymatgen's electronegativity
    assert named == {"F", "O", "Cl", "N", "Br", "I", "S", "Se", "Te", "H", "P", "As", "Sb", "Bi"}


@pytest.mark.parametrize(
    ("system", "listed", "unlisted"),
    [
        ("As-Ga-K", {"K3Ga3As4", "K3GaAs2"}, {"K4GaAs"}),
        ("Ba-Cl-P", {"Ba2PCl", "Ba3PCl3"}, {"Ba2PCl2"}),
        ("Al-H-Na", {"NaAlH4", "Na3AlH6"}, {"NaAlH"}),
        ("Ce-Ni-Sb", {"CeNiSb", "CeNiSb3"}, {"Ce3Ni3Sb4"}),
        ("Na-O-P", {"Na3PO4"}, {"Na5PO"}),
    ],
)
def test_formulas_to_search_close_their_shells_where_they_can(system, listed, unlisted):
    found = [atoms_of(formula) for formula in simple_formulas(tuple(system.split("-")))]
    assert {x for x in listed | unlisted if atoms_of(x) in found} == listed


def test_a_formula_holds_a_free_element_only_if_its_cations_cannot_reduce_it():
    formulas = ["K2SnS14", "K2SnS5", "CsBr3", "KO3", "LiAl3"]
    assert [x for x in formulas if holds_free_element(x)] == ["K2SnS14", "CsBr3"]


def test_close_elements_of_one_group_are_taken_for_a_solid_solution():
    systems = ["Cs-Ge-Br-Cl", "Ba-Hf-Zr-O", "Cs-Na-Y-Cl", "Ba-Sc-Ta-O"]
    assert [x for x in systems if holds_twins(frozenset(x.split("-")))] == systems[:2]
