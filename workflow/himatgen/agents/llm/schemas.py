"""JSON schemas in the strict dialect that OpenAI's structured replies and tool calls take."""

import inspect
from typing import Any

import openai
from pydantic import BaseModel

# Not every server takes these in a strict schema. Replies are checked against them here instead.
_LOCAL_KEYWORDS = ("default", "minLength", "maxLength", "title")


def _portable(schema: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in schema.items() if key not in _LOCAL_KEYWORDS}
    for key in ("properties", "$defs"):
        if key in kept:
            kept[key] = {name: _portable(part) for name, part in kept[key].items()}
    if "anyOf" in kept:
        kept["anyOf"] = [_portable(part) for part in kept["anyOf"]]
    if "items" in kept:
        kept["items"] = _portable(kept["items"])
    return kept


def strict_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = _portable(dict(openai.pydantic_function_tool(model)["function"]["parameters"]))
    schema.pop("description", None)
    return schema


def function(name: str, model: type[BaseModel], description: str | None = None) -> dict[str, Any]:
    return {
        "name": name,
        "description": description or " ".join((inspect.getdoc(model) or "").split()),
        "parameters": strict_schema(model),
        "strict": True,
    }
