"""Report where a package lies, and which versions are installed, without importing any."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from importlib import metadata, util
from pathlib import Path
from typing import Any


def survey(module: str, *distributions: str) -> dict[str, Any]:
    versions = {}
    for name in distributions:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    spec = util.find_spec(module)
    folder = str(Path(spec.origin).parent) if spec and spec.origin else ""
    return {"folder": folder, "versions": versions}


def deciding_versions(versions: Mapping[str, str], distributions: Iterable[str]) -> dict[str, str]:
    """Those that must not change within a run. The build, as in 2.6.0+cpu, may."""
    names = (*distributions, "torch")
    return {name: versions[name].partition("+")[0] for name in names if name in versions}


def main(module: str, *distributions: str) -> None:
    print(json.dumps(survey(module, *distributions)))
