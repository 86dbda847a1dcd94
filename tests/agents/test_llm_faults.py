"""Servers that fail, and keys that must not travel."""

import email.utils
import json
import time

import pytest

from himatgen.agents.billing.account import spent_so_far
from himatgen.agents.llm.connection import api_key
from himatgen.agents.llm.faults import retry_after_s
from himatgen.agents.llm.server import Absent
from himatgen.config import AgentsConfig
from himatgen.errors import HimatgenError
from himatgen.organisation.stage import read_messages
from model_server import REPORT, ModelServer, Refusal, in_order
from scripted_run import Run, absent, agents_config, model

GOOD = json.dumps(REPORT)


def test_retry_after_is_honoured(turn, connect):
    times = []

    def script(request):
        times.append(time.monotonic())
        if len(times) == 1:
            raise Refusal(429, "Slow down.", headers={"Retry-After": "0.3"})
        return GOOD

    with ModelServer(script) as server:
        connect(server).reply(turn)
    assert times[1] - times[0] >= 0.3


def test_the_forms_of_retry_after():
    date = email.utils.formatdate(time.time() + 100, usegmt=True)
    assert retry_after_s({"retry-after": date}) == pytest.approx(100, abs=10)
    assert retry_after_s({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert retry_after_s({"retry-after": "soon"}) is retry_after_s({}) is None


@pytest.mark.parametrize(
    ("refusal", "remedy"),
    [
        (Refusal(429, "You exceeded your quota.", "insufficient_quota"), "quota is empty"),
        (Refusal(401, "Who?"), "Check the key"),
        (Refusal(404, "Which?"), "Check `agents.model`"),
        (Refusal(400, "Too long.", "context_length_exceeded"), "agents.context_tokens"),
        (Refusal(429, "Tomorrow.", headers={"Retry-After": "86400"}), "lets no call through"),
        (Refusal(429, "No credit.", "credit_balance_exhausted"), "quota is empty"),
        (Refusal(307, "Moved.", headers={"Location": "/v1/responses"}), "It redirects"),
    ],
)
def test_what_cannot_pass_stops_the_stage_at_once(lab, tmp_path, refusal, remedy):
    seen = []

    def script(request):
        seen.append(request)
        raise refusal

    run = Run(tmp_path, lab, researchers=100)
    with ModelServer(script) as server, pytest.raises(HimatgenError, match=remedy):
        run.go(agents_config(server.url, concurrency=2))
    assert len(seen) <= 2
    assert spent_so_far(tmp_path).tokens == sum(map(sum, server.probes_billed))
    assert not run.journal.exists()  # So the settings can still be corrected.


@pytest.mark.parametrize("status", [429, 503])
def test_an_outage_makes_no_one_absent(lab, tmp_path, monkeypatch, status):
    monkeypatch.setattr("himatgen.agents.llm.server.PATIENCE_S", 0.05)

    def script(request):
        if down and len(server.requests) == 9:
            raise Refusal(status, "Down.")
        return model(request)

    run, down = Run(tmp_path, lab), True
    with ModelServer(script) as server:
        config = agents_config(server.url, concurrency=1, retries=1, max_absent_share=0.5)
        with pytest.raises(HimatgenError, match=r"Down.*run again"):
            run.go(config, until="ideation")
        down = False
        run.go(config, until="ideation")
    assert (absent(run, "ideation"), len(server.requests)) == ([], 10)


def test_an_outage_that_ends_just_after_the_last_try_makes_no_one_absent(turn, connect):
    with ModelServer(in_order(*[Refusal(500, "Down.")] * 2, "OK", GOOD)) as server:
        assert connect(server, retries=1).reply(turn).summary == REPORT["summary"]


def test_a_request_that_alone_keeps_failing_makes_its_agent_absent(turn, connect):
    def script(request):
        if request.situation:
            raise Refusal(500, "This prompt breaks me.")
        return "OK"

    with ModelServer(script) as server, pytest.raises(Absent, match="breaks me"):
        connect(server, retries=1).reply(turn)


@pytest.mark.parametrize(
    ("status", "code"),
    [
        (400, "bio_policy"),
        (400, "cyber_policy"),
        (400, "content_filter"),
        (403, "misalignment_policy_violation"),
    ],
)
def test_a_prompt_that_a_policy_refuses_costs_one_agent(lab, tmp_path, status, code):
    refused = []

    def script(request):
        if request.told("agent") == "data.pod1.1":
            refused.append(request)
            raise Refusal(status, "Flagged.", code)
        return GOOD

    run = Run(tmp_path, lab)
    with ModelServer(script) as server:
        run.go(agents_config(server.url), until="ideation")
    assert (absent(run, "ideation"), len(refused)) == (["data.pod1.1"], 1)


def test_a_policy_that_stops_a_reply_midway_is_charged_and_not_tried_again(turn, connect, tmp_path):
    with ModelServer(in_order(GOOD)) as server, pytest.raises(Absent, match="Flagged"):
        error = {"code": "bio_policy", "message": "Flagged."}
        server.reshape = lambda reply, request: request.situation and reply.update(error=error)
        connect(server).reply(turn)
    assert spent_so_far(tmp_path).unanswered_tokens > sum(server.billed[0])


def test_an_absence_stays_on_a_restart_and_no_one_speaks_instead(lab, tmp_path):
    run, mute = Run(tmp_path, lab), "data.pod1.1"
    with ModelServer(lambda r: "" if r.told("agent") == mute else GOOD) as server:
        run.go(agents_config(server.url), until="ideation")
    with ModelServer(model) as server:
        run.go(agents_config(server.url), until="ideation", again=True)
    assert (absent(run, "ideation"), server.requests) == ([mute], [])
    senders = {m.sender for m in read_messages([run.trajectory / "ideation" / "messages.jsonl"])}
    assert (len(senders), mute in senders) == (9, False)


def test_too_many_absences_fail_the_job_and_a_restart_gives_new_tries(lab, tmp_path):
    run = Run(tmp_path, lab)
    with ModelServer(lambda _: "Prose.") as server:
        with pytest.raises(HimatgenError, match=r"2 of 10 agents.*max_absent_share"):
            run.go(agents_config(server.url, concurrency=1), until="ideation")
        assert len(server.requests) == 2 * 3
        server.script = model
        run.go(agents_config(server.url), until="ideation")
    assert absent(run, "ideation") == []
    run.go(agents_config(server.url, replay=True), until="ideation", again=True)
    assert absent(run, "ideation") == []


def test_new_tries_leave_the_absences_of_an_earlier_step_alone(lab, tmp_path):
    mute = {("case", "composition"), ("position", "transfer"), ("position", "data")}

    def script(request):
        speaker = request.told("step"), request.told("agent").partition(".")[0]
        return "" if speaker in mute else GOOD

    run = Run(tmp_path, lab, researchers=60)
    with ModelServer(script) as server:
        with pytest.raises(HimatgenError, match="3 of 20 agents"):
            run.go(agents_config(server.url), until="pi_round_1")
        mute.clear()
        run.go(agents_config(server.url), until="pi_round_1")
    assert absent(run, "pi_round_1") == ["composition.pod1.1", "composition.pod2.1"]


def test_a_server_with_no_tool_calls_stops_the_job_with_the_remedy(lab, tmp_path):
    with ModelServer(lambda r: "Prose." if r.tools else model(r)) as server:
        run, until = Run(tmp_path, lab), "representative_phase_1"
        with pytest.raises(HimatgenError, match=r"called no tool.*agents\.tool_calls"):
            run.go(agents_config(server.url), until)
        assert run.go(agents_config(server.url, tool_calls="structured"), until).submissions


def test_no_more_calls_are_in_flight_than_the_concurrency(lab, tmp_path):
    now, counts = set(), []

    def script(request):
        now.add(request.told("agent"))
        counts.append(len(now))
        time.sleep(0.05)
        now.remove(request.told("agent"))
        return GOOD

    with ModelServer(script) as server:
        Run(tmp_path, lab, 20).go(agents_config(server.url, concurrency=3), until="ideation")
    assert 1 < max(counts) <= 3


def test_a_wrong_key_is_not_repeated(turn, connect, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-wrong")
    with ModelServer(in_order(), "sk-right") as server, pytest.raises(HimatgenError) as error:
        connect(server, api_key_env="MY_KEY").reply(turn)
    assert error.match(r"provided: \[key\].*Check the key")


def test_openais_credentials_go_to_no_other_server_unless_named(turn, connect, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer private\nX-Key: private")
    other = turn.model_copy(update={"agent": "another"})
    with ModelServer(lambda _: GOOD) as server:
        connect(server).reply(turn)
        connect(server, api_key_env="OPENAI_API_KEY").reply(other)
    assert "private" not in json.dumps(server.requests[0].headers)
    assert server.requests[1].headers["authorization"] == "Bearer private"


@pytest.mark.parametrize(("key", "complaint"), [("", "is empty"), ("sk-a\nb", "holds a space")])
def test_a_missing_or_mangled_key_is_named(monkeypatch, key, complaint):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(HimatgenError, match=f"OPENAI_API_KEY {complaint}"):
        api_key(AgentsConfig(backend="openai", model="any"))
