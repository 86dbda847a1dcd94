"""One agent at a time: what it is sent, and what is made of its replies."""

import json
import re

import jsonschema
import pytest

from himatgen.agents.llm.representative import EXAMPLE_TOOLS
from himatgen.agents.llm.server import Absent
from himatgen.agents.llm.toolbox import MAIN, Toolbox, known_names
from himatgen.config import AgentsConfig
from himatgen.errors import HimatgenError
from himatgen.tools.catalogue import CATALOGUE
from model_server import REPORT, ModelServer, Refusal, in_order

GOOD = json.dumps(REPORT)
both_apis = pytest.mark.parametrize("api", ["responses", "chat"])


def step(tool, **arguments):
    return json.dumps({"call": {"tool": tool, "arguments": arguments}})


@both_apis
def test_a_researcher_gets_a_schema_and_no_tools(turn, connect, api):
    with ModelServer(in_order(GOOD)) as server:
        backend = connect(server, api=api)
        assert backend.reply(turn).summary == REPORT["summary"]
    wanted = {"input", "text"} if api == "responses" else {"messages", "response_format"}
    assert set(server.requests[0].body) == {"model", *wanted}
    [(sent, received)], used = server.billed, backend.usage()["by_agent"][turn.agent]
    assert (used.input, used.output) == (sent, received)
    assert (used.cached, used.reasoning) == (sent // 2, received // 4)


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, {"max_output_tokens": 99, "reasoning": {"effort": "low"}}),
        ({"api": "chat"}, {"max_completion_tokens": 99, "reasoning_effort": "low"}),
        ({"api": "chat", "max_tokens_field": "max_tokens"}, {"max_tokens": 99}),
    ],
)
def test_what_is_configured_is_sent(turn, connect, settings, sent):
    chosen = {"max_output_tokens": 99, "reasoning_effort": "low", "temperature": 0}
    with ModelServer(in_order(GOOD)) as server:
        connect(server, **chosen, **settings).reply(turn)
    assert server.requests[0].body.items() >= (sent | {"temperature": 0}).items()


@both_apis
def test_a_representative_calls_tools_and_reads_their_results(phase, connect, api):
    script = in_order(
        [("relax", {"structure_id": "a"}), ("evaluate", {})],
        "I am thinking aloud.",
        [("relax", "{broken")],
        [("finish_phase", {})],
        [("finish_phase", REPORT)],
    )
    calls = []
    with ModelServer(script) as server:
        backend = connect(server, api=api)
        report = backend.represent(phase, lambda *c: calls.append(c) or {"n": len(calls)})
    assert (report.summary, backend.usage()["tokens"].invalid) == (REPORT["summary"], 2)
    assert calls == [("relax", '{"structure_id": "a"}'), ("evaluate", "{}")]
    last = server.requests[-1]
    assert {tool["name"] for tool in last.tools} <= {*MAIN, "more_tools", "finish_phase"}
    assert [result.get("n") for result in last.results] == [1, 2, None]
    assert "summary: Field required" in last.results[-1]["error"]


@both_apis
def test_structured_replies_drive_a_representative(phase, connect, api):
    script = in_order(step("relax", structure_id="a"), "{}", step("finish_phase", **REPORT))
    calls = []
    with ModelServer(script) as server:
        backend = connect(server, api=api, tool_calls="structured")
        report = backend.represent(phase, lambda *c: calls.append(c) or {"structure_id": "b"})
    assert (report.summary, calls) == (REPORT["summary"], [("relax", '{"structure_id":"a"}')])
    assert not any(request.tools for request in server.requests)
    assert all(f"\n{name} {{" in server.requests[0].history[0]["content"] for name in CATALOGUE)
    assert server.requests[1].results[0]["structure_id"] == "b"


