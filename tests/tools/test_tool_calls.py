import json
import pkgutil
import random
from collections import Counter
from importlib import import_module
from unittest.mock import Mock

import pytest
from pymatgen.analysis.phase_diagram import PDEntry, PhaseDiagram
from pymatgen.core import Composition

from himatgen import tools
from himatgen.crystals.io.write import cif_text
from himatgen.tools.base import Tool
from himatgen.tools.budget import shares
from himatgen.tools.catalogue import CATALOGUE, call_tool
from himatgen.tools.ledger import Ledger
from himatgen.tools.workbench import Assignment, Workbench
from toy import ToyRelaxer, cubic

CIF = cif_text(cubic(4.1, ["Li", "Al", "Al", "V"]), "test")
SITE = {"element": "V", "x": 0, "y": 0, "z": 0, "wyckoff": "2a"}
# A sound call of every tool, less its structure_id and cause.
CALLS = {
    "try_structures": {"trials": [{"host": "Heusler", "substitute": "Cu:V Mn:Li"}]},
    "search_collection": {"queries": ["Al-V"]},
    "build_from_wyckoff": {
        "space_group": 229,
        "lengths_angstrom": [3, 3, 3],
        "angles_degrees": [90, 90, 90],
        "sites": [SITE],
    },
    "build_from_prototype": {"prototype": "Heusler"},
    "build_from_reference": {"reference_id": "Al3V-D022"},
    "build_from_cif": {"cif": CIF},
    "symmetric_search": {"atoms": [{"element": "Al", "count": 2}], "space_group": 194},
    "substitute_elements": {"substitutions": [{"old": "Li", "new": "V"}]},
    "substitute_sites": {"indices": [1], "element": "Li"},
    "swap_sites": {"first": 0, "second": 1},
    "order_sites": {"element": "Al", "replacement": None, "count": 1, "cells": 2},
    "add_site": {"element": "Li", "frac_coords": [0.5, 0.5, 0.5]},
    "remove_sites": {"indices": [0]},
    "make_supercell": {"repeats": [2, 1, 1]},
    "apply_strain": {"strain": [0.1, 0, 0, 0, 0, 0], "rattle_angstrom": 0.05},
    "check_geometry": {"voids": 1},
    "look_up_references": {"elements": ["Al", "V"]},
    "find_analogues": {"elements": ["Al", "Li", "V"]},
    "find_matches": {},
    "show_joint_hull": {},
    "local_environments": {},
    "cut_slab": {"miller": [1, 1, 0]},
    "predict_properties": {},
    "predict_synthesizability": {},
    "search_synthesis": {"formula": "Al3V"},
    "search_literature": {"query": "light alloys"},
    "follow_soft_mode": {"repeats": [1, 1, 1]},
    "search_formula": {"formula": "LiAl2V", "units": 1},
    "evaluate": {},
    "relax": {},
    "hull_distance": {},
    "submit": {"rationale": "test"},
    "ask_domain": {"domain": "data", "text": "Why?"},
    "answer_question": {"question_id": "q", "text": "Because."},
}


class Agent:
    def __init__(self, lab, share=5, ledger=None, domain="symmetry", phase=1):
        self.relaxer = ToyRelaxer()
        assignment = Assignment(
            domain, domain, phase, share, ("plan", "q"), {"q": "data"}, ("data",)
        )
        self.bench = Workbench(lab, self.relaxer, ledger or Ledger(), assignment)

    def __call__(self, tool, structure=None, **arguments):
        usual = {"cause": "plan", "structure_id": structure and structure["structure_id"]}
        usual = {key: value for key, value in usual.items() if key in CATALOGUE[tool].model_fields}
        return call_tool(self.bench, tool, json.dumps(CALLS.get(tool, {}) | usual | arguments))


@pytest.fixture
def agent(lab):
    return Agent(lab)


