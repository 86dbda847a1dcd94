import json

import pytest

from himatgen.agents.backend import Turn, open_backend
from himatgen.agents.briefing import make_briefing
from himatgen.agents.domains import domains
from himatgen.agents.journal import refuse_to_pay_again
from himatgen.agents.llm.prompt import opening
from himatgen.agents.llm.server import api_key
from himatgen.config import AgentsConfig
from himatgen.errors import HimatgenError
from himatgen.organisation.discussion import ideation
from himatgen.organisation.stage import Stage
from himatgen.storage import write_json
from himatgen.tools.catalogue import CATALOGUE
from model_server import MODEL, REPORT, ModelServer, Refusal

GOOD = json.dumps(REPORT)
both_apis = pytest.mark.parametrize("api", ["responses", "chat"])


@pytest.fixture(scope="module")
def turn(lab):
    return Turn(
        briefing=make_briefing(lab),
        agent="symmetry.pod1.1",
        seat=0,
        domain=domains()[1],
        stage="ideation",
        step="ideation",
        seed=0,
        memory=(),
        inbox=(),
    )


@pytest.fixture
def connect(tmp_path):
    def backend(server, **settings):
        config = {"backend": "openai", "model": MODEL, "base_url": server.url} | settings
        return open_backend(AgentsConfig(**config), tmp_path / "journal", {"seed": 0})

    return backend


def in_order(*replies):
    left = iter(replies)

    def script(request):
        if isinstance(reply := next(left), Refusal):
            raise reply
        return reply

    return script


def test_a_model_is_shown_all_that_the_rules_are(turn):
    system, user = (item["content"] for item in opening(turn))
    shown = json.loads(user.partition("Your situation:\n")[2])
    assert Turn(**shown, briefing=json.loads(system.partition("Briefing:\n")[2])) == turn


@both_apis
def test_a_researcher_gets_a_schema_and_no_tools(turn, connect, api):
    with ModelServer(in_order(GOOD)) as server:
        backend = connect(server, api=api)
        assert backend.reply(turn).summary == REPORT["summary"]
    wanted = {"input", "text"} if api == "responses" else {"messages", "response_format"}
    assert set(server.requests[0].body) == {"model", *wanted}
    assert backend.tokens().input + backend.tokens().output == server.tokens


@both_apis
def test_a_representative_calls_tools_and_reads_their_results(turn, connect, api):
    script = in_order(
        [("relax", {"structure_id": "a"}), ("evaluate", "{broken")],
        "I am thinking aloud.",
        [("finish_phase", {})],
        [("finish_phase", REPORT)],
    )
    calls = []
    with ModelServer(script) as server:
        report = connect(server, api=api).represent(
            turn, lambda *c: calls.append(c) or {"n": len(calls)}
        )
    assert report.summary == REPORT["summary"]
    assert calls == [("relax", '{"structure_id": "a"}'), ("evaluate", "{broken")]
    last = server.requests[-1]
    assert [tool["name"] for tool in last.tools] == [*CATALOGUE, "finish_phase"]
    assert [result.get("n") for result in last.results] == [1, 2, None]
    assert "summary: Field required" in last.results[-1]["error"]


def test_a_phase_ends_at_its_step_limit(turn, connect):
    with ModelServer(lambda _: [("relax", {})]) as server:
        report = connect(server, max_steps=4).represent(turn, lambda *_: {})
    assert (len(server.requests), "limit of 4 steps" in report.summary) == (4, True)


def test_a_server_with_no_tool_calls_stops_the_job(turn, connect):
    with ModelServer(lambda _: "Prose.") as server, pytest.raises(HimatgenError, match="no tool"):
        connect(server).represent(turn, lambda *_: {})


@both_apis
def test_invalid_replies_are_repaired_then_fail_and_a_restart_goes_on(turn, connect, api):
    with ModelServer(in_order("{", "{}", "[]", GOOD)) as server:
        with pytest.raises(HimatgenError, match="no valid report in 3 tries"):
            connect(server, api=api).reply(turn)
        assert "summary: Field required" in server.requests[2].history[-1]["content"]
        assert connect(server, api=api).reply(turn).summary == REPORT["summary"]
    assert len(server.requests) == 4


def test_a_journalled_reply_is_not_bought_again(turn, connect, tmp_path):
    refuse_to_pay_again(tmp_path / "journal", {"seed": 1})
    with ModelServer(in_order(GOOD)) as server:
        assert connect(server).reply(turn) == connect(server).reply(turn)
    assert len(server.requests) == 1
    refuse_to_pay_again(tmp_path / "journal", {"seed": 0})
    with pytest.raises(HimatgenError, match=r"seed was 0 and is now 1.*new `run`"):
        refuse_to_pay_again(tmp_path / "journal", {"seed": 1})


def test_a_changed_briefing_stops_before_any_call(turn, tmp_path):
    def stage(briefing):
        write_json(tmp_path / "briefing", "briefing", briefing)
        config = AgentsConfig(backend="openai", model=MODEL, base_url=server.url)
        settings = {"seed": 0, "researchers": 10}
        return Stage.open(
            "ideation", tmp_path / "briefing", (), config, settings, 1, tmp_path / "j"
        )

    with ModelServer(lambda _: GOOD) as server:
        ideation(stage(turn.briefing))
        with pytest.raises(HimatgenError, match="hash of the references"):
            stage(turn.briefing.model_copy(update={"references": turn.briefing.references[1:]}))
    assert len(server.requests) == 10


def test_passing_faults_are_retried(turn, connect):
    with ModelServer(in_order(Refusal(429, "Slow down."), Refusal(500, "Oops."), GOOD)) as server:
        assert connect(server).reply(turn).summary == REPORT["summary"]


def test_a_wrong_model_or_key_gives_the_remedy_and_hides_the_key(
    turn, connect, monkeypatch, tmp_path
):
    monkeypatch.setenv("MY_KEY", "sk-wrong-key")
    with ModelServer(in_order()) as server:
        with pytest.raises(HimatgenError, match=r"Check `agents\.model`"):
            connect(server, model="another").reply(turn)
        server.key = "sk-right-key"
        with pytest.raises(HimatgenError, match=r"provided: \[key\].*Check the key"):
            connect(server, api_key_env="MY_KEY").reply(turn)
    assert not (tmp_path / "journal").exists()


def test_openais_credentials_go_to_no_other_server_unless_named(turn, connect, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    with ModelServer(lambda _: GOOD) as server:
        connect(server).reply(turn)
        connect(server, api_key_env="OPENAI_API_KEY", api="chat").reply(turn)
    assert "private" not in json.dumps(server.requests[0].headers)
    assert server.requests[1].headers["authorization"] == "Bearer private"


def test_a_missing_key_is_named(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(HimatgenError, match="OPENAI_API_KEY is empty"):
        api_key(AgentsConfig(backend="openai", model="any"))
