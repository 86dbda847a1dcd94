import time
from pathlib import Path

from snakemake.io import IOFile

from himatgen.runtime.cluster.interpreters import (
    conda_interpreters,
    environment_file,
    make_python_callable,
)
from himatgen.runtime.cluster.resources import Jobs
from himatgen.runtime.cluster.site import Site
from himatgen.config import load_config
from himatgen.runtime.manifest import begin_run
from himatgen.runtime.plan import Plan
from himatgen.report.layout import Trajectory
from himatgen.properties.shipped import models_digest

with plain_errors():
    CONFIG = load_config(config)
    PLAN = Plan(CONFIG)
    if workflow.is_main_process:
        PLAN.check()
    JOBS = Jobs(PLAN, Site.of_workflow(workflow))

make_python_callable()
CONDA_INTERPRETERS = conda_interpreters(workflow, PLAN)
config["environments"] = CONDA_INTERPRETERS | CONFIG.environments

STARTED = time.time()
RUN = PLAN.folder
TRAJECTORY = f"{RUN}/trajectories/{{task}}/{{method}}/{{replicate}}"
LOGS = f"{RUN}/logs"
TRAJECTORY_LOGS = f"{LOGS}/{{task}}/{{method}}/{{replicate}}"
BRIEFING = f"{RUN}/briefing/{{task}}.json"
CORE_ENV = "../envs/core.yaml"


wildcard_constraints:
    task=r"[\w-]+",
    scope=r"[^/]+",
    method=r"[^/]+",
    collection=r"[\w-]+",
    potential=r"[\w-]+",
    replicate=r"\d+",
    number=r"\d",
    shard=r"\d+",


def checkpoint_files(wildcards):
    """Neither another cache nor another run's download makes mace-mpa-0 a new potential."""
    if wildcards.potential != "mace-mpa-0":
        return PLAN.checkpoint_files(wildcards.potential)
    record = f"{RUN}/potential/mace-mpa-0.json"
    before = Path(record).exists() and workflow.persistence.input(IOFile(record))
    return ancient(before or PLAN.mace_mpa_0)


def folder_of(wildcards):
    return PLAN.trajectory_folder(Trajectory.of(wildcards))


def earlier_messages(stage):
    return lambda wildcards: [
        f"{folder_of(wildcards)}/{name}/messages.jsonl"
        for name in PLAN.design(Trajectory.of(wildcards)).before(stage.format(**wildcards))
    ]


def earlier_ledger(wildcards):
    number = int(wildcards.number) - 1
    return [f"{folder_of(wildcards)}/representative_phase_{number}/ledger.json"] if number else []


def scope_of(wildcards):
    return wildcards.get("scope") or Trajectory.of(wildcards).scope


def screening_collection(wildcards):
    return PLAN.collection("screening", scope_of(wildcards))


def screening_references(wildcards):
    return PLAN.references("screening", scope_of(wildcards))


def validated(trajectory):
    return Path(checkpoints.validate.get(**trajectory._asdict()).output.folder)


def found_systems(wildcards):
    """An open task, or an import with none, tells its chemical systems only by its candidates."""
    trajectories = [] if PLAN.fixed_systems(wildcards.scope) else PLAN.in_scope(wildcards.scope)
    return [validated(trajectory) / "systems.json" for trajectory in trajectories]


def task_record(wildcards):
    return PLAN.task_record(wildcards.get("task") or wildcards.scope)


def agent_settings(wildcards):
    return PLAN.agent_settings(Trajectory.of(wildcards))


def relaxed_shards(wildcards):
    shards = sorted(validated(Trajectory.of(wildcards)).glob("shard_*.jsonl"))
    return [f"{folder_of(wildcards)}/relax/{shard.name}" for shard in shards]


def each_stage(name):
    return [path for t in PLAN.trajectories for path in PLAN.stage_files(t, name)]


def start_run():
    with plain_errors():
        begin_run(PLAN)


def close_run():
    # After a run of early stages only, the tables there are those of an earlier run.
    tables = [Path(RUN, name) for name in ("summary.csv", "provenance.json", "report.html")]
    if all(map(Path.exists, tables)) and max(p.stat().st_mtime for p in tables) >= STARTED:
        from himatgen.report.terminal_summary import closing_text

        print(closing_text(Path(RUN)))
