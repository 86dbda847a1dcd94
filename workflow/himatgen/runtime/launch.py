"""Finds the packaged workflow, and hands over to Snakemake."""

import os
import sys

from himatgen.config.locations import workflow_folder


def snakefile() -> str:
    """The workflow's path, for the `module` directive of another Snakefile."""
    return str(workflow_folder() / "Snakefile")


def snakemake_command(*options: str) -> list[str]:
    return [sys.executable, "-P", "-m", "snakemake", "-s", snakefile(), *options]


def exec_snakemake(*options: str) -> None:
    # Replacing this process hands signals and the exit status straight to Snakemake.
    os.execv(sys.executable, snakemake_command(*options))
