import re
from pathlib import Path

import pytest

from himatgen.agents import builder, relatives, rules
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
    assert named == {"F", "O", "Cl", "N", "Br", "I", "S", "Se", "Te"}
