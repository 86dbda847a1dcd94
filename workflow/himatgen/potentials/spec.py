"""Turn the config's choice of potential into one exact checkpoint."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, cast, get_args

from himatgen.config.potential import Family, MaceCheckpoint, PotentialName
from himatgen.errors import HimatgenError
from himatgen.potentials.download import mace_mpa_0_path, recorded_hash
from himatgen.potentials.process import worker_command, worker_environment
from himatgen.storage import Record, file_digest

Corrections = Literal["mp2020", "none", "included"]

# The weights that ship in their makers' wheels: family, path in the package, corrections.
_IN_WHEEL: dict[str, tuple[Family, str, Corrections]] = {
    "sevennet-l3i5": (
        "sevennet",
        "pretrained_potentials/SevenNet_l3i5/checkpoint_l3i5.pth",
        "mp2020",
    ),
    "sevennet-0": (
        "sevennet",
        "pretrained_potentials/SevenNet_0__11Jul2024/checkpoint_sevennet_0.pth",
        "mp2020",
    ),
    "chgnet": ("chgnet", "pretrained/0.3.0/chgnet_0.3.0_e29f68s314m37.pth.tar", "included"),
}
_MODULES: dict[Family, str] = {"mace": "mace", "sevennet": "sevenn", "chgnet": "chgnet"}
_DISTRIBUTIONS: dict[Family, tuple[str, ...]] = {
    "mace": ("mace-torch", "e3nn"),
    "sevennet": ("sevenn", "e3nn"),
    "chgnet": ("chgnet",),
}
_COMMON = ("torch", "ase", "numpy", "scipy")


class Potential(Record):
    name: str
    family: Family
    checkpoint: str
    sha256: str
    head: str | None = None
    corrections: Corrections
    versions: dict[str, str]  # of the worker's packages


def family_of(choice: PotentialName | MaceCheckpoint) -> Family:
    return _IN_WHEEL[choice][0] if isinstance(choice, str) and choice in _IN_WHEEL else "mace"


def relocated(potential: Potential, environments: Mapping[Family, str], cache: Path) -> Potential:
    """Follow a named checkpoint whose environment or cache has moved. Workers check its hash."""
    if potential.name not in get_args(PotentialName) or Path(potential.checkpoint).is_file():
        return potential
    found = resolve_potential(cast(PotentialName, potential.name), environments, cache)
    return potential.model_copy(update={"checkpoint": found.checkpoint})


def resolve_potential(
    choice: PotentialName | MaceCheckpoint, environments: Mapping[Family, str], cache: Path
) -> Potential:
    family: Family = "mace"
    corrections: Corrections = "mp2020"
    head = None
    if isinstance(choice, MaceCheckpoint):
        path = Path(choice.path).expanduser()
        name, head, corrections = f"mace:{path.name}", choice.head, choice.corrections
        remedy = "Correct the potential's `path`."
        found = locate_family(family, environments.get(family))
    elif choice == "mace-mpa-0":
        name, path = choice, mace_mpa_0_path(cache)
        remedy = "Run the workflow once with internet access, or copy the file there."
        found = locate_family(family, environments.get(family))
    else:
        family, inside, corrections = _IN_WHEEL[choice]
        found = locate_family(family, environments.get(family))
        name, path = choice, Path(found["folder"]) / inside
        remedy = (
            f"Reinstall it: pip install --force-reinstall --no-deps {_DISTRIBUTIONS[family][0]}."
        )
    if not path.is_file():
        raise HimatgenError(f"The checkpoint of {name} is missing: {path}. {remedy}")
    sha256 = file_digest(path)
    if choice == "mace-mpa-0" and recorded_hash(path) not in (None, sha256):
        raise HimatgenError(
            f"{path} is not the file that was downloaded. Delete it to download it again."
        )
    return Potential(
        name=name,
        family=family,
        checkpoint=str(path.absolute()),
        sha256=sha256,
        head=head,
        corrections=corrections,
        versions=found["versions"],
    )


def locate_family(family: Family, python: str | None) -> dict[str, Any]:
    """Ask the worker's interpreter where the family's package is, without importing it."""
    wanted = (*_DISTRIBUTIONS[family], *_COMMON)
    command = worker_command(python, "installed", _MODULES[family], *wanted)
    try:
        output = subprocess.run(
            command,
            env=worker_environment(python),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        found: dict[str, Any] = json.loads(output.strip().rpartition("\n")[2])
    except (OSError, subprocess.CalledProcessError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not a working Python"
        raise HimatgenError(
            f"Cannot run {command[0]}: {cause}. Set `environments.{family}` to the Python "
            f"interpreter of an environment that has {wanted[0]}."
        ) from None
    if missing := [name for name in wanted if name not in found["versions"]]:
        raise HimatgenError(
            f"{command[0]} lacks {', '.join(missing)}. Run pip install {wanted[0]}, or "
            f"set `environments.{family}` to an interpreter that has {wanted[0]}. MACE and "
            "SevenNet cannot share an environment."
        )
    return found
