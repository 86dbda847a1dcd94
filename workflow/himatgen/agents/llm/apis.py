"""The Responses and Chat Completions APIs, behind one shape. Only what is configured is sent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from himatgen.agents.journal import Reply, ToolCall
from himatgen.config.agents import AgentsConfig

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """Never a schema and tools together, which some servers get wrong."""

    history: Sequence[Json]
    schema: Json | None = None
    tools: Sequence[Json] = ()
    unseen_tokens: int = 0  # earlier reasoning, which the history names and the server reads in


def _given(values: Json) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def _usage(answer: Json, sent: str, received: str) -> Json:
    usage = answer.get("usage") or {}
    read, written = usage.get(sent) or None, usage.get(received)  # 0 may mean "not counted".
    if read and written is not None:  # Gemini counts its thinking only in the total.
        written = max(written, (usage.get("total_tokens") or 0) - read)
    return {
        "input_tokens": read,
        "output_tokens": written,
        "cached_tokens": (usage.get(f"{sent}_details") or {}).get("cached_tokens"),
        "reasoning_tokens": (usage.get(f"{received}_details") or {}).get("reasoning_tokens"),
    }


class Responses:
    path = "/responses"

    def body(self, request: Request, config: AgentsConfig) -> Json:
        shape = {"type": "json_schema", "name": "report", "schema": request.schema, "strict": True}
        effort = config.reasoning_effort
        return _given(
            {
                "input": list(request.history),
                "text": {"format": shape} if request.schema else None,
                "tools": [{"type": "function", **tool} for tool in request.tools] or None,
                "max_output_tokens": config.max_output_tokens,
                "temperature": config.temperature,
                "reasoning": {"effort": effort} if effort else None,
            }
        )

    def reply(self, answer: Json) -> Reply:
        if answer.get("error"):
            raise ValueError(answer["error"])
        items = answer["output"]
        said = [item for item in items if item["type"] == "message"]
        # A model may comment on its work in a message before the one that answers.
        parts = said[-1]["content"] if said else ()
        return Reply(
            text="".join(part.get("text") or part.get("refusal") or "" for part in parts),
            tool_calls=tuple(
                ToolCall(call_id=item["call_id"], name=item["name"], arguments=item["arguments"])
                for item in items
                if item["type"] == "function_call"
            ),
            # All of them: a reasoning model needs its reasoning items back beside its calls.
            items=tuple(map(_given, items)),
            cut_off=(answer.get("incomplete_details") or {}).get("reason") == "max_output_tokens",
            **_usage(answer, "input_tokens", "output_tokens"),
        )

    def tool_result(self, call: ToolCall, text: str) -> Json:
        return {"type": "function_call_output", "call_id": call.call_id, "output": text}


class Chat:
    path = "/chat/completions"

    def body(self, request: Request, config: AgentsConfig) -> Json:
        shape = {"name": "report", "schema": request.schema, "strict": True}
        return _given(
            {
                "messages": list(request.history),
                "response_format": request.schema and {"type": "json_schema", "json_schema": shape},
                "tools": [{"type": "function", "function": tool} for tool in request.tools] or None,
                config.max_tokens_field: config.max_output_tokens,
                "temperature": config.temperature,
                "reasoning_effort": config.reasoning_effort,
            }
        )

    def reply(self, answer: Json) -> Reply:
        choice = answer["choices"][0]
        message = choice["message"]
        text, calls = message.get("content") or "", message.get("tool_calls") or None
        item = {
            "role": "assistant",
            "content": text,
            "tool_calls": calls,
            "reasoning_content": message.get("reasoning_content"),
        }
        return Reply(
            text=text or message.get("refusal") or "",
            tool_calls=tuple(
                ToolCall(
                    call_id=call["id"],
                    name=call["function"]["name"],
                    arguments=call["function"]["arguments"],
                )
                for call in calls or ()
            ),
            items=(_given(item),),
            cut_off=choice.get("finish_reason") == "length",
            **_usage(answer, "prompt_tokens", "completion_tokens"),
        )

    def tool_result(self, call: ToolCall, text: str) -> Json:
        return {"role": "tool", "tool_call_id": call.call_id, "content": text}


APIS: dict[str, Responses | Chat] = {"responses": Responses(), "chat": Chat()}
