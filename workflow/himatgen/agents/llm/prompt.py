"""Renders a turn as a prompt.

It runs from the most widely shared text to the least: the run's, the step's, the domain's, the
agent's own notes and its news. So a server that caches prompts can reuse the longest beginning.
"""

from collections.abc import Container
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from himatgen.agents.backend import Turn
from himatgen.agents.briefing import Briefing, Template
from himatgen.agents.llm import render
from himatgen.agents.llm.schemas import in_words, strict_schema
from himatgen.agents.messages import Message, Report
from himatgen.config.agents import AgentsConfig
from himatgen.crystals.chemistry import cell_formula

NEAR_HULL_EV_PER_ATOM = 0.02
_SHOWN_ELSEWHERE = (
    *("briefing", "agent", "seat", "domain", "memory", "inbox", "design"),
    *("portfolio", "earlier_shifts"),
)


@cache
def packaged() -> dict[str, Any]:
    data = files("himatgen.agents").joinpath("prompts/steps.yaml").read_bytes()
    return dict(yaml.safe_load(data))


def _sections(*parts: tuple[str, str]) -> str:
    return "\n\n".join(f"# {title}\n{text.strip()}" for title, text in parts if text)


def report_shape() -> str:
    return in_words(strict_schema(Report))


def _hull_phases(references: tuple[Template, ...]) -> tuple[Template, ...]:
    """The lowest form of each formula near the hull. They come lowest first."""
    lowest: dict[frozenset[tuple[str, float]], Template] = {}
    for item in references:
        if item.height_ev_per_atom <= NEAR_HULL_EV_PER_ATOM:
            size = sum(item.atoms.values())
            lowest.setdefault(frozenset((e, n / size) for e, n in item.atoms.items()), item)
    return tuple(lowest.values())


def _remembered(notes: tuple[Message, ...]) -> list[Message]:
    """Each report repeats the ideas that still stand, so only the latest shows them."""
    older = (
        x.model_copy(update={"report": x.report.model_copy(update={"ideas": ()})})
        for x in notes[:-1]
    )
    return [*older, *notes[-1:]]


def within_bounds(turn: Turn, max_items: int | None) -> Turn:
    """Without the analogues that take more substitutions than a reply may list."""
    if not max_items:
        return turn
    fitting = tuple(x for x in turn.briefing.analogues if len(x.substitute) <= max_items)
    briefing = turn.briefing.model_copy(update={"analogues": fitting})
    return turn.model_copy(update={"briefing": briefing})


def briefing_text(briefing: Briefing, tools: Container[str]) -> str:
    """Without what these tools can look up, and without what none of them could build."""
    if "search_collection" in tools and not briefing.task.is_open:
        briefing = briefing.model_copy(update={"references": _hull_phases(briefing.references)})
    builds_analogues = "try_structures" in tools or "substitute_elements" in tools
    unshown = ["task", "prototypes", *([] if builds_analogues else ["analogues"])]
    text = render.fields(briefing, without=unshown)
    if "build_from_prototype" in tools:
        types = (f"{item.name}:{cell_formula(item.atoms)}" for item in briefing.prototypes)
        text += f"\nprototypes, each with the atoms of its classic compound:\n{' '.join(types)}"
    return text


class Prompts:
    def __init__(self, config: AgentsConfig) -> None:
        self.texts: dict[str, Any] = {
            **packaged(),
            **{str(k): v for k, v in config.prompts.items()},
        }
        self._domains = {str(name): text for name, text in config.domains.items()}
        # Researchers can look nothing up, and are shown all that a representative could build.
        building = {"try_structures", "substitute_elements", "build_from_prototype"}
        self._building = building.intersection(config.tools or building)

    def opening(
        self, turn: Turn, tools: Container[str] | None = None, manual: str = "", record: str = ""
    ) -> list[render.Json]:
        """`manual` is that of the `tools`, if the API does not carry it. `record` is older work."""
        briefing, talks = turn.briefing, turn.step != "phase"
        alone = turn.design == "single"
        unshown = (*_SHOWN_ELSEWHERE, "seed", *(["shares"] if alone else []))
        system = _sections(
            ("The organisation", self.texts["designs"][turn.design or "himatgen"]),
            ("What counts", self.texts["shared"]),
            ("Task", briefing.task.statement()),
            ("Briefing", briefing_text(briefing, self._building if tools is None else tools)),
            ("A report, in JSON", report_shape() if talks else ""),
            ("What to do", self.texts[turn.step]),
            ("Your colleagues", "" if talks or alone else self.texts["colleagues"]),
            ("Tools", manual),
        )
        own = self._domains.get(turn.domain.name)
        title = (own.title if own else None) or turn.domain.title
        seats = self.texts["seats"]
        situation = _sections(
            ("Computed so far", render.evidence(turn.computed) if turn.computed else ""),
            (f"Your domain: {title}", (own or turn.domain).focus),
            ("You", f"agent: {turn.agent}\n{seats[turn.seat % len(seats)] if talks else ''}"),
            ("What you said before", "\n\n".join(map(render.message, _remembered(turn.memory)))),
            ("New messages", "\n\n".join(map(render.message, turn.inbox))),
            ("Now", render.fields(turn, without=unshown)),
            ("Your work in this phase, condensed", record),
            ("Reply", self.texts["reply"] if talks else ""),
        )
        return [{"role": "system", "content": system}, {"role": "user", "content": situation}]
