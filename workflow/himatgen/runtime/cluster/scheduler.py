"""Asks Slurm whether it would take a run's jobs. Nothing is submitted."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile

from himatgen.errors import HimatgenError
from himatgen.runtime.cluster.placement import slurm_options

TIMEOUT_S = 60


def read_profile(folder: Path) -> dict[str, Any]:
    """The profile's settings, with `default-resources` as a mapping whichever way it is written."""
    if not (path := folder / "config.yaml").is_file():
        raise HimatgenError(f"There is no profile {path}. `himatgen init .` writes slurm/.")
    try:
        profile = dict(load_configfile(path))
    except Exception as error:  # Snakemake reports bad input with many kinds of error.
        raise HimatgenError(f"Cannot read {path}: {error} Mend it, and save it as UTF-8.") from None
    given = profile.get("default-resources") or {}
    if isinstance(given, list):
        given = dict(item.partition("=")[::2] for item in given)
    return profile | {"default-resources": given}


def _ask(*command: str, remedy: str) -> str:
    if not shutil.which(command[0]):
        raise HimatgenError(
            f"There is no {command[0]} here. Work on a login node, or load its Slurm module."
        )
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)
    except subprocess.TimeoutExpired:
        raise HimatgenError(f"{command[0]} did not answer. Try again later.") from None
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).split())
        raise HimatgenError(f"`{' '.join(command)}` says: {said}\n{remedy}")
    return done.stdout


def check_status_command(profile: Mapping[str, Any]) -> None:
    settings = _ask("scontrol", "show", "config", remedy="Ask whether the scheduler is down.")
    no_database = re.search(r"^AccountingStorageType\s*=\s*(\S+/none|\(null\))", settings, re.M)
    if no_database and profile.get("slurm-status-command") != "squeue":
        raise HimatgenError(
            "This cluster keeps no accounting database, so Snakemake would never see a job end. "
            "Set `slurm-status-command: squeue` in the profile."
        )


def check_request(resources: Mapping[str, Any]) -> None:
    keys = "gpu_partition, gpu_type" if resources.get("gpu") else "slurm_account, slurm_partition"
    remedy = f"Compare {keys} and max_minutes in the profile with `sinfo -o '%P %l %G'`."
    if resources.get("gpu"):
        remedy += " On a cluster with no GPU, set `potential_gpus: 0`."
    _ask("sbatch", "--test-only", *slurm_options(resources), "--wrap=true", remedy=remedy)
    # The line above passes a job that is too long for its partition, which then waits for ever.
    partition = resources.get("slurm_partition")
    for line in _ask("sinfo", "--noheader", "--format=%P %l", remedy=remedy).splitlines():
        name, limit = line.split()
        chosen = name.rstrip("*") == partition if partition else name.endswith("*")
        if chosen and (time := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit)):
            days, hours, minutes = (int(part or 0) for part in time.groups())
            if (most := (days * 24 + hours) * 60 + minutes) < resources["runtime"]:
                raise HimatgenError(
                    f"The partition {name.rstrip('*')} allows {most} minutes. Set "
                    f"`max_minutes: {most}` in the profile."
                )
