"""From a job's resources to its workers' device and launcher."""

import shlex
from collections.abc import Mapping
from typing import Any

from himatgen.config.compute import ComputeConfig

# Those that the Slurm executor would have given to sbatch, had it submitted the job.
_OPTIONS = {
    "slurm_account": "--account",
    "slurm_partition": "--partition",
    "runtime": "--time",
    "mem_mb": "--mem",
    "qos": "--qos",
    "constraint": "--constraint",
    "gres": "--gres",
}


def slurm_options(resources: Mapping[str, Any]) -> list[str]:
    options = [f"{flag}={resources[key]}" for key, flag in _OPTIONS.items() if resources.get(key)]
    if resources.get("gpu"):
        options.append(f"--gpus={':'.join(filter(None, [resources.get('gpu_model'), '1']))}")
    return [*options, *shlex.split(resources.get("slurm_extra") or "")]


def placed(compute: ComputeConfig, resources: Mapping[str, Any]) -> ComputeConfig:
    """The compute settings of one job. Unless told otherwise, a GPU that it is given is used."""
    launcher = compute.launcher
    if resources.get("workers_in") == "job":
        launcher = ()
    elif resources.get("workers_in") == "launcher" and not launcher:
        launcher = ("srun", "--job-name=himatgen-worker", "--ntasks=1", *slurm_options(resources))
    return compute.model_copy(update={"launcher": launcher}).given(slurm_options(resources))
