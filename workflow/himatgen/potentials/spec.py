"""Turn the config's choice of potential into one exact checkpoint."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from himatgen.config import Config
from himatgen.config.potential import PotentialConfig
from himatgen.errors import HimatgenError
from himatgen.potentials.choices import (
    check_family,
    chosen_potentials,
    family_of,
    own_checkpoint,
)
from himatgen.potentials.download import download_paths
from himatgen.potentials.families import FAMILIES, NAMED, OWN
from himatgen.potentials.families.family import Corrections
from himatgen.potentials.process import worker_command, worker_environment
from himatgen.potentials.worker.installed import deciding_versions, survey
from himatgen.storage import Record, file_digest

_COMMON = ("torch", "ase", "numpy", "scipy")


class Potential(Record):
    name: str
    family: str
    checkpoint: str
    sha256: str
    head: str | None = None
    corrections: Corrections
    versions: dict[str, str]  # of the worker's packages
    reach_angstrom: float | None = None  # of a user's checkpoint, which may be moved later


def resolve_potential(
    choice: PotentialConfig, environments: Mapping[str, str], cache: Path
) -> Potential:
    family = family_of(choice)
    corrections: Corrections
    if isinstance(choice, str):
        found = locate_family(family, environments.get(family))
        name, head, corrections = choice, None, NAMED[choice].pretrained[choice].corrections
        path, sha256 = _published(choice, Path(found["folder"]), cache)
    else:
        path = Path(choice.path).expanduser()
        if path.is_file():
            check_family(path)  # First, or the advice would be to install the wrong package.
        found = locate_family(family, environments.get(family))
        name, head, corrections = f"{family}:{path.name}", choice.head, choice.corrections
        sha256 = _digest(name, path, "Correct the potential's `path`.")
    return Potential(
        name=name,
        family=family,
        checkpoint=str(path.absolute()),
        sha256=sha256,
        head=head,
        corrections=corrections,
        versions=found["versions"],
        reach_angstrom=OWN.read_reach(str(path)) if OWN.read_reach and name not in NAMED else None,
    )


def _published(name: str, package: Path, cache: Path) -> tuple[Path, str]:
    weights = NAMED[name].pretrained[name]
    if weights.url:
        path = download_paths(cache)[name]
        remedy = "Run the workflow once with internet access, or copy the file there."
    else:
        path, wheel = package / weights.file, NAMED[name].distributions[0]
        remedy = f"Reinstall it: pip install --force-reinstall --no-deps {wheel}."
    sha256 = _digest(name, path, remedy)
    if weights.sha256 not in (None, sha256):
        raise HimatgenError(f"{path} is not the published {name}. Delete it. {remedy}")
    return path, sha256


def _digest(name: str, path: Path, remedy: str) -> str:
    if not path.is_file():
        raise HimatgenError(f"The checkpoint of {name} is missing: {path}. {remedy}")
    return file_digest(path)


def relocated(potential: Potential, config: Config) -> Potential:
    """Follow a checkpoint that has moved since the record was made. Workers check its hash."""
    path = potential.checkpoint
    if potential.name not in NAMED:
        files = filter(None, map(own_checkpoint, chosen_potentials(config)))
        same = (file for file in files if file.is_file() and file_digest(file) == potential.sha256)
        path = next((str(file.absolute()) for file in same), path)
    elif not Path(path).is_file():
        cache = config.compute.cache_folder
        path = resolve_potential(potential.name, config.environments, cache).checkpoint
    return potential.model_copy(update={"checkpoint": path})


def installed_versions(family: str, environments: Mapping[str, str]) -> dict[str, str] | None:
    """What a worker holds against its record, as now installed. None if that cannot be asked."""
    try:
        found = locate_family(family, environments.get(family))
    except HimatgenError:
        return None
    return deciding_versions(found["versions"], FAMILIES[family].distributions)


def locate_family(family: str, python: str | None) -> dict[str, Any]:
    """Ask the worker's interpreter where the family's package is, without importing it."""
    package = FAMILIES[family].module.partition(".")[0]
    wanted = (*FAMILIES[family].distributions, *_COMMON)
    command = worker_command(python, "installed", package, *wanted)
    try:
        found = _ask(command, python) if python else survey(package, *wanted)
    except (OSError, subprocess.CalledProcessError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not a working Python"
        raise HimatgenError(
            f"Cannot run {command[0]}: {cause}. Set `environments.{family}` to the Python "
            f"interpreter of an environment that has {wanted[0]}."
        ) from None
    if missing := [name for name in wanted if name not in found["versions"]]:
        raise HimatgenError(
            f"{command[0]} lacks {', '.join(missing)}. Install {wanted[0]} in an environment of "
            "its own, as families may need different releases of a package, and set "
            f"`environments.{family}` to its interpreter. If you use no other family, "
            f"pip install {wanted[0]} is enough."
        )
    return found


def _ask(command: list[str], python: str) -> dict[str, Any]:
    output = subprocess.run(
        command,
        env=worker_environment(python),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    return dict(json.loads(output.strip().rpartition("\n")[2]))
