import re
from pathlib import Path

import pytest

from himatgen.config import load_config
from himatgen.config.tasks import load_task
from himatgen.config.tasks.task import system_task
from himatgen.errors import HimatgenError
from himatgen.runtime.plan import Plan

SIX = ["Al-Li-V", "Al-Cu-Mg", "Cs-Sn-Br", "Li-Ti-O", "Li-P-S", "Li-Ge-S"]
GAP = "goal: Find one.\nconditions: [{property: band_gap, level: PBE, %s}]\n"
WHOLE = {"source": "mp-download"}


def bomb(form):
    lines = (f"n{n}: &n{n} " + form % ", ".join([f"*n{n - 1}"] * 9) for n in range(1, 10))
    return "n0: &n0 {a: b}\n" + "\n".join(lines) + "\n"


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config/tasks").mkdir(parents=True)

    def make(text, encoding="utf-8", name="mine", **settings):
        Path(f"config/tasks/{name}.yaml").write_bytes(text.encode(encoding))
        found = Plan(load_config({"tasks": [name], "references": WHOLE} | settings))
        found.check()
        return found

    return make


@pytest.mark.parametrize("name", SIX)
def test_a_shipped_system_is_the_task_that_its_name_gives(name):
    assert load_task(name) == system_task(name)
    assert Plan(load_config({"tasks": [name]})).task_record(name) == []


def test_the_property_tasks_have_the_papers_conditions():
    names = ("light-stiff", "lead-free-halide", "high-k")
    assert [[str(c) for c in load_task(name).conditions] for name in names] == [
        ["bulk_modulus (PBE) >= 80 GPa", "density (geometry) <= 3 g/cm3"],
        ["band_gap (HSE+SOC) from 1.5 to 2.5 eV"],
        ["dielectric_constant (PBE) >= 20", "band_gap (PBE) >= 3 eV"],
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (GAP.replace("band_gap", "colour") % "min: 1", "nothing predicts the property 'colour'"),
        (GAP.replace("PBE", "experiment") % "min: 1", "at PBE or HSE+SOC, not at 'experiment'"),
        (GAP.replace("level: PBE, ", "") % "min: 1", "conditions.0.level: Field required"),
        (GAP % "min: 1000, unit: meV", "give band_gap in eV, not in the unit 'meV'"),
        (GAP % "min: 3, max: 2", "the bounds cross: min 3 is above max 2"),
        (GAP % "unit: eV", "give `min`, `max` or both"),
        (GAP % "min: .nan", "finite number"),
        (GAP % "min: true", "expected a number"),
        (GAP % "minimum: 1", "conditions.0.minimum: unknown key"),
        (GAP % "min: 3}, {property: band_gap, level: PBE, max: 2", "has two conditions"),
        (GAP % "min: 1" + "conditions: []", 'duplicate key "conditions"'),
        ("goal: x\nelements: [Li, Xx]", "elements.1: 'Xx' is not an element"),
        ("goal: x\nforbidden_elements: [lead]", "'Lead' is not an element"),
        ("goal: x\nelements: [Li, O]\nforbidden_elements: O", "at least two must be allowed"),
        ("goal: x\nfamily: ceramic", "'ceramic' is not a family"),
        ("goal: x\nelements: [Li, P, S]\nfamily: oxide", "the allowed elements make no oxide"),
        ("elements: [Li, O]", "goal: Field required"),
        ("", "expected keys and values"),
        ("goal: " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("goal:\n" + "- " * 5000 + "x", "nested too deeply"),
        ("goal: &a [*a]", "aliases repeat too much"),
        (bomb("[%s]") + "goal: *n9\ngoal: *n9", "aliases repeat too much"),
        (bomb("{<<: [%s]}"), "aliases repeat too much"),
        ("goal: x\n? [[a]]\n: b", "is not valid"),
        ("goal: " + "x" * 200_000, "larger than 100000 bytes"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_task_is_refused_with_its_cause(plan, text, complaint):
    with pytest.raises(HimatgenError, match=re.escape(complaint)):
        plan(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_task_is_understood_as_people_type_it(plan, encoding):
    clean = "goal: Ångström\nelements: [No, N, Y]\nfamily: [nitride]\nconditions:\n- %s\n"
    typed = "goal: Ångström \r\nelements: no\u2013n, y\r\nfamily: Nitride\r\nconditions:\r\n- %s"
    first = plan(clean % "{property: density, level: geometry, max: 3}")
    second = plan(typed % "{property: Density, level: Geometry, max: '3e0', unit: g/cm³}", encoding)
    assert first.tasks == second.tasks
    assert first.tasks["mine"].elements == ("N", "No", "Y")


def test_a_task_file_may_end_in_capitals(plan):
    Path("config/tasks/mine.YML").write_text("goal: x")
    assert load_task("mine").goal == "x"


def test_a_file_comes_before_a_system_of_the_same_spelling(plan):
    assert "Pb" not in plan("goal: x\nforbidden_elements: Pb", name="no-pb").tasks["no-pb"].elements


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ("high_k", "there is no task file named 'high_k'"),
        ("absent.yaml", "there is no task file named 'absent'"),
        ("light.yaml", "not by path: keep its file in config/tasks/, and write light."),
        ("high-k.yaml", "not by path"),  # the user's own, which must not give the shipped one
        ("elsewhere/high-k.yaml", "not by path"),
        ("Li-Xx", "'Xx' is not an element"),
    ],
)
def test_a_name_that_is_no_task_is_told_where_tasks_lie(plan, tmp_path, given, complaint):
    for name in ("light.yaml", "high-k.yaml"):
        Path(name).write_text("goal: x")
    with pytest.raises(HimatgenError, match=re.escape(complaint)) as refusal:
        load_config({"tasks": [given]})
    assert re.search(f"{re.escape(str(tmp_path))}/config/tasks/ .*high-k", str(refusal.value))


@pytest.mark.parametrize("source", ["bundled", "mp-api"])
def test_an_open_task_needs_a_whole_collection(plan, source):
    with pytest.raises(HimatgenError, match="needs a whole collection"):
        plan(GAP % "min: 1", references={"source": source})


def test_only_a_change_of_terms_changes_what_the_agents_depend_on(plan):
    def settings(text):
        found = plan(text)
        return found.agent_settings(found.searches[0])

    before = settings(GAP % "min: 1")
    assert settings("# a note\n" + GAP % "min: 1.0, unit: eV") == before
    assert settings(GAP % "min: 2") != before


@pytest.mark.parametrize(
    ("task", "elements", "allowed"),
    [
        ("high-k", "Ba Sc Ti O F", True),
        ("high-k", "Hf O", True),
        ("high-k", "Ba F", False),
        ("high-k", "O F", False),
        ("high-k", "Ta O N", False),
        ("high-k", "Ba Sr Ca Hf Zr O", False),
        ("lead-free-halide", "Cs Sn I Br", True),
        ("lead-free-halide", "Cs Pb I", False),
    ],
)
def test_which_chemistry_a_task_allows(task, elements, allowed):
    assert (load_task(task).chemistry_problem(set(elements.split())) is None) == allowed


def test_a_predictor_of_ones_own_cannot_pass_for_a_shipped_one(plan):
    Path("own.py").touch()
    own = {"property": "band_gap", "level": "pbe", "path": "own.py"}
    with pytest.raises(HimatgenError, match="already predicted"):
        plan(GAP % "min: 1", predictors=[own])
    with pytest.raises(HimatgenError, match=r"there is no file other\.py"):
        plan(GAP % "min: 1", predictors=[own | {"level": "GW", "path": "other.py"}])
