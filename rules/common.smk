import sys
import time
from contextlib import contextmanager
from pathlib import Path

from himatgen.config import load_config
from himatgen.errors import HimatgenError
from himatgen.organisation.schedule import STAGES, stages_before
from himatgen.plan import Plan
from himatgen.run_lock import lock_run
from himatgen.tasks import load_task


@contextmanager
def plain_errors():
    try:
        yield
    except HimatgenError as error:
        sys.exit(f"Error: {error}")


with plain_errors():
    CONFIG = load_config(config)
    PLAN = Plan(CONFIG)
    PLAN.check()

STARTED = time.time()
RUN = PLAN.folder
TRAJECTORY = f"{RUN}/trajectories/{{task}}/{{method}}/{{replicate}}"
LOGS = f"{RUN}/logs"
TRAJECTORY_LOGS = f"{LOGS}/{{task}}/{{method}}/{{replicate}}"
BRIEFING = f"{RUN}/briefing/{{task}}.json"
CORE_ENV = "../envs/core.yaml"

WORKERS = CONFIG.compute.workers
WORKER_MEM_MB = 1000 + 1500 * WORKERS
# Behind a launcher, it is the launcher that asks for the GPU.
GPUS = int(CONFIG.compute.device == "cuda" and not CONFIG.compute.launcher)


wildcard_constraints:
    task=r"[A-Za-z-]+",
    system=r"[A-Za-z-]+",
    method=r"[a-z_]+",
    collection=r"[\w-]+",
    potential=r"[\w-]+",
    replicate=r"\d+",
    number=r"\d",
    shard=r"\d+",


def earlier_messages(stage):
    return lambda wildcards: [
        f"{TRAJECTORY.format(**wildcards)}/{name}/messages.jsonl"
        for name in stages_before(stage.format(**wildcards))
    ]


def earlier_ledger(wildcards):
    number = int(wildcards.number) - 1
    path = f"{TRAJECTORY.format(**wildcards)}/representative_phase_{number}/ledger.json"
    return [path] if number else []


def agent_references(wildcards):
    return PLAN.references("agents", wildcards.task)


def screening_references(wildcards):
    return PLAN.references("screening", wildcards.task)


def validated(wildcards):
    keys = {key: wildcards[key] for key in ("task", "method", "replicate")}
    return Path(checkpoints.validate.get(**keys).output.folder)


def relaxed_shards(wildcards):
    shards = sorted(validated(wildcards).glob("shard_*.jsonl"))
    return [f"{TRAJECTORY.format(**wildcards)}/relax/{shard.name}" for shard in shards]


def each_trajectory(name, task=None):
    return [
        f"{PLAN.trajectory_folder(trajectory)}/{name}"
        for trajectory in PLAN.trajectories
        if task in (None, trajectory.task)
    ]


def each_stage(name):
    return [path for t in PLAN.trajectories for path in PLAN.stage_files(t, name)]


def start_run():
    with plain_errors():
        lock_run(RUN)


def close_run():
    # After a run of early stages only, the tables there are those of an earlier run.
    tables = [Path(RUN, name) for name in ("summary.csv", "provenance.json")]
    if all(map(Path.exists, tables)) and max(p.stat().st_mtime for p in tables) >= STARTED:
        from himatgen.report.closing import closing_text

        print(closing_text(Path(RUN)))
