"""The `himatgen` command."""

import argparse
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

CONFIG = Path("config/config.yaml")
# With any of these, the user or a profile decides on the cores.
_SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e")


def workflow_folder() -> Path:
    """Where the Snakefile lies: inside an installed package, or at the top of a checkout."""
    package = Path(__file__).parent
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]


def init(folder: Path) -> None:
    for name in (CONFIG, Path("slurm/config.yaml")):
        if (target := folder / name).exists():
            print(f"Kept {target}")
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(workflow_folder() / name, target)
        print(f"Wrote {target}")
    print(f"Next, in {folder}: himatgen run")


def run(options: Sequence[str]) -> None:
    def given(*flags: str) -> bool:
        return any(option.startswith(flags) for option in options)

    if not CONFIG.exists() and not given("--configfile", "--directory", "-d", "--help", "-h"):
        sys.exit(f"There is no {CONFIG} here. Run `himatgen init .` first.")
    cores = [] if given(*_SETS_CORES) else ["--cores", "all"]
    snakefile = str(workflow_folder() / "Snakefile")
    # Replacing this process hands signals and the exit status straight to Snakemake.
    command = [sys.executable, "-m", "snakemake", *cores, "--snakefile", snakefile, *options]
    os.execv(sys.executable, command)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="himatgen", description="Design and screen crystals.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("init", help="write a project with the demo's config").add_argument(
        "folder", type=Path, metavar="DIR"
    )
    commands.add_parser("run", help="run the workflow; takes Snakemake's options", add_help=False)
    arguments, options = parser.parse_known_args(argv)
    if arguments.command == "run":
        run(options)
        return
    if options:
        parser.error(f"unrecognized arguments: {' '.join(options)}")
    try:
        init(arguments.folder)
    except OSError as error:
        sys.exit(f"Cannot write {error.filename}: {error.strerror}.")
