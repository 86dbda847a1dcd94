import re
from pathlib import Path

import pytest

from himatgen.agents import builder, relatives, rules
from himatgen.agents.briefing import Briefing, Template
from himatgen.agents.rules import routes
from himatgen.agents.rules.first_guess import IdeaPool
from himatgen.agents.write_briefing import make_briefing
from himatgen.config.tasks import load_task
from himatgen.crystals import chemistry
from himatgen.crystals.chemistry import atoms_of, charge_imbalance


@pytest.mark.parametrize(
    "formula", ["CsSnBr3", "Cs2SnBr6", "Li4Ti5O12", "Li3PS4", "Li2SO4", "LiAl"]
)
def test_real_compounds_are_balanced(formula):
    assert charge_imbalance(atoms_of(formula)) == 0


def test_missing_electrons_are_counted():
    assert charge_imbalance(atoms_of("CsSnBr2")) == pytest.approx(1 / 4)


def test_substitution_keeps_anions_on_anion_sites():
    perovskite = Template(name="perovskite", atoms={"O": 3, "Sr": 1, "Ti": 1})
    ideas = list(routes.substitutions("prototype", perovskite, ["Br", "Cs", "Sn"]))
    assert [idea.formula for idea in ideas] == ["CsSnBr3"] * 2


def test_an_aliovalent_ordering_is_compensated_by_vacancies():
    host = Template(name="host", atoms={"Br": 1, "Cs": 1})
    ideas = {i.formula: i for i in routes.site_orderings("reference", host, ["Br", "Cs", "Sn"])}
    assert [(e.element, e.other) for e in ideas["Cs2SnBr4"].edits] == [("Cs", "Sn"), ("Cs", None)]


@pytest.mark.parametrize("system", ["Li-Ti-O", "Na-Cl", "Fe-Ni", "Ba-Sc-Ti-O-F", "He-Xe", "N-O"])
def test_there_are_ideas_for_any_kind_of_system(lab, system):
    task = load_task(system)
    pure = tuple(Template(name=e, atoms={e: 1}, e_above_hull=0.0) for e in task.elements)
    briefing = Briefing(**dict(make_briefing(lab)) | {"task": task, "references": pure})
    pool = IdeaPool(briefing).assessments
    assert pool
    assert all(set(atoms_of(idea.formula)) <= set(task.elements) for idea in pool)


def test_the_rules_name_no_element_but_the_anions():
    shared = (Path(module.__file__) for module in (builder, relatives, chemistry))
    source = "".join(
        path.read_text() for path in [*Path(rules.__file__).parent.glob("*.py"), *shared]
    )
    named = set(re.findall(r'"([A-Z][a-z]?)"', source)) - {"X"}  # pymatgen's electronegativity
    assert named == {"F", "O", "Cl", "N", "Br", "I", "S", "Se", "Te"}
