"""The `himatgen` command. Each module here is one, with `HELP`, `add_arguments` and `main`."""

import argparse
import importlib
import pkgutil
import sys
from importlib.metadata import version

from himatgen.errors import plain_errors


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="himatgen", description="Design and screen crystals.")
    parser.add_argument("--version", action="version", version=f"himatgen {version('himatgen')}")
    choices = parser.add_subparsers(dest="command", required=True)
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        command = choices.add_parser(found.name, help=module.HELP, description=module.HELP)
        module.add_arguments(command)
        command.set_defaults(main=module.main)
    return parser


def main() -> None:
    parser = _parser()
    arguments, others = parser.parse_known_args()
    if others and arguments.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    arguments.other_options = sys.argv[2:]
    with plain_errors():
        arguments.main(arguments)
