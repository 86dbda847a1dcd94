"""The Responses and Chat Completions APIs, behind one shape. Only what is configured is sent."""

from collections.abc import Sequence
from typing import Any, Protocol

import openai

from himatgen.agents.journal import Reply, ToolCall

Json = dict[str, Any]


class Api(Protocol):
    def body(self, history: Sequence[Json], schema: Json | None, tools: Sequence[Json]) -> Json: ...

    def send(self, client: openai.OpenAI, body: Json) -> Reply: ...

    def tool_result(self, call: ToolCall, text: str) -> Json: ...


class Responses:
    def body(self, history: Sequence[Json], schema: Json | None, tools: Sequence[Json]) -> Json:
        body: Json = {"input": list(history)}
        if schema:
            shape = {"type": "json_schema", "name": "report", "schema": schema, "strict": True}
            body["text"] = {"format": shape}
        if tools:
            body["tools"] = [{"type": "function", **tool} for tool in tools]
        return body

    def send(self, client: openai.OpenAI, body: Json) -> Reply:
        response = client.responses.create(**body)
        return Reply(
            text=response.output_text,
            tool_calls=tuple(
                ToolCall(call_id=item.call_id, name=item.name, arguments=item.arguments)
                for item in response.output
                if item.type == "function_call"
            ),
            # All of them: a reasoning model needs its reasoning items back beside its calls.
            items=tuple(item.to_dict(mode="json", exclude_none=True) for item in response.output),
            input_tokens=response.usage.input_tokens if response.usage else None,
            output_tokens=response.usage.output_tokens if response.usage else None,
        )

    def tool_result(self, call: ToolCall, text: str) -> Json:
        return {"type": "function_call_output", "call_id": call.call_id, "output": text}


class Chat:
    def body(self, history: Sequence[Json], schema: Json | None, tools: Sequence[Json]) -> Json:
        body: Json = {"messages": list(history)}
        if schema:
            shape = {"name": "report", "schema": schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        if tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in tools]
        return body

    def send(self, client: openai.OpenAI, body: Json) -> Reply:
        completion = client.chat.completions.create(**body)
        message = completion.choices[0].message
        calls = [call for call in message.tool_calls or () if call.type == "function"]
        item: Json = {"role": "assistant", "content": message.content or ""}
        if calls:
            item["tool_calls"] = [call.to_dict(mode="json", exclude_none=True) for call in calls]
        return Reply(
            text=message.content or "",
            tool_calls=tuple(
                ToolCall(call_id=c.id, name=c.function.name, arguments=c.function.arguments)
                for c in calls
            ),
            items=(item,),
            input_tokens=completion.usage.prompt_tokens if completion.usage else None,
            output_tokens=completion.usage.completion_tokens if completion.usage else None,
        )

    def tool_result(self, call: ToolCall, text: str) -> Json:
        return {"role": "tool", "tool_call_id": call.call_id, "content": text}


APIS: dict[str, Api] = {"responses": Responses(), "chat": Chat()}
