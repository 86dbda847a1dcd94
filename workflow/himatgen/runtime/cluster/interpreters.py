"""Which Python runs the scripts, and which the workers under Snakemake's conda deployment."""

import contextlib
import shlex
import sys
from pathlib import Path
from typing import Any

from himatgen.potentials.choices import conda_file, family_of
from himatgen.runtime.plan import Plan
from himatgen.storage import digest


def make_python_callable() -> None:
    """Snakemake puts `sys.executable` into shell commands unquoted, which a space would break."""
    python = Path(sys.executable)
    if shlex.quote(sys.executable) == sys.executable or not python.is_relative_to(sys.prefix):
        return
    link = Path(".snakemake", f"python-{digest(sys.prefix)[:8]}")
    link.parent.mkdir(exist_ok=True)
    with contextlib.suppress(FileExistsError):
        link.symlink_to(sys.prefix)
    sys.executable = str(link / python.relative_to(sys.prefix))


def conda_interpreters(workflow: Any, plan: Plan) -> dict[str, str]:
    """By family, where Snakemake puts the environments that `environments` does not name.

    It creates them before the first job, because the rule `environment` declares them. They are no
    job's input, so that a run can be taken up with or without conda and repeat nothing.
    """
    from snakemake.deployment.conda import Env
    from snakemake.settings.types import DeploymentMethod

    settings = workflow.deployment_settings
    if DeploymentMethod.CONDA not in settings.deployment_method:
        return {}
    folder = str(Path(settings.conda_prefix or ".snakemake/conda").absolute())
    families = set(map(family_of, plan.potentials.values())) - set(plan.config.environments)
    return {
        family: f"{Env(workflow, str(file), envs_dir=folder).address}/bin/python"
        for family in sorted(families)
        if (file := conda_file(family))
    }
