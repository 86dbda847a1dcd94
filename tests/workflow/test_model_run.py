"""The whole workflow with the `openai` backend, against the scripted local server."""

import json

import pytest

from himatgen.agents.billing.account import spent_so_far
from himatgen.crystals.io.write import cif_text
from model_server import MODEL, REPORT, ModelServer
from project import Project, jobs
from toy import cubic

KEY = "sk-test-0123456789"
BAD = {
    "kinetics": "=this is no CIF",
    "defects": cif_text(cubic(4, ["Al", "Li"], [[0, 0, 0], [0.02, 0, 0]]), "overlapping"),
    "transfer": cif_text(cubic(4, ["Al", "Al", "Al", "Cu"]), "foreign"),
}


def script(request):
    if request.told("agent") == "data.pod2.5":
        # A researcher that never gives a report, on a server that echoes what it should not.
        return f"No. You sent {request.headers['authorization']}"
    if not request.tools:
        return json.dumps(REPORT)
    stage, results = request.told("stage"), request.results
    domain, cause = request.told("agent").partition(".")[0], request.message_ids[0]
    last = results[-1].get("structure_id") if results else None
    steps = []
    if stage.endswith("1") and domain in BAD:
        steps = [("submit", {"structure_id": None, "cif": BAD[domain], "rationale": ""})]
    elif stage.endswith("2") and domain == "symmetry":
        order = {"element": "V", "replacement": "Li", "count": 1, "cells": 2, "variant": 0}
        steps = [
            ("build_from_reference", {"reference_id": "Al3V-D022", "cause": cause}),
            ("order_sites", {"structure_id": last, "cause": cause, **order}),
            ("relax", {"structure_id": last}),
            ("submit", {"structure_id": last, "cif": None, "rationale": "Li on half the V sites"}),
        ]
    return [[*steps, ("finish_phase", REPORT)][len(results)]]


@pytest.fixture(scope="module")
def project(tmp_path_factory, mace_settings):
    with ModelServer(script, KEY) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEST_SERVER_KEY", KEY)
        agents = {
            "backend": "openai",
            "model": MODEL,
            "base_url": server.url,
            "api_key_env": "TEST_SERVER_KEY",
            "max_output_tokens": 1000,
            "cap": {"cost": 100},
            "prices": {MODEL: {"input": 2, "output": 10}},
        }
        folder = tmp_path_factory.mktemp("model") / "project"
        project = Project(folder, **mace_settings, agents=agents, audit={"budget": 0})
        project.first, project.server = project.run("--cores", "2"), server
        yield project


def test_what_the_model_built_is_screened(project):
    [row] = project.candidates().query("status == 'ok'").itertuples()
    assert (row.formula, row.source, row.model) == ("LiAl6V", "symmetry.representative", MODEL)
    assert row.novelty == "solid_solution"  # Li on half the V sites of Al3V


def test_each_bad_structure_goes_back_to_its_author_with_the_cause(project):
    assert "invalid" not in set(project.candidates().status)
    told = {
        request.told("agent").partition(".")[0]: request.results[0]["error"]
        for request in project.server.requests
        if request.tools and request.told("stage").endswith("1") and request.results
    }
    assert set(told) == set(BAD)
    assert "Mend the CIF" in told["kinetics"]
    assert "overlap" in told["defects"]
    assert "outside the Al-Li-V system" in told["transfer"]


def test_the_summary_has_the_servers_token_count(project):
    row = project.summary().iloc[0]
    assert (row.backend, row.model, row.proposed, row.relaxations) == ("openai", MODEL, 1, 1)
    sent, received = map(sum, zip(*project.server.billed, strict=True))
    assert (row.input_tokens, row.output_tokens, row.tokens) == (sent, received, sent + received)
    assert row.cached_tokens == sum(tokens // 2 for tokens, _ in project.server.billed)
    assert (row.calls, row.lost_tokens) == (len(project.server.requests), 0)
    calls = project.server.billed + project.server.probes_billed
    assert row.cost == pytest.approx(sum(2 * read + 10 * wrote for read, wrote in calls) / 1e6)
    assert spent_so_far(project.results).cost == pytest.approx(row.cost)


def test_an_absent_researcher_is_shown(project):
    row = project.summary().iloc[0]
    assert (row.absent, row.invalid_replies, row.pod_deliveries) == (5, 15, 800 - 2 * 4)
    assert "Absent:     5 turns" in project.first.stdout


def test_only_representatives_are_offered_tools(project):
    offered = {(r.told("step") == "phase", bool(r.tools)) for r in project.server.requests}
    assert offered == {(True, True), (False, False)}


def test_the_key_is_in_no_output(project):
    assert KEY not in project.first.stdout
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    assert len(files) > 600
    assert any(b"You sent Bearer [key]" in path.read_bytes() for path in files)
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


def test_a_change_that_would_pay_again_stops_before_any_job(project):
    done = project.run(seed=1, check=False)
    assert (done.returncode, jobs(done)) == (1, {})
    assert "seed was 0 and is now 1" in done.stdout


def test_a_stage_is_replayed_with_no_key_and_no_cap(project, monkeypatch):
    monkeypatch.delenv("TEST_SERVER_KEY")
    agents = project.settings["agents"] | {"replay": True, "cap": {}}
    asked = len(project.server.requests)
    target = project.trajectory / "representative_phase_2" / "ledger.json"
    before = target.read_bytes()
    project.run("--force", "--", target.relative_to(project.folder), agents=agents)
    assert (len(project.server.requests), target.read_bytes()) == (asked, before)