@pytest.mark.parametrize(
    ("tool", "atoms"),
    [
        ("build_from_wyckoff", {"V": 2}),
        ("build_from_prototype", {"Al": 1, "Cu": 2, "Mn": 1}),
        ("build_from_reference", {"Al": 3, "V": 1}),
        ("build_from_cif", {"Al": 2, "Li": 1, "V": 1}),
        ("symmetric_search", {"Al": 2}),
        ("substitute_elements", {"Al": 2, "V": 2}),
        ("substitute_sites", {"Al": 1, "Li": 2, "V": 1}),
        ("swap_sites", {"Al": 2, "Li": 1, "V": 1}),
        ("order_sites", {"Al": 3, "Li": 2, "V": 2}),
        ("add_site", {"Al": 2, "Li": 2, "V": 1}),
        ("remove_sites", {"Al": 2, "V": 1}),
        ("make_supercell", {"Al": 4, "Li": 2, "V": 2}),
        ("apply_strain", {"Al": 2, "Li": 1, "V": 1}),
    ],
)
def test_building_and_editing_give_a_new_entry_for_free(agent, tool, atoms):
    start = agent("build_from_cif")
    result = agent(tool, start)
    assert (result["atoms"], result["budget_left"]) == (atoms, 5)
    edits = "structure_id" in CATALOGUE[tool].model_fields
    assert agent.bench.entry(result["structure_id"]).parent == (
        start["structure_id"] if edits else None
    )


def test_the_ledger_keeps_parents_causes_and_observations(agent):
    first = agent("relax", agent("build_from_cif"))
    swapped = agent("swap_sites", first, cause=first["result_id"])
    second = agent("relax", swapped)
    distance = agent("hull_distance", second)
    agent("submit", second)
    ledger = agent.bench.ledger()
    chain = ledger.lineage(second["structure_id"])
    assert [entry.tool for entry in chain] == ["build_from_cif", "relax", "swap_sites", "relax"]
    assert (chain[0].cause, chain[2].cause) == ("plan", first["result_id"])
    seen = [call.tool for call in ledger.calls if call.structure_id == second["structure_id"]]
    assert seen == ["relax", "hull_distance", "submit"]
    assert distance["e_above_hull"] == second["e_above_hull"] > 0
    assert [item.submitted for item in ledger.evidence()] == [False, True]


def test_matches_are_found_before_anything_is_spent(agent):
    known = agent("make_supercell", agent("build_from_reference"))
    assert agent("find_matches", known)["reference_match"] == "Al3V-D022"
    new = agent("build_from_cif")
    assert agent("find_matches", new)["earlier_match"] is None
    relaxed = agent("relax", new)
    assert agent("find_matches", relaxed)["earlier_match"] is None
    twin = agent("find_matches", agent("make_supercell", new))
    assert (twin["reference_match"], twin["earlier_match"]) == (None, new["structure_id"])


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("relax", {"structure_id": "s-1"}, "The latest are: s-symmetry-1-001"),
        ("swap_sites", {"second": 9}, "0 to 3"),
        ("swap_sites", {"second": "x"}, "second: Input should be a valid integer"),
        ("swap_sites", {"third": 1}, "third: unknown key"),
        ("build_from_prototype", {"prototype": "Heussler"}, "Heusler"),
        ("build_from_reference", {"reference_id": "mp-1"}, "find one with search_collection"),
        ("build_from_cif", {"cif": "x" * 200_000}, "longer than 120000 characters"),
        ("order_sites", {"variant": 50}, "There are only"),
        ("symmetric_search", {"space_group": 231}, "less than or equal to 230"),
        ("symmetric_search", {"atoms": [{"element": "Al", "count": 0}]}, "count"),
        ("substitute_elements", {"substitutions": []}, "at least 1"),
        ("substitute_sites", {"indices": [1.5]}, "valid integer"),
        ("remove_sites", {"indices": []}, "at least 1"),
        ("add_site", {"frac_coords": [0, float("nan"), 0]}, "finite"),
        ("add_site", {"frac_coords": [0, 0]}, "at least 3"),
        ("apply_strain", {"rattle_angstrom": 2}, "less than or equal to 0.5"),
        ("make_supercell", {"repeats": [900, 900, 900]}, "200"),
        ("look_up_references", {"elements": ["Cu"]}, "cover Al-Li-V only"),
        ("ask_domain", {"domain": "alchemy"}, "Ask one of: data"),
        ("answer_question", {"question_id": "plan"}, "The questions put to you are: q"),
        ("submit", {"cif": CIF}, "either structure_id or cif"),
    ],
)
def test_a_bad_call_says_what_to_do(agent, tool, arguments, advice):
    result = agent(tool, agent("build_from_cif"), **arguments)
    assert advice in result["error"]
    assert result["budget_left"] == 5


def test_an_unknown_tool_and_broken_json_are_errors_too(agent):
    assert "The tools are: try_structures" in call_tool(agent.bench, "rm", "{}")["error"]
    assert "Invalid JSON" in call_tool(agent.bench, "relax", "{'a'")["error"]


