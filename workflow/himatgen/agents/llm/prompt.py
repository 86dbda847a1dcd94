"""Renders a turn as a prompt. What all agents share comes first, so that servers can cache it."""

from functools import cache
from importlib.resources import files

import yaml

from himatgen.agents.backend import Turn
from himatgen.agents.llm.apis import Json


@cache
def _texts() -> dict[str, str]:
    return dict(
        yaml.safe_load(files("himatgen.agents").joinpath("prompts/steps.yaml").read_bytes())
    )


def opening(turn: Turn) -> list[Json]:
    briefing = turn.briefing.model_dump_json(exclude_none=True)
    situation = turn.model_dump_json(exclude={"briefing"}, exclude_none=True)
    return [
        {"role": "system", "content": f"{_texts()['shared']}\nBriefing:\n{briefing}"},
        {"role": "user", "content": f"{_texts()[turn.step]}\nYour situation:\n{situation}"},
    ]
