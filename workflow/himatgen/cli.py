"""The `himatgen` command."""

import argparse
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from himatgen.errors import HimatgenError

CONFIG = Path("config/config.yaml")
# With any of these, the user or a profile decides on the cores.
_SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e")


def workflow_folder() -> Path:
    """Where the Snakefile lies: inside an installed package, or at the top of a checkout."""
    package = Path(__file__).parent
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]


def _snakemake(*options: str) -> None:
    snakefile = str(workflow_folder() / "Snakefile")
    # Replacing this process hands signals and the exit status straight to Snakemake.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", "-s", snakefile, *options])


def init(arguments: argparse.Namespace) -> None:
    for name in (CONFIG, Path("slurm/config.yaml")):
        if (target := arguments.folder / name).exists():
            print(f"Kept {target}")
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(workflow_folder() / name, target)
        print(f"Wrote {target}")
    print(f"Next, in {arguments.folder}: himatgen run")


def run(options: Sequence[str]) -> None:
    def given(*flags: str) -> bool:
        return any(option.startswith(flags) for option in options)

    if not CONFIG.exists() and not given("--configfile", "--directory", "-d", "--help", "-h"):
        raise HimatgenError(f"There is no {CONFIG} here. Run `himatgen init .` first.")
    _snakemake(*([] if given(*_SETS_CORES) else ["--cores=all"]), *options)


def screen(arguments: argparse.Namespace) -> None:
    from himatgen.screen import prepare, screen_settings

    settings = screen_settings(
        arguments.paths,
        arguments.config,
        arguments.references,
        arguments.potential,
        arguments.task,
        arguments.thresholds,
        audit=not arguments.no_audit,
    )
    if arguments.cores:
        settings["compute"]["workers"] = arguments.cores
    os.chdir(prepare(arguments.out, settings))
    _snakemake(f"--cores={arguments.cores or 'all'}")


def dft(arguments: argparse.Namespace) -> None:
    from himatgen.report.dft import hand_off

    hand_off(arguments.results, arguments.candidates, arguments.out)
    print(f"VASP inputs are in {arguments.out}; index.csv says what to compare with what.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="himatgen", description="Design and screen crystals.")
    commands = parser.add_subparsers(dest="command", required=True)

    add = commands.add_parser("init", help="write a project with the demo's config").add_argument
    add("folder", type=Path, metavar="DIR")

    commands.add_parser("run", help="run the workflow; takes Snakemake's options", add_help=False)

    add = commands.add_parser("screen", help="screen your own structure files").add_argument
    add("paths", nargs="+", metavar="PATH", help="CIF, POSCAR, extended XYZ, folder or ZIP")
    add("--out", type=Path, required=True, metavar="DIR", help="new, or from an earlier screen")
    add(
        "--references",
        metavar="FILE",
        help="a Parquet table, a folder, mp-download or mp-api (default: bundled, Al-Li-V only)",
    )
    add("--potential", metavar="NAME", help="sevennet-l3i5 (default), mace-mpa-0 or chgnet")
    add("--task", metavar="NAME", help="accept only this chemical system, as in Li-P-S")
    add("--thresholds", nargs="+", type=float, metavar="X", help="eV/atom (default: 0.1 0.2)")
    add("--cores", type=int, metavar="N", help="default: up to 4")
    add("--no-audit", action="store_true", help="skip phonons and the second potential")
    add("--config", type=Path, metavar="FILE", help="take all other settings from a config file")

    add = commands.add_parser("dft", help="write VASP inputs for chosen candidates").add_argument
    add("results", type=Path, metavar="RESULTS", help="a folder with candidates.parquet")
    add("candidates", nargs="+", metavar="CANDIDATE_ID")
    add("--out", type=Path, required=True, metavar="DIR")
    return parser


def main() -> None:
    try:
        if sys.argv[1:2] == ["run"]:
            run(sys.argv[2:])
        else:
            arguments = _parser().parse_args()
            {"init": init, "screen": screen, "dft": dft}[arguments.command](arguments)
    except HimatgenError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: cannot use {error.filename}: {error.strerror}.")
