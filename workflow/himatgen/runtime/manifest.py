"""What a run set out to do, so that `himatgen status` needs no config."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from himatgen.runtime.failures import failures_folder
from himatgen.runtime.lock import lock_run
from himatgen.runtime.plan import Plan
from himatgen.storage import Record, write_json

MANIFEST = Path("logs", "outline.json")


class PlannedTrajectory(Record):
    """One trajectory. Paths start from the run's folder."""

    folder: str
    stages: tuple[str, ...]  # the agents'
    relaxation_budget: int | None


class Manifest(Record):
    started: datetime
    courses: tuple[PlannedTrajectory, ...]


def begin_run(plan: Plan) -> None:
    lock_run(plan.folder)
    shutil.rmtree(failures_folder(plan.folder), ignore_errors=True)
    courses = tuple(
        PlannedTrajectory(
            folder=str(Path(plan.trajectory_folder(trajectory)).relative_to(plan.folder)),
            stages=tuple(Path(path).parent.name for path in plan.stage_files(trajectory, "file")),
            relaxation_budget=None if trajectory in plan.imports else plan.config.relaxation_budget,
        )
        for trajectory in plan.trajectories
    )
    outline = Manifest(started=datetime.now(UTC), courses=courses)
    write_json(Path(plan.folder, MANIFEST), "outline", outline)