def test_the_example_is_made_of_valid_calls_and_its_roles_alternate(phase, connect):
    with ModelServer(in_order(step("finish_phase", **REPORT))) as server:
        connect(server, tool_calls="structured").represent(phase, lambda *_: {})
    _, *turns = server.requests[0].history
    assert [item["role"] for item in turns] == ["user", "assistant"] * 6 + ["user"]
    calls = [json.loads(item["content"])["call"] for item in turns[1:-2:2]]
    assert tuple(call["tool"] for call in calls) == EXAMPLE_TOOLS
    for call in calls:
        CATALOGUE[call["tool"]].model_validate(call["arguments"])


def test_the_schema_of_a_step_allows_every_name_that_was_shown_and_no_other(phase):
    def allows(results, tool, **arguments):
        schema = Toolbox(AgentsConfig(tool_calls="structured")).step_schema(
            known_names(phase, results)
        )
        return jsonschema.Draft202012Validator(schema).is_valid(json.loads(step(tool, **arguments)))

    shown = [{"result_id": "r-1", "structure_id": "s-1", "references": [{"reference_id": "far"}]}]
    assert allows(shown, "relax", structure_id="s-1")
    assert not allows(shown, "relax", structure_id="s-2")
    assert not allows([], "relax", structure_id="s-1")
    assert allows(shown, "build_from_reference", cause="r-1", reference_id="far")
    assert allows([], "build_from_reference", cause="briefing", reference_id="Al-fcc")
    host = [{"result_id": "r-1", "structure_id": "s-1", "atoms": {"Cu": 3, "Au": 1}}]
    for new, allowed in (("Al", True), ("Au", False)):
        change = {"substitutions": [{"old": "Cu", "new": new}], "rescale": True, "cause": "r-1"}
        assert allows(host, "substitute_elements", structure_id="s-1", **change) is allowed
    assert allows(shown, "submit", structure_id="s-1", cif=None, rationale="")
    assert not allows(shown, "submit", structure_id="s-1", cif="6", rationale="")
    assert not allows(shown, "submit", structure_id=None, cif=None, rationale="")
    assert allows([], "submit", structure_id=None, cif="data_x", rationale="")


@pytest.mark.parametrize("max_items", [None, 1, 2])
def test_a_model_is_shown_only_the_analogues_that_its_replies_can_hold(phase, connect, max_items):
    with ModelServer(in_order(step("finish_phase", **REPORT))) as server:
        connect(server, tool_calls="structured", max_items=max_items).represent(phase, None)
    prompt = server.requests[0].history[0]["content"]
    sizes = {}
    for item in phase.briefing.analogues:
        sizes[item.reference_id] = min(len(item.substitute), sizes.get(item.reference_id, 9))
    assert {2, 3} <= set(sizes.values())
    shown = {name for name in sizes if re.search(rf"^{re.escape(name)}[\t,|]", prompt, re.M)}
    assert shown == {name for name, size in sizes.items() if size <= (max_items or 9)}


@pytest.mark.parametrize(("tools", "offered"), [(["submit"], False), (None, True)])
def test_a_model_with_bounded_texts_types_a_cif_only_if_it_has_the_tool_for_it(tools, offered):
    config = AgentsConfig(tool_calls="structured", max_characters=60)
    schema = Toolbox(config, workable=tools).step_schema({})
    call = json.loads(step("submit", structure_id=None, cif="data_x", rationale=""))
    assert jsonschema.Draft202012Validator(schema).is_valid(call) is offered


def test_a_tool_that_the_config_leaves_out_is_neither_offered_nor_run(phase, connect):
    with ModelServer(in_order([("relax", {})], [("finish_phase", REPORT)])) as server:
        connect(server, tools=["submit"]).represent(phase, lambda *_: pytest.fail("It ran."))
    assert [tool["name"] for tool in server.requests[0].tools] == ["submit", "finish_phase"]


