"""Opens and saves the stage of a job in which agents speak, with the backend that answers in it."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from himatgen.agents.backend import Backend, CheckIdea
from himatgen.agents.briefing import Briefing
from himatgen.agents.settings import briefing_settings, file_settings, refuse_to_pay_again
from himatgen.agents.usage import Usage
from himatgen.config import Config
from himatgen.config.tasks import Task
from himatgen.locks import Lock
from himatgen.organisation.schedule import role_at
from himatgen.organisation.stage import Stage, read_messages
from himatgen.report.layout import Trajectory
from himatgen.runtime.budgets import note_extension
from himatgen.runtime.job import logged
from himatgen.runtime.plan import Plan
from himatgen.storage import StrPath, digest, read_json, write_json, write_jsonl
from himatgen.tools.ledger import Ledger


def open_backend(plan: Plan, trajectory: Trajectory, stage: str, briefing: Briefing) -> Backend:
    # Imported here, so that a job loads only the backend that it uses.
    config = plan.config.agents_of(plan.methods[trajectory.method])
    if config.backend == "rules":
        from himatgen.agents.rules.backend import RulesBackend

        return RulesBackend(config)
    from himatgen.agents.billing.meter import Meter
    from himatgen.agents.journal import Journal
    from himatgen.agents.llm.backend import ModelBackend
    from himatgen.agents.llm.probe import ProbingServer

    journal, settings = Path(plan.journal(trajectory)), plan.agent_settings(trajectory)
    if not config.replay:
        settings |= file_settings(plan.config) | briefing_settings(briefing, journal)
    refuse_to_pay_again(journal, settings)
    design = plan.first_design(trajectory)
    if (extensions := design.extensions_until(stage)) and not config.replay:
        first_phase = design.extended(extensions).phases[-len(design.phases)]
        note_extension(journal, first_phase, plan.budgets(trajectory)[extensions])
    meter = Meter(config, Path(plan.folder), "/".join(map(str, trajectory)), stage)
    stages = plan.design(trajectory).stages
    server = ProbingServer(config, meter, list(map(role_at, stages)), stages.index(stage))
    return ModelBackend(config, server, Journal(journal, settings))


def trajectory_seed(seed: int, task: str, replicate: int) -> int:
    return int(digest([seed, task, replicate])[:7], 16)


@contextmanager
def stored_stage(
    plan: Plan, trajectory: Trajectory, folder: Path, briefing: StrPath, earlier: Iterable[StrPath]
) -> Iterator[Stage]:
    """The stage that `folder` is named after. What it sent and used is saved there at the end."""
    briefed, start = read_json(briefing, "briefing", Briefing), time.monotonic()
    backend = open_backend(plan, trajectory, folder.name, briefed)
    researchers = plan.config.researchers_of(plan.methods[trajectory.method])
    seed = trajectory_seed(plan.config.seed, briefed.task.name, trajectory.replicate)
    messages, design = read_messages(earlier), plan.first_design(trajectory)
    # A stage knows of no later extension, so it does the same whenever it is run again.
    design = design.extended(design.extensions_until(folder.name))
    yield (stage := Stage(folder.name, briefed, messages, backend, researchers, seed, design))
    write_jsonl(folder / "messages.jsonl", "messages", stage.sent)
    usage = Usage(
        stage=stage.name,
        backend=backend.config.backend,
        researchers=researchers,
        seconds=round(time.monotonic() - start, 2),
        **backend.usage(),
    )
    write_json(folder / "usage.json", "usage", usage)


def _idea_check(task: Task, given: Any, config: Config) -> CheckIdea:
    from himatgen.agents.idea_check import IdeaCheck  # It loads the tools, which takes seconds.
    from himatgen.tools.laboratory import Laboratory

    ledger = Ledger.read(given.ledger) if given.get("ledger") else Ledger()
    return IdeaCheck(
        partial(Laboratory.read, task, given.collection, given.references, config), ledger
    )


@contextmanager
def agent_stage(snakemake: Any) -> Iterator[Stage]:
    trajectory, folder = Trajectory.of(snakemake.wildcards), Path(snakemake.output.messages).parent
    given = snakemake.input
    with (
        logged(snakemake) as plan,
        # The job of a killed workflow may still be running. Waiting for it saves paying twice.
        Lock(folder.parent / ".lock"),
        stored_stage(plan, trajectory, folder, given.briefing, given.get("earlier", ())) as stage,
    ):
        if stage.backend.config.backend != "rules" and role_at(stage.name) != "representative":
            stage.backend.check_idea = _idea_check(stage.briefing.task, given, plan.config)
        yield stage
