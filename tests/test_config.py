import re
from pathlib import Path

import pytest
import yaml

from himatgen.config import Config, load_config
from himatgen.errors import HimatgenError
from himatgen.runtime.plan import Plan
from himatgen.runtime.records import without_locations

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("treshold: 0.1", "treshold: unknown key"),
        ("agents: {backend: rules, modle: x}", "agents.modle: unknown key"),
        ("agents: {backend: openai}", "agents: `backend: openai` needs `model`"),
        ("agents: {model: some-model}", "agents: `backend: rules` uses no model"),
        ("agents: {backend: openai, model: m, base_url: 'http://u:p@h/v1'}", "agents.base_url: "),
        ("agents: {backend: openai, model: m, base_url: 'http://h/v1?key=k'}", "agents.base_url: "),
        ("potential: {path: my.model}", "potential.corrections: Field required"),
        ("references: {path: known}", "references: `path` is only read with `source: file`"),
        ("references: {source: file}", "references: `source: file` needs `path`"),
        ("researchers: 55", "researchers: Input should be a multiple of 10"),
        ("replicates: yes", "replicates: expected a number"),
        ("run: ../elsewhere", "run: use up to 100 letters"),
        ("tasks: [Al-Xx]", "tasks.0: 'Xx' is not an element"),
        ("tasks: [Al-Al]", "tasks.0: Al is named twice"),
        ("tasks: Al-Li-V", "tasks: expected a list"),
        ("tasks: []", "tasks, methods: both need an entry"),
        ("thresholds: [100]", "thresholds.0: Input should be less than or equal to 1"),
        ("thresholds: [.nan]", "thresholds.0: Input should be a finite number"),
        ("thresholds: [0.1, 0.10]", "thresholds: 0.1 is listed twice"),
        ("thresholds: []", "thresholds: needs at least one entry"),
        ("imports: [{name: himatgen, paths: x}]", "imports: each needs a `name` of its own"),
        ("audit: {second_potential: sevennet-l3i5}", "audit.second_potential: must differ"),
    ],
)
def test_a_bad_config_names_its_key(text, complaint):
    with pytest.raises(HimatgenError, match=re.escape(complaint)):
        load_config(yaml.safe_load(text))


@pytest.mark.parametrize("typed", ["li-p-s", "LI-P-S", "Li\u2013P\u2013S", " Li - P - S "])
def test_a_system_is_understood_as_people_type_it(typed):
    assert load_config({"tasks": [typed]}).tasks == ("Li-P-S",)


def test_a_date_can_name_a_run():
    assert load_config(yaml.safe_load("run: 2027-01-01")).run == "2027-01-01"


def test_an_accent_is_the_same_however_it_is_stored():
    assert load_config({"run": "cafe\u0301"}).run == "caf\u00e9"


def test_every_setting_is_documented():
    manual = (ROOT / "config" / "README.md").read_text()
    classes = [Config.model_json_schema(), *Config.model_json_schema()["$defs"].values()]
    names = {name for model in classes for name in model.get("properties", ())}
    assert {name for name in names if not re.search(rf"[`.]{name}[`.]", manual)} == set()


@pytest.mark.parametrize(
    "change",
    [
        {"thresholds": [0.03]},
        {"screening": {"potential": "chgnet", "references": {"source": "mp-api"}}},
        {"compute": {"workers": 1, "shard_size": 3, "device": "cuda"}},
        {"audit": {"budget": 0}},
        {"agents": {"concurrency": 2}},
    ],
)
def test_the_agents_depend_on_no_screening_or_compute_setting(change):
    before, after = Plan(load_config({})), Plan(load_config(change))
    assert after.agent_settings(after.searches[0]) == before.agent_settings(before.searches[0])
    assert after.references("agents", "Al-Li-V") == before.references("agents", "Al-Li-V")


@pytest.mark.parametrize("inside", [".", "results/demo/structures"])
def test_inputs_and_results_must_lie_apart(inside, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results/demo/structures").mkdir(parents=True)
    Path("results/demo/structures/a.cif").touch()
    with pytest.raises(HimatgenError, match="one inside the other"):
        Plan(load_config({"imports": [{"name": "own", "paths": [inside]}]})).check()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"potential": "mace"}, "Unknown potential 'mace'. Choose sevennet-l3i5"),
        ({"environments": {"macee": "python"}}, "macee is no family"),
        ({"output": "a<b>"}, "takes {braces} and <brackets>"),
        (
            {
                "tasks": ["high-k"],
                "references": {"source": "mp-download"},
                "screening": {"references": {"source": "bundled"}},
            },
            "Set `screening.references`",
        ),
        ({"screening": {"references": {"source": "file", "path": "no"}}}, "no does not exist"),
    ],
)
def test_the_plan_refuses_what_would_fail_later(settings, words):
    with pytest.raises(HimatgenError, match=words):
        Plan(load_config(settings)).check()


def test_a_price_of_output_is_not_taken_for_a_location():
    settings = {"references": {"source": "file", "path": "a"}, "prices": {"m": {"output": 10}}}
    assert without_locations(settings) == settings | {"references": {"source": "file"}}