@pytest.mark.parametrize("tools", [["submit"], ["submit", "swap_sites", "build_from_prototype"]])
def test_sites_and_structure_types_are_shown_where_a_tool_takes_them(phase, connect, tools):
    with ModelServer(in_order([("submit", {})], [("finish_phase", REPORT)])) as server:
        connect(server, tools=tools).represent(phase, lambda *_: {"sites": []})
    last = server.requests[-1]
    shown = "sites" in last.results[0], "kesterite" in last.history[0]["content"]
    assert shown == (len(tools) > 1,) * 2


def test_a_phase_at_its_step_limit_still_ends_with_a_report(phase, connect):
    with ModelServer(lambda request: [("relax", {})] if request.tools else GOOD) as server:
        report = connect(server, max_steps=4).represent(phase, lambda *_: {})
    assert (len(server.requests), report.summary) == (5, REPORT["summary"])
    assert "steps for this phase are used up" in server.requests[-1].history[-1]["content"]


def test_a_half_done_phase_goes_on_with_structured_replies(phase, connect):
    script = in_order([("relax", {})], Refusal(400, "No tools."), step("finish_phase", **REPORT))
    with ModelServer(script) as server:
        with pytest.raises(HimatgenError, match="tool_calls"):
            connect(server).represent(phase, lambda *_: {"n": 1})
        connect(server, tool_calls="structured").represent(phase, lambda *_: {"n": 1})
    assert [result["n"] for result in server.requests[-1].results] == [1]


@both_apis
def test_repairs_name_the_fault_and_are_bounded(turn, connect, api):
    with ModelServer(in_order("{}", "x" * 900, "[]")) as server:
        for _ in range(2):  # The second job replays the absence.
            with pytest.raises(Absent, match="no valid reply in 3 tries"):
                connect(server, api=api, max_output_tokens=100).reply(turn)
    told = [request.history[-1]["content"] for request in server.requests]
    assert (len(told), "summary: Field required" in told[1], "cut off" in told[2]) == (
        3,
        True,
        True,
    )


def test_half_a_surrogate_pair_does_not_lose_a_paid_reply(turn, connect):
    with ModelServer(in_order('{"summary": "a\ud83d"}')) as server:
        assert connect(server).reply(turn).summary == "a?"


@both_apis
@pytest.mark.parametrize("tool_calls", ["native", "structured"])
def test_a_long_phase_is_condensed_and_keeps_its_evidence(phase, connect, api, tool_calls):
    made = []

    def tool(name, arguments):
        made.append(f"s-{len(made):03d}")
        sites = [[n, "Al", 0.125, 0.25, 0.375] for n in range(100)]
        found = {"status": "converged", "e_above_hull": len(made) / 1000}
        return {"structure_id": made[-1], "sites": sites, **found}

    def script(request):
        name, arguments = ("relax", {}) if len(made) < 30 else ("finish_phase", REPORT)
        return [(name, arguments)] if request.tools else step(name, **arguments)

    tools = ["relax", "swap_sites", "submit"]
    limits = {"context_tokens": 12_000, "max_output_tokens": 500, "tools": tools}
    with ModelServer(script) as server:
        connect(server, api=api, tool_calls=tool_calls, **limits).represent(phase, tool)
    assert max(sent for sent, _ in server.billed) < 12_000 - 500
    last = server.requests[-1]
    assert "condensed" in last.situation
    assert 0 < len(last.results) < 30
    assert len(last.results[-1]["sites"]) == 100
    shown = json.dumps(last.history).replace("\\", "")
    for number, name in enumerate(made, 1):
        assert f'"{name}"' in shown
        assert f'"e_above_hull":{number / 1000}' in shown


def test_a_prompt_that_cannot_fit_fails_before_any_call(turn, connect):
    with ModelServer(in_order()) as server, pytest.raises(HimatgenError) as error:
        connect(server, context_tokens=1024).reply(turn)
    assert error.match(r"symmetry.pod1.1 at ideation takes about [\d,]+ tokens.*context_tokens")
    assert not server.requests
