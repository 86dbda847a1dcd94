"""Opens and saves the stage of a job in which agents speak."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from himatgen.organisation.stage import Stage
from himatgen.report.layout import Trajectory
from himatgen.runtime.job import logged


@contextmanager
def agent_stage(snakemake: Any) -> Iterator[Stage]:
    trajectory = Trajectory.of(snakemake.wildcards)
    # The job of a killed workflow may still be running. Waiting for it saves paying twice.
    with logged(snakemake) as plan, FileLock(Path(plan.trajectory_folder(trajectory), ".lock")):
        stage = Stage.open(
            Path(snakemake.output.messages).parent.name,
            snakemake.input.briefing,
            snakemake.input.get("earlier", ()),
            plan.config.agents_of(plan.methods[trajectory.method]),
            snakemake.params.settings,
            trajectory.replicate,
            plan.journal(trajectory),
            plan.folder,
        )
        yield stage
        stage.save(snakemake.output.messages, snakemake.output.usage)
