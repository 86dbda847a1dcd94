import json

import pytest

from himatgen.agents.messages import Idea, Message, Objection, Report
from himatgen.crystals.io.write import cif_text
from himatgen.report.layout import Trajectory
from himatgen.report.tracing import budget_order, trace
from himatgen.screening.candidate import Submission
from himatgen.tools.catalogue import call_tool
from himatgen.tools.ledger import Ledger
from himatgen.tools.workbench import Assignment, Workbench
from toy import ToyRelaxer, cubic

TRAJECTORY = Trajectory("Al-Li-V", "himatgen", 1)


def message(name, kind, ideas=(), objections=(), summary="A summary."):
    report = Report(
        summary=summary,
        ideas=[Idea(formula=f, start="prototype", template=t, rationale=r) for f, t, r in ideas],
        objections=[Objection(formula=f, template=t, text=text) for f, t, text in objections],
    )
    stage, sender = name.split("/")
    who = {"sender": sender, "recipient": "someone", "written_by": "a model"}
    return Message(message_id=name, stage=stage, kind=kind, report=report, **who)


def tools(lab, domain, phase=1, ledger=None):
    assignment = Assignment(domain, domain, phase, 9, ("plans/pi", "feedback/ann"), {}, ())
    bench = Workbench(lab, ToyRelaxer(), ledger or Ledger(), assignment)
    return bench, lambda tool, **given: call_tool(bench, tool, json.dumps(given))


def built(call, element, cause="plans/pi"):
    start = call("build_from_prototype", prototype="CsCl", cause=cause)["structure_id"]
    pairs = [{"old": "Ni", "new": element}]
    made = call("substitute_elements", structure_id=start, substitutions=pairs, cause=cause)
    return made["structure_id"]


def ordered(call, name, cause, cells=2):
    edit = {"element": "Li", "replacement": "V", "count": 1, "cells": cells, "variant": 0}
    return call("order_sites", structure_id=name, cause=cause, **edit)["structure_id"]


@pytest.fixture(scope="module")
def traced(lab):
    bench, call = tools(lab, "data")
    first = call("relax", structure_id=built(call, "Li"))
    second = call("relax", structure_id=ordered(call, first["structure_id"], "feedback/ann"))
    third = call(
        "relax", structure_id=ordered(call, second["structure_id"], second["result_id"], 3)
    )
    call("submit", structure_id=third["structure_id"], rationale="x" * 3000)
    parent = first["structure_id"]
    doubt = ("LiAl", "CsCl", "It is known.")
    messages = [
        message("ideation/bob", "note", [("LiAl", "CsCl", "My own idea.")]),
        message("ideation/bob", "pod_report", [("LiAl", "CsCl", "My own idea.")]),
        message("pods/cy", "pod_report", objections=[doubt, ("<b>", "CsCl", "No formula.")]),
        message("pods/di", "pod_report", objections=[doubt, ("AlV", "CsCl", "Another formula.")]),
        message("pods/ed", "pod_report", objections=[("LiAl", "NaTl", "Another template.")]),
        message("plans/pi", "plan", [("AlV", "CsCl", "Not this."), ("LiAl", "CsCl", "Build it.")]),
        message("feedback/ann", "feedback", objections=[("LiVAl2", parent, "Too little V.")]),
    ]
    lineage = trace(TRAJECTORY, bench.ledger(), messages)
    return lineage, third["structure_id"], [first, second, third]


def test_a_chain_has_one_revision_for_each_cause(traced):
    lineage, name, results = traced
    chain = lineage.chain(name)
    assert [step.formula for step in chain] == [result["formula"] for result in results]
    assert [step.e_above_hull for step in chain] == [result["e_above_hull"] for result in results]
    assert [action.kind for action in chain[0].actions] == [
        "build_from_prototype",
        "substitute_elements",
    ]
    assert [step.origin_kind for step in chain] == ["prototype", None, None]
    assert [step.cause.kind for step in chain] == ["plan", "feedback", "relax"]
    assert f"e_above_hull {results[1]['e_above_hull']}" in chain[2].cause.text
    assert (lineage.submitted[name].spent, len(lineage.submitted[name].rationale)) == (3, 600)


def test_a_revision_quotes_its_idea_and_only_the_objections_that_name_it(traced):
    first, second, _ = traced[0].chain(traced[1])
    assert (first.cause.text, first.proposal.text) == ("Build it.", "My own idea.")
    assert (first.proposal.author, first.proposal.kind) == ("bob", "pod_report")
    assert [(o.text, o.author, o.seconded) for o in first.objections] == [("It is known.", "cy", 1)]
    assert (second.cause.text, second.proposal) == ("A summary.", None)
    assert [objection.text for objection in second.objections] == ["Too little V."]


def test_the_budget_is_ordered_by_phase_and_then_by_step_across_holders(lab):
    slow, call = tools(lab, "data")
    name = built(call, "Li")
    call("relax", structure_id=name)  # step 3
    call("check_geometry", structure_id=name)
    call("evaluate", structure_id=ordered(call, name, "plans/pi"))  # step 6
    quick, call = tools(lab, "kinetics")
    name = built(call, "V")
    call("check_geometry", structure_id=name)
    call("submit", structure_id=name, rationale="")  # step 4
    before = Ledger().joined([slow.additions(), quick.additions()])
    late, call = tools(lab, "data", 2, before)
    typed = cif_text(cubic(4.1, ["Li", "Al", "Al", "V"]), "typed")
    call("submit", cif=typed, rationale="")  # step 1 of the next phase
    ledger = late.ledger()
    assert [ledger.charged.index(key) for key in budget_order(ledger)] == [0, 2, 1, 3]
    assert trace(TRAJECTORY, ledger, []).chain("cif-data-2-001") == []


def test_a_ledger_with_no_calls_keeps_its_order():
    submissions = {key: Submission(structure_id=key, source="", cif="") for key in "cab"}
    lineage = trace(TRAJECTORY, Ledger(submissions=submissions, charged=tuple("cab")), [])
    assert {name: item.spent for name, item in lineage.submitted.items()} == {
        "c": 1,
        "a": 2,
        "b": 3,
    }


def test_of_a_list_of_references_the_cause_quotes_the_one_that_was_built_on(lab):
    bench, call = tools(lab, "data")
    names = list(lab.collection.listings)
    listed = {"analogues": [{"reference_id": name} for name in names]}
    bench.step("find_analogues", "{}", lambda: listed)
    made = call("build_from_reference", reference_id=names[-1], cause="r-data-1-001")
    call("submit", structure_id=made["structure_id"], rationale="")
    [step] = trace(TRAJECTORY, bench.ledger(), []).chain(made["structure_id"])
    assert step.cause.text == f"analogues (reference_id {names[-1]})"


def test_a_packing_is_traced_to_the_idea_that_named_its_space_group(lab):
    bench, call = tools(lab, "data")
    atoms = [{"element": "Al", "count": 1}, {"element": "V", "count": 1}]
    made = call("symmetric_search", atoms=atoms, space_group=221, cause="plans/pi")
    call("submit", structure_id=made["structure_id"], rationale="")
    plan = message("plans/pi", "plan", [("AlV", "225", "Not this."), ("AlV", "221", "Pack it.")])
    [step] = trace(TRAJECTORY, bench.ledger(), [plan]).chain(made["structure_id"])
    assert (step.origin_kind, step.cause.text) == ("space_group", "Pack it.")
