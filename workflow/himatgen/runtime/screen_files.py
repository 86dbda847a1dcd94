"""`himatgen screen`: the workflow with no agents, on the user's own files."""

import os
import shutil
from pathlib import Path
from typing import Any, get_args

import yaml

from himatgen.config import load_config
from himatgen.config.potential import PotentialName
from himatgen.config.tasks.files import FOLDER, task_files
from himatgen.errors import HimatgenError
from himatgen.runtime.plan import Plan
from himatgen.storage import replacing, write_text

# Snakemake runs in here, so its records move with the results and the user's folder stays clean.
WORK = ".workflow"
SOURCES = ("bundled", "mp-api", "mp-download")


def _absolute(path: str | Path) -> str:
    # Not resolve(): a linked interpreter is another environment, and a link has its own name.
    return os.path.abspath(Path(path).expanduser())  # noqa: PTH100


def _potential(name: str) -> Any:
    if name in get_args(PotentialName):
        return name
    raise HimatgenError(
        f"Unknown potential {name!r}. Choose {', '.join(get_args(PotentialName))}, or name a MACE "
        "checkpoint in a config file and pass that with --config."
    )


def _anchored(settings: Any, key: str = "") -> Any:
    """The same settings with absolute paths, as the workflow runs in another folder."""
    if isinstance(settings, dict):
        inside = key == "environments"
        return {k: _anchored(v, "python" if inside else k) for k, v in settings.items()}
    if isinstance(settings, list):
        return [_anchored(item, key) for item in settings]
    is_path = key in ("path", "paths", "extra", "cache") or (key == "python" and "/" in settings)
    return _absolute(settings) if is_path and settings else settings


def screen_settings(
    paths: list[str],
    base: Path | None,
    references: str | None,
    potential: str | None,
    task: str | None,
    thresholds: list[float] | None,
    audit: bool,
) -> dict[str, Any]:
    try:
        given = yaml.safe_load(base.read_bytes()) or {} if base else {}
    except yaml.YAMLError as error:
        raise HimatgenError(f"{base} is not valid YAML: {error}") from None
    if not isinstance(given, dict):
        raise HimatgenError(f"{base} must hold keys and values, as config/config.yaml does.")
    config = load_config(given)
    keep = {"thresholds", "relaxation", "audit", "environments", "compute", "predictors"}
    settings = config.model_dump(mode="json", include=keep)
    chosen = config.screening_potential
    settings["potential"] = chosen if isinstance(chosen, str) else chosen.model_dump()
    settings["references"] = config.screening_references.model_dump(mode="json")
    if references is not None:
        source = {"source": references} if references in SOURCES else {"source": "file"}
        path = {} if references in SOURCES else {"path": references}
        settings["references"] = source | path | {"extra": settings["references"]["extra"]}
    if potential is not None:
        settings["potential"] = _potential(potential)
    if thresholds is not None:
        settings["thresholds"] = thresholds
    if not audit:
        settings["audit"] = {"budget": 0}
    imported = {"name": "imported", "paths": sorted(set(map(_absolute, paths))), "task": task}
    return dict(_anchored(settings | {"run": "screen", "tasks": [], "imports": [imported]}))


def prepare(out: Path, settings: dict[str, Any]) -> Path:
    """Write the config, and return the folder in which to run the workflow."""
    work = out / WORK
    if out.exists() and not work.is_dir() and any(out.iterdir()):
        raise HimatgenError(
            f"{out} holds other files, which results could replace. Give --out a new folder."
        )
    plan = Plan(load_config(settings | {"output": str(out)}))
    plan.check()
    for name in plan.tasks.keys() & task_files().keys():
        with replacing(work / FOLDER / f"{name}.yaml") as scratch:
            shutil.copyfile(task_files()[name], scratch)
    write_text(work / "config" / "config.yaml", yaml.safe_dump(settings | {"output": ".."}))
    return work
