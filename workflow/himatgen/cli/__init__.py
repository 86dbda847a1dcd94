"""The `himatgen` command. Each module here is one, with `HELP`, `add_arguments` and `main`."""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Iterator, Sequence

from himatgen.config.encoding import as_utf8
from himatgen.config.locations import CONFIG
from himatgen.errors import HimatgenError, plain_errors
from himatgen.runtime.launch import exec_snakemake

# With any of these, the user or a profile decides on the cores.
_SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e")


def _with_readable_configs(options: Sequence[str]) -> Iterator[str]:
    """Snakemake opens these files before it reads the Snakefile."""
    flag = ""
    for option in options:
        if not option.startswith("-"):
            yield as_utf8(option) if flag.startswith("--configfile") else option
        elif option.startswith("--configfile") and "=" in option:
            flag = ""
            yield f"--configfile={as_utf8(option.partition('=')[2])}"
        else:
            yield (flag := option)


def run(options: Sequence[str]) -> None:
    def given(*flags: str) -> bool:
        return any(option.startswith(flags) for option in options)

    if not CONFIG.exists() and not given("--configfile", "--directory", "-d", "--help", "-h"):
        raise HimatgenError(f"There is no {CONFIG} here. Run `himatgen init .` first.")
    cores = [] if given(*_SETS_CORES) or "SNAKEMAKE_PROFILE" in os.environ else ["--cores=all"]
    exec_snakemake(*cores, *_with_readable_configs(options))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="himatgen", description="Design and screen crystals.")
    choices = parser.add_subparsers(dest="command", required=True)
    choices.add_parser("run", help="run the workflow; takes Snakemake's options", add_help=False)
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        command = choices.add_parser(found.name, help=module.HELP, description=module.HELP)
        module.add_arguments(command)
        command.set_defaults(main=module.main)
    return parser


def main() -> None:
    with plain_errors():
        if sys.argv[1:2] == ["run"]:
            run(sys.argv[2:])
        else:
            arguments = _parser().parse_args()
            arguments.main(arguments)
