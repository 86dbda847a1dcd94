"""The catalogue as a model is offered it: as the API's tools, or as one schema for its reply."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from typing import Any

from pydantic import BaseModel

from himatgen.agents.backend import Turn
from himatgen.agents.journal import Reply, ToolCall
from himatgen.agents.llm.apis import Json
from himatgen.agents.llm.render import compact, with_tables, without_geometry
from himatgen.agents.llm.schemas import described, in_words, narrowed, strict_schema
from himatgen.config.agents import AgentsConfig
from himatgen.config.tasks import Task
from himatgen.storage import Record
from himatgen.tools.catalogue import CATALOGUE, SHOWS_SITES
from himatgen.tools.compute.relaxing import Submit

FINISH, MORE = "finish_phase", "more_tools"
# These leave nothing to submit.
SUBMITTING = ("try_structures", "search_formula")
MAIN = (
    *SUBMITTING,
    *("search_collection", "find_analogues", "search_synthesis", "search_literature"),
    *("show_joint_hull", "ask_domain", "answer_question"),
)
_FOR_CONDITIONS = ("look_up_references",)
MAX_CALLS_IN_A_REPLY = 50
MAX_CHOICES = 200  # Servers limit the values that one schema may list.
_SITE_ARGUMENTS = {"indices", "first", "frac_coords"}
_STRUCTURE_ID = re.compile(r"\bs-[a-z]+-\d+-\d+")


class _Call(Record):
    tool: str
    arguments: dict[str, Any]


class _Step(Record):
    call: _Call


def calls_in(reply: Reply) -> tuple[ToolCall, ...]:
    """Read either way, so that a journal still replays after `tool_calls` was changed."""
    if not reply.tool_calls:
        if not reply.text.lstrip().startswith("{"):
            raise ValueError(f"it called no tool; call one, or end with {FINISH}")
        step = _Step.model_validate_json(reply.text).call
        return (ToolCall(call_id="", name=step.tool, arguments=compact(step.arguments)),)
    if len(reply.tool_calls) > MAX_CALLS_IN_A_REPLY:
        raise ValueError(f"it made more than {MAX_CALLS_IN_A_REPLY} calls at once")
    for call in reply.tool_calls:
        # Servers parse the calls in a history, and refuse all of it over a broken one.
        try:
            json.loads(call.arguments)
        except (ValueError, RecursionError):
            raise ValueError(f"the arguments of {call.name[:100]} are not JSON") from None
    return reply.tool_calls


def _values(data: Any, key: str) -> Iterator[str]:
    if isinstance(data, dict):
        if isinstance(data.get(key), str):
            yield data[key]
        data = list(data.values())
    for item in data if isinstance(data, list) else ():
        yield from _values(item, key)


def known_names(turn: Turn, results: Sequence[Json]) -> dict[str, list[str]]:
    """For each argument that names something, all that the agent has been shown. None is ranked."""
    briefing = turn.briefing
    seen = [*(item.model_dump() for item in turn.computed), *results]
    said = " ".join(m.report.model_dump_json() for m in (*turn.memory, *turn.inbox))
    references = [item.name for item in briefing.references]
    references += [item.reference_id for item in briefing.analogues]
    references += [item.name for item in briefing.task.starts]
    # A structure may hold other elements than the task's, as a prototype does at first.
    elements = [*briefing.task.elements, *(e for item in seen for e in item.get("atoms", ()))]
    names: Mapping[str, Iterable[str]] = {
        **dict.fromkeys(("element", "old"), elements),
        **dict.fromkeys(("replacement", "new"), briefing.task.elements),
        "structure_id": [*_values(seen, "structure_id"), *_STRUCTURE_ID.findall(said)],
        "cause": [*turn.causes(), *_values(seen, "result_id")],
        "reference_id": [*references, *_values(seen, "reference_id")],
        "prototype": [item.name for item in briefing.prototypes],
        "question_id": [m.message_id for m in turn.inbox if m.kind == "question"],
    }
    unique = {key: list(dict.fromkeys(values)) for key, values in names.items()}
    return {key: values for key, values in unique.items() if len(values) <= MAX_CHOICES}


class _Finish(Record):
    """End your phase with a report."""

    summary: str
    questions: tuple[str, ...] = ()


class _MoreTools(Record):
    """Have these further tools offered from your next step on."""

    tools: list[str]


class Toolbox:
    """Every schema is paid for in every request, so native calls begin with the main tools.

    Any tool runs when it is called, offered or not: a journal may hold such a call.
    """

    def __init__(
        self, config: AgentsConfig, workable: Sequence[str] | None = None, task: Task | None = None
    ) -> None:
        self._config = config
        names = [x for x in workable or CATALOGUE if x in (config.tools or CATALOGUE)]
        main = (*MAIN, *(_FOR_CONDITIONS if task and task.conditions else ()))
        on_request = config.tool_calls == "native" and not config.tools
        self._further = [name for name in names if on_request and name not in main]
        self._tools: dict[str, type[BaseModel]] = {
            name: CATALOGUE[name] for name in names if name not in self._further
        }
        self._tools |= ({MORE: _MoreTools} if self._further else {}) | {FINISH: _Finish}

    @property
    def names(self) -> list[str]:
        return list(self._tools)

    def offer(self, arguments: str) -> Json:
        wanted = _MoreTools.model_validate_json(arguments).tools
        self._tools |= {name: CATALOGUE[name] for name in self._further if name in wanted}
        if unknown := [name[:100] for name in wanted if name not in self._tools]:
            choice = ", ".join(self._further or self._tools)
            return {"error": f"There is no {unknown[0]}. Choose from: {choice}."}
        return {"offered": wanted}

    def shown(self, name: str, result: Json) -> Json:
        fields = (tool.model_fields for tool in self._tools.values())
        takes_sites = any(_SITE_ARGUMENTS.intersection(arguments) for arguments in fields)
        cannot_ask = takes_sites and SHOWS_SITES not in (*self._tools, *self._further)
        return with_tables(
            result if name == SHOWS_SITES or cannot_ask else without_geometry(result)
        )

    @property
    def functions(self) -> list[Json]:
        return [
            {
                "name": name,
                "description": described(tool),
                "parameters": narrowed(strict_schema(tool), self._config, {"tools": self._further}),
                "strict": True,
            }
            for name, tool in self._tools.items()
        ]

    @property
    def manual(self) -> str:
        return "\n".join(
            f"{name} {in_words(strict_schema(tool))}: {described(tool)}"
            for name, tool in self._tools.items()
        )

    def _forms(self, tool: str, arguments: Json) -> list[Json]:
        """`submit` takes one of two arguments, so each gets a form in which the other is null."""
        if tool != Submit.name:
            return [arguments]
        by_id, typed = (
            _object(**arguments["properties"] | {one: {"type": "string"}, other: {"type": "null"}})
            for one, other in permutations(("structure_id", "cif"))
        )
        # A model whose texts must be bounded spends its steps on text that is no CIF.
        types_cifs = not self._config.max_characters or "build_from_cif" in self._tools
        return [by_id, typed] if types_cifs else [by_id]

    def step_schema(self, choices: Mapping[str, Sequence[str]]) -> Json:
        """One call of any tool whose arguments can be filled at all."""
        options = [
            _object(tool={"type": "string", "enum": [name]}, arguments=arguments)
            for name, tool in self._tools.items()
            for arguments in self._forms(name, strict_schema(tool))
        ]
        # The root of a strict schema must be an object, so the choice lies one level down.
        schema = narrowed(_object(call={"anyOf": options}), self._config, choices)
        assert schema is not None
        return schema


def _object(**properties: Json) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
