"""Language-model agents: structured replies, and the representatives' tool loop."""

import json

from pydantic import ValidationError

from himatgen.agents.backend import CallTool, Tokens, Turn
from himatgen.agents.journal import Journal
from himatgen.agents.llm.prompt import opening
from himatgen.agents.llm.schemas import function, strict_schema
from himatgen.agents.llm.server import Server
from himatgen.agents.messages import Report
from himatgen.config import AgentsConfig, describe_errors
from himatgen.errors import HimatgenError

MAX_TRIES = 3
FINISH = "finish_phase"


def _faults(error: ValidationError) -> str:
    return "; ".join(describe_errors(error)[:10])


class ModelBackend:
    def __init__(self, config: AgentsConfig, journal: Journal) -> None:
        self.name = str(config.model)
        self._max_steps = config.max_steps
        self._server = Server(config, journal)
        self._schema = strict_schema(Report)

    def tokens(self) -> Tokens:
        return self._server.tokens()

    def reply(self, turn: Turn) -> Report:
        history = opening(turn)
        tries = 0
        while True:
            reply, new = self._server.ask(turn, history, self._schema, ())
            try:
                return Report.model_validate_json(reply.text)
            except ValidationError as error:
                faults = _faults(error)
            # Replayed failures are not counted, or a restart could never get past them.
            if (tries := tries + new) == MAX_TRIES:
                raise HimatgenError(
                    f"{turn.agent} gave no valid report in {MAX_TRIES} tries ({faults}). "
                    "Check that the server enforces JSON schemas; run again to give it more tries."
                )
            history += [
                {"role": "assistant", "content": reply.text},
                {"role": "user", "content": f"That is no valid report: {faults}. Send it again."},
            ]

    def represent(self, turn: Turn, call_tool: CallTool) -> Report:
        from himatgen.tools.catalogue import CATALOGUE  # Stages that only talk never load it.

        finish = function(FINISH, Report, "End your phase with a report. Call it last.")
        tools = [*(function(name, tool) for name, tool in CATALOGUE.items()), finish]
        history = opening(turn)
        steps = idle = 0
        while steps < self._max_steps:
            reply, new = self._server.ask(turn, history, None, tools)
            history += reply.items
            if not reply.tool_calls:
                if (idle := idle + new) == MAX_TRIES:
                    raise HimatgenError(
                        f"{turn.agent} called no tool in {MAX_TRIES} replies. Check that the "
                        "server supports tool calls; run again to give it more tries."
                    )
                history.append({"role": "user", "content": f"Call a tool, or end with {FINISH}."})
                continue
            steps, idle, report = steps + 1, 0, None
            for call in reply.tool_calls:
                if call.name != FINISH:
                    result = call_tool(call.name, call.arguments)
                else:
                    try:
                        report, result = Report.model_validate_json(call.arguments), {}
                    except ValidationError as error:
                        result = {"error": f"Bad arguments. {_faults(error)}"}
                result = result | {"steps_left": self._max_steps - steps}
                history.append(self._server.api.tool_result(call, json.dumps(result)))
            if report is not None:
                return report
        return Report(summary=f"[No report: the phase reached its limit of {steps} steps.]")