def test_every_tool_in_the_package_is_offered():
    modules = pkgutil.walk_packages(tools.__path__, "himatgen.tools.")
    members = (x for found in modules for x in vars(import_module(found.name)).values())
    named = {x.name for x in members if isinstance(x, type(Tool)) and hasattr(x, "name")}
    assert named == CATALOGUE.keys() >= CALLS.keys()


ODD = [None, -1, 0, 10**30, 1e308, 1e-308, float("nan"), "", "Xx", "He", "\0", [], [[]], {}, True]
ODD += [[0, 0, 0], [1e308] * 3, [1e-9] * 3, [-1] * 6, [0, 1, 2, 3], [10**30]]


@pytest.mark.parametrize("tool", CATALOGUE)
def test_no_argument_can_stop_the_job(agent, tool):
    start = agent("build_from_cif")
    for field in CATALOGUE[tool].model_fields:
        for value in ODD:
            json.dumps(agent(tool, start, **{field: value}), allow_nan=False)
    assert Ledger.model_validate_json(agent.bench.ledger().model_dump_json()).calls


def test_a_fault_of_the_potential_is_not_blamed_on_the_agent(agent):
    agent.relaxer.relax = lambda cell: 1 / 0
    with pytest.raises(ZeroDivisionError):
        agent("relax", agent("build_from_cif"))


def test_a_structure_is_charged_once_whatever_is_done_with_it(agent):
    start = agent("build_from_cif")
    for tool in ("evaluate", "hull_distance", "relax", "relax"):
        result = agent(tool, start)
    assert agent("evaluate", agent("build_from_cif"))["budget_left"] == 4
    assert agent("submit", result)["budget_left"] == 4
    assert "already submitted" in agent("submit", start)["error"]
    assert "already the result of a relaxation" in agent("relax", result)["error"]
    assert agent("relax", agent("apply_strain", result))["budget_left"] == 3


def test_an_invalid_structure_is_neither_evaluated_nor_submitted_and_costs_nothing(agent):
    foreign = agent("build_from_prototype")
    refused = agent("relax", foreign)
    assert ("outside the Al-Li-V system" in refused["error"], refused["budget_left"]) == (True, 5)
    assert f"system. Edit {foreign['structure_id']} first" in agent("submit", foreign)["error"]
    unread = agent("submit", cif="rubbish")
    assert ("Mend the CIF" in unread["error"], unread["budget_left"]) == (True, 5)
    assert not agent.bench.ledger().submissions


@pytest.mark.parametrize("tool", CATALOGUE)
def test_with_no_budget_no_tool_reaches_a_potential_or_the_portfolio(lab, tool):
    agent = Agent(lab, share=0)
    result = agent(tool, agent("build_from_cif"))
    spends = tool in (
        "try_structures",
        "evaluate",
        "hull_distance",
        "relax",
        "submit",
        "search_formula",
    )
    assert ("budget is spent" in result.get("error", "")) == spends
    assert "error" not in result or spends or tool == "follow_soft_mode"
    assert agent.relaxer.evaluated == agent.relaxer.relaxed == []
    assert agent.bench.ledger().submissions == {}


@pytest.mark.parametrize("seed", range(5))
def test_no_sequence_of_calls_evades_the_budget(lab, seed):
    rng, agent = random.Random(seed), Agent(lab, share=4)
    made = [agent("build_from_cif")]
    quick = [name for name in CATALOGUE if name not in ("order_sites", "symmetric_search")]
    for tool in rng.choices([*quick, *["relax", "submit", "evaluate"] * 3], k=120):
        result = agent(tool, rng.choice(made))
        if result.get("sites") and len(result["sites"]) < 10:
            made.append(result)
    ledger = agent.bench.ledger()
    outcomes = {entry.cell.key for entry in ledger.entries if entry.tool == "relax"}
    whole = {cell.key for cell in agent.relaxer.relaxed} | set(ledger.submissions)
    points = {cell.key for cell in agent.relaxer.evaluated} - outcomes - whole
    assert 3 < len(whole) + len(points) / 10 <= ledger.spent <= 4


