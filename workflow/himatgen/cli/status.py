"""`himatgen status`."""

import argparse
from pathlib import Path

from himatgen.errors import HimatgenError

HELP = "show a run's stages, candidates and spend, also while it is going"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, nargs="?", metavar="RESULTS", help="default: the last run started")


def main(arguments: argparse.Namespace) -> None:
    from himatgen.runtime.manifest import MANIFEST
    from himatgen.runtime.status import status_text

    def started(run: Path) -> float:
        return (run / MANIFEST if (run / MANIFEST).exists() else run).stat().st_mtime

    runs = [logs.parent for logs in Path("results").glob("*/logs")]
    if not (run := arguments.results or max(runs, key=started, default=None)):
        raise HimatgenError("There is no run under results/ here. Give a run's folder.")
    print(status_text(run))
