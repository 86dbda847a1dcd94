"""A model's phase as a representative: the loop of tool calls and their results."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

from pydantic import ValidationError

from himatgen.agents.backend import CallTool
from himatgen.agents.journal import ToolCall
from himatgen.agents.llm.apis import APIS, Json, Request
from himatgen.agents.llm.dialogue import Dialogue, complaint
from himatgen.agents.llm.memory import Exchange, views
from himatgen.agents.llm.prompt import Prompts, report_shape
from himatgen.agents.llm.render import compact
from himatgen.agents.llm.schemas import report_schema
from himatgen.agents.llm.toolbox import FINISH, MORE, SUBMITTING, Toolbox, calls_in, known_names
from himatgen.agents.messages import Report
from himatgen.config.agents import AgentsConfig

EXAMPLE_TOOLS = ("build_from_reference", "substitute_elements", "order_sites", "relax", "submit")
FEW_STEPS = 10  # Told of many more, a model takes them for an invitation.
PHASES = 3  # of a search, and of each extension of its budget
REPAIR_CHARACTERS = 600  # room that a prompt leaves for the note on an invalid reply
SPENT = Report(summary="[The budget was spent, so no report was asked for.]")


def _as_text(exchange: Exchange) -> list[Json]:
    calls = (f'{{"tool":{compact(c.name)},"arguments":{c.arguments}}}' for c in exchange.calls)
    said = "\n".join(f'{{"call":{call}}}' for call in calls)
    return [
        {
            "role": "assistant",
            "content": said if exchange.reply.tool_calls else exchange.reply.text,
        },
        {"role": "user", "content": "\n".join(map(compact, exchange.results))},
    ]


class Representative:
    def __init__(
        self,
        config: AgentsConfig,
        prompts: Prompts,
        dialogue: Dialogue,
        tools: Toolbox,
        call_tool: CallTool,
    ) -> None:
        self._config, self._prompts, self._dialogue = config, prompts, dialogue
        self._call_tool, self._tools = call_tool, tools
        self._exchanges: list[Exchange] = []
        self._results: list[tuple[str, Json]] = []  # whole, each with its tool's name
        self._report: Report | None = None

    def run(self) -> Report:
        for steps_left in reversed(range(self._config.max_steps)):
            reply, calls = self._dialogue.ask(self._fitted, lambda reply: (reply, calls_in(reply)))
            limit = {"steps_left": steps_left} if steps_left < FEW_STEPS else {}
            results = tuple(self._result(call) | limit for call in calls)
            if self._report is not None:
                return self._report
            if self._has_finished():
                return SPENT
            self._exchanges.append(Exchange(reply, calls, results))
        return self._dialogue.ask(
            lambda: self._fitted(last=True), lambda reply: Report.model_validate_json(reply.text)
        )

    def _has_finished(self) -> bool:
        """Once the last phase's budget is spent and all is submitted, a report changes nothing."""
        called = {name for name, _ in self._results}
        is_last = int(self._dialogue.turn.stage.rpartition("_")[2]) % PHASES == 0
        if not is_last or "relax" in called or called.isdisjoint(SUBMITTING):
            return False
        return bool(self._results[-1][1].get("budget_left", 1) < 1)

    def _result(self, call: ToolCall) -> Json:
        try:
            if call.name == FINISH:
                self._report = Report.model_validate_json(call.arguments)
                return {}
            if call.name == MORE:  # Offered or not, as `tool_calls` may change between restarts.
                return self._tools.offer(call.arguments)
        except ValidationError as error:
            return {"error": f"Bad arguments. {complaint(error)}"}
        if self._config.tools and call.name not in self._config.tools:
            return {"error": f"The tools are: {', '.join(self._tools.names)}."}
        self._results.append((call.name, result := self._call_tool(call.name, call.arguments)))
        return self._tools.shown(call.name, result)

    def _fitted(self, last: bool = False) -> Request:
        """The fullest view that fits. If none does, the shortest, which is then refused."""
        spare = {"role": "user", "content": " " * REPAIR_CHARACTERS}
        for record, recent in views(self._exchanges):
            request = self._request(record, recent, last)
            if self._dialogue.fits(replace(request, history=[*request.history, spare])):
                break
        return request

    def _request(self, record: str, recent: Sequence[Exchange], last: bool) -> Request:
        turn, texts = self._dialogue.turn, self._prompts.texts
        native = self._config.tool_calls == "native"
        manual = "" if native else f"{self._tools.manual}\n\n{texts['structured']}"
        history = self._prompts.opening(turn, self._tools.names, manual, record)
        if not native and set(EXAMPLE_TOOLS) <= set(self._tools.names):
            # As turns, since a small model takes little from an example inside its instructions.
            turns = zip(cycle(("user", "assistant")), texts["example"])
            history[1:1] = [{"role": role, "content": text} for role, text in turns]
        unseen = 0
        for exchange in recent:
            if native and exchange.reply.tool_calls and not last:
                api, reply = APIS[self._config.api], exchange.reply
                results = map(api.tool_result, exchange.calls, map(compact, exchange.results))
                history += [*reply.items, *results]
                if any(item.get("type") == "reasoning" for item in reply.items):
                    thought = reply.reasoning_tokens or reply.output_tokens
                    unseen += thought or self._config.max_output_tokens or 0
            else:
                history += _as_text(exchange)
        if last:
            history[-1]["content"] += f"\n\n{texts['closing']}\nIn JSON: {report_shape()}"
            return Request(history, report_schema(self._config))
        if native:
            return Request(history, tools=self._tools.functions, unseen_tokens=unseen)
        shown = [result for _, result in self._results]
        return Request(history, self._tools.step_schema(known_names(turn, shown)))
