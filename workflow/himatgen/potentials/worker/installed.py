"""Report where a package lies, and which versions are installed, without importing any."""

import contextlib
import json
from importlib import metadata, util
from pathlib import Path


def main(module: str, *distributions: str) -> None:
    versions = {}
    for name in distributions:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    spec = util.find_spec(module)
    folder = str(Path(spec.origin).parent) if spec and spec.origin else ""
    print(json.dumps({"folder": folder, "versions": versions}))
