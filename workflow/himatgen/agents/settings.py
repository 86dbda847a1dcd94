"""What the agents' replies depend on, and what must hold before any is bought."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from himatgen.agents.briefing import Briefing
from himatgen.agents.journal import CONTENT, bought_under, refuse_to_pay_again
from himatgen.config.agents import AgentsConfig
from himatgen.errors import HimatgenError
from himatgen.storage import digest

LAST_STAGE = "representative_phase_3"

# Stored journals hold a hash of exactly these fields of the briefing.
_TEMPLATES = {"__all__": {"name", "atoms", "space_group", "bonding", "e_above_hull"}}
FIRST_BRIEFING_FIELDS: dict[str, Any] = {
    "task": {"name", "goal", "elements", "stability_goal_ev_per_atom"},
    "collection": True,
    "potential": True,
    "references": _TEMPLATES,
    "prototypes": _TEMPLATES,
}


def reply_settings(config: AgentsConfig) -> dict[str, Any]:
    """A change to any of these makes another experiment.

    Limits, prices and the way to the server are left out: a stopped run must be able to go on with
    others. So are the packaged prompts, which an upgrade may change.
    """
    given = config.model_dump(mode="json", exclude_defaults=True)
    # Only where set, so that a run from before they existed has the same settings as then.
    chosen = {k: v for k, v in given.items() if k in ("models", "temperature", "reasoning_effort")}
    chosen |= {"tools": sorted(config.tools)} if config.tools else {}
    for key in ("prompts", "domains"):
        chosen |= {f"{key}.{name}": digest(text)[:12] for name, text in given.get(key, {}).items()}
    return {
        "agents.backend": config.backend,
        "agents.model": config.model,
        "agents.api": config.api,
        "agents.max_steps": config.max_steps,
        **{f"agents.{key}": value for key, value in sorted(chosen.items())},
    }


def content_settings(briefing: Briefing) -> dict[str, str]:
    """An edited task, reference file or checkpoint changes every prompt, and no setting."""
    parts = {
        "the task": briefing.task.model_dump(mode="json", exclude_defaults=True),
        "the references and their energies": briefing.model_dump(include=FIRST_BRIEFING_FIELDS),
    }
    return {CONTENT + name: digest(part)[:12] for name, part in parts.items()}


def require_cap(config: AgentsConfig) -> None:
    if config.is_paid and not config.cap.is_set:
        raise HimatgenError(
            f"{config.url} may bill for its replies, so this run needs a cap. Set `agents.cap`, as "
            "in {tokens: 5000000} or {cost: 20}, and `agents.max_output_tokens`; `himatgen "
            "estimate` helps to choose. For a server of your own, set `agents.paid: false`."
        )


def _check_tools(names: Iterable[str]) -> None:
    from himatgen.tools.catalogue import CATALOGUE  # Slow to load, and seldom needed here.

    if unknown := [name for name in names if name not in CATALOGUE]:
        raise HimatgenError(
            f"agents.tools: there is no {unknown[0]!r}. The tools are: {', '.join(CATALOGUE)}."
        )


def check_agents(config: AgentsConfig, journals: Iterable[Path], settings: dict[str, Any]) -> None:
    """Runs before any job, in a dry run too, so it needs no key."""
    for journal in journals:
        refuse_to_pay_again(journal, settings)
        started = bought_under(journal) is not None
        if config.replay and not started:
            raise HimatgenError(
                f"There is no journal in {journal} to replay. Name the `run` that has it, or set "
                "`agents.replay: false`."
            )
        if config.tools and not started:
            _check_tools(config.tools)
        # A finished trajectory buys nothing more, so it can be screened again without a cap.
        finished = (journal.parent / LAST_STAGE / "messages.jsonl").exists()
        if config.backend == "openai" and not (config.replay or finished):
            require_cap(config)
