"""Renders a turn as a prompt.

It runs from the most widely shared text to the least: the run's, the domain's, the agent's own
notes, its news, and the step. So a server that caches prompts can reuse the longest beginning.
"""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from himatgen.agents.backend import Turn
from himatgen.agents.briefing import Briefing
from himatgen.agents.llm import render
from himatgen.agents.llm.apis import Json
from himatgen.agents.llm.hull_text import hull_text
from himatgen.agents.llm.schemas import in_words, strict_schema
from himatgen.agents.messages import Report
from himatgen.config.agents import AgentsConfig

_SHOWN_ELSEWHERE = ("briefing", "agent", "seat", "domain", "memory", "inbox", "design")


@cache
def packaged() -> dict[str, Any]:
    data = files("himatgen.agents").joinpath("prompts/steps.yaml").read_bytes()
    return dict(yaml.safe_load(data))


def _sections(*parts: tuple[str, str]) -> str:
    return "\n\n".join(f"# {title}\n{text.strip()}" for title, text in parts if text)


class Prompts:
    def __init__(self, config: AgentsConfig) -> None:
        self.texts: dict[str, Any] = {
            **packaged(),
            **{str(k): v for k, v in config.prompts.items()},
        }
        self._domains = {str(name): text for name, text in config.domains.items()}
        # Structure types and analogues are of no use where no tool can build one.
        needs = {"prototypes": "build_from_prototype", "analogues": "substitute_elements"}
        lacking = [part for part, tool in needs.items() if tool not in (config.tools or [tool])]
        self._unshown = ["task", *lacking]
        self._shared: tuple[Briefing, str] | None = None

    def shared(self, briefing: Briefing, design: str | None = None) -> str:
        who = self.texts["designs"][design or "himatgen"]
        if self._shared is None or self._shared[0] is not briefing:
            text = _sections(
                ("What counts", self.texts["shared"]),
                ("Task", briefing.task.statement()),
                ("Briefing", render.fields(briefing, without=self._unshown)),
                ("The hull and its gaps", hull_text(briefing)),
                ("A report, in JSON", in_words(strict_schema(Report))),
            )
            self._shared = briefing, text
        return _sections(("The organisation", who)) + "\n\n" + self._shared[1]

    def opening(self, turn: Turn, tools: str = "", record: str = "") -> list[Json]:
        """`tools` is their manual, where the API does not carry it. `record` is condensed work."""
        own = self._domains.get(turn.domain.name)
        title = (own.title if own else None) or turn.domain.title
        seats = self.texts["seats"]
        part = "" if turn.step == "phase" else seats[turn.seat % len(seats)]
        situation = _sections(
            (f"Your domain: {title}", (own or turn.domain).focus),
            ("You", f"agent: {turn.agent}\n{part}"),
            ("What you said before", "\n\n".join(map(render.message, turn.memory))),
            ("New messages", "\n\n".join(map(render.message, turn.inbox))),
            ("Now", render.fields(turn, without=_SHOWN_ELSEWHERE)),
            ("Your work in this phase, condensed", record),
        )
        system = self.shared(turn.briefing, turn.design)
        # A representative's instructions are long and common to all ten, so they go in front.
        if turn.step == "phase":
            system += "\n\n" + _sections(("Representatives", self.texts["phase"]), ("Tools", tools))
        else:
            situation += "\n\n" + _sections(("What to do", self.texts[turn.step]))
        return [{"role": "system", "content": system}, {"role": "user", "content": situation}]