def test_two_domains_that_find_one_structure_pay_and_submit_once(lab):
    agents = [Agent(lab, domain=name) for name in ("symmetry", "kinetics")]
    for agent in agents:
        assert agent("submit", agent("relax", agent("build_from_cif")))["budget_left"] == 4
    ledger = Ledger().joined([agent.bench.additions() for agent in agents])
    assert (len(ledger.charged), len(ledger.submissions)) == (1, 1)
    later = Agent(lab, share=0, ledger=ledger, phase=2)
    assert later("relax", later("build_from_cif"))["status"] == "converged"


@pytest.mark.parametrize("budget", [1, 7, 30, 40, 150, 151])
def test_shares_are_even_and_add_up_to_the_budget(budget):
    totals = [0] * 10
    for phase in (1, 2, 3):
        given = shares(budget - sum(totals), [1] * 10, phase, 3)
        assert max(given) - min(given) <= 1
        totals = [a + b for a, b in zip(totals, given, strict=True)]
    assert sum(totals) == budget
    assert max(totals) - min(totals) <= 2


def test_what_a_phase_leaves_is_shared_out_again():
    assert shares(150, [1] * 10, 1, 3) == [5] * 10
    assert shares(120, [1] * 10, 2, 3) == [6] * 10


def test_shares_follow_their_weights():
    assert shares(30, [3, 1, 1], 1, 3) == [6, 2, 2]
    assert shares(1, [1, 1, 4], 3, 3) == [0, 0, 1]


def test_a_find_raises_the_others_above_the_joint_hull(lab, monkeypatch):
    def relaxed(agent, species, e_above_hull):
        crystal = cubic(4.1, species)
        energy = e_above_hull - lab.hull.locate(Counter(species), 0).e_above_hull
        monkeypatch.setattr("toy.energy", lambda _: energy)
        return agent("relax", agent("build_from_cif", cif=cif_text(crystal, "test")))

    monkeypatch.setattr("himatgen.progress.listeners", [listener := Mock()])
    first, other = Agent(lab), Agent(lab, domain="data")
    shallow = relaxed(first, ["Li", "Li", "Al", "V"], -0.01)
    deep = relaxed(other, ["Li", "Al", "Al", "V"], -0.3)
    assert (shallow["e_above_joint_hull"], deep["e_above_joint_hull"]) == (0, 0)
    assert listener.found.call_args.args == ("LiAl2V", -0.3)
    later = Agent(
        lab, ledger=Ledger().joined([x.bench.additions() for x in (first, other)]), phase=2
    )
    assert relaxed(later, ["Al", "Li", "Al", "V"], -0.2)["e_above_joint_hull"] == 0.1
    # pymatgen's hull of the same points.
    known = [(x.atoms, x.hull_energy_ev_per_atom) for x in lab.references.energies.values()]
    found = [(x["atoms"], x["energy_ev_per_atom"]) for x in (deep, shallow)]
    entries = [PDEntry(atoms, energy * sum(atoms.values())) for atoms, energy in known + found]
    wanted = PhaseDiagram(entries).get_e_above_hull(entries[-1])
    rows = later("show_joint_hull")["structures"]
    assert [row["structure_id"] for row in rows] == [x["structure_id"] for x in (deep, shallow)]
    assert [row["e_above_joint_hull"] for row in rows] == pytest.approx([0, wanted], abs=2e-4)
    assert wanted > 0.05


def test_an_analogue_is_marked_once_it_is_paid_for(agent):
    rows = agent("find_analogues", count=20)["analogues"]
    assert agent("find_analogues", skip=3, count=2)["analogues"] == rows[3:5]
    changes = [{"old": old, "new": new} for old, new in rows[1]["substitute"].items()]
    host = agent("build_from_reference", reference_id=rows[1]["reference_id"])
    built = agent("substitute_elements", host, substitutions=changes)
    assert agent("find_analogues", count=20)["analogues"] == rows
    agent("relax", built)
    formula = Composition(rows[1]["gives"]).reduced_formula
    same = [row for row in rows if Composition(row["gives"]).reduced_formula == formula]
    assert len(same) > 1
    for row in same:
        row["tried" if row is rows[1] else "formula_tried"] = True
    assert agent("find_analogues", count=20)["analogues"] == rows


def test_a_submission_carries_the_structure_that_it_was_built_from(agent):
    host = agent("build_from_reference")
    agent("submit", agent("relax", agent("substitute_sites", host)))
    agent("submit", agent("build_from_cif"))
    edited, whole = agent.bench.ledger().submissions.values()
    assert (edited.built_from, whole.built_from) == (
        agent.bench.entry(host["structure_id"]).cell,
        None,
    )
