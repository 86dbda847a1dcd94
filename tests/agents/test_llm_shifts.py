"""A model's representatives in shifts: what they see, and what a restart buys."""

import shutil

import pytest

from himatgen.errors import HimatgenError
from model_server import ModelServer
from scripted_run import Run, absent, agents_config, model

PHASE = "representative_phase_1"


@pytest.fixture(autouse=True)
def budget_for_four_shifts(monkeypatch):
    monkeypatch.setattr("scripted_run.BUDGET", 150)


def test_a_later_shift_reads_the_earlier_ones_and_a_replay_buys_nothing(lab, tmp_path):
    run = Run(tmp_path, lab)
    with ModelServer(model) as server:
        ledger = run.go(agents_config(server.url), until=PHASE)
        asked = len(server.requests)
        assert run.go(agents_config(server.url, concurrency=1), until=PHASE, again=True) == ledger
        assert len(server.requests) == asked
    first = ledger.evidence()[0]
    assert first.agent == "composition.representative"
    phase = [x for x in server.requests if x.told("stage") == PHASE and not x.results]
    shown = {x.told("agent").split(".")[0] for x in phase if first.structure_id in x.situation}
    assert len(shown) == 8 and shown.isdisjoint({"composition", "symmetry"})


def test_a_reply_is_not_replayed_on_top_of_another_earlier_shift(lab, tmp_path):
    def idle(request):
        return [("finish_phase", {"summary": "Nothing.", "questions": []})]

    run = Run(tmp_path, lab)
    with ModelServer(model) as server:
        run.go(agents_config(server.url), until=PHASE)
        shutil.rmtree(run.journal / PHASE / "composition.representative")
        server.script = idle
        with pytest.raises(HimatgenError, match="answers other messages"):
            run.go(agents_config(server.url), until=PHASE, again=True)


def test_a_journal_of_representatives_who_worked_at_once_replays_whole(lab, tmp_path, monkeypatch):
    """As those of release 0.3.0 did, at any budget."""
    run = Run(tmp_path, lab)
    with ModelServer(model) as server, monkeypatch.context() as patch:
        patch.setattr("himatgen.organisation.shifts.MAX_SHIFTS", 1)
        ledger = run.go(agents_config(server.url))
    assert len(ledger.submissions) >= 5
    assert run.go(agents_config(server.url, replay=True), again=True) == ledger


def test_absences_count_against_the_whole_phase_and_not_a_shift(lab, tmp_path):
    mute = {"composition.representative"}

    def script(request):
        return "Prose." if request.told("agent") in mute else model(request)

    with ModelServer(script) as server:
        (run := Run(tmp_path / "one", lab)).go(agents_config(server.url), until=PHASE)
        assert absent(run, PHASE) == [*mute]
        mute.add("data.representative")
        with pytest.raises(HimatgenError, match="2 of 10 agents"):
            (run := Run(tmp_path / "two", lab)).go(agents_config(server.url), until=PHASE)
        mute.clear()
        run.go(agents_config(server.url), until=PHASE)
    # The later shifts had built on the first absence, so only the second got new tries.
    assert absent(run, PHASE) == ["composition.representative"]
