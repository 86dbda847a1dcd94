"""`himatgen fit`."""

import argparse
from pathlib import Path

from himatgen.errors import HimatgenError

HELP = "refit the property predictors from their data, and write their cards"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="laid out as in docs/reference/properties.md")
    add("--out", type=Path, default=Path("models"), metavar="DIR", help="new (default: models)")


def main(arguments: argparse.Namespace) -> None:
    out = arguments.out.expanduser()
    # A fit that stopped halfway would leave old and new models mixed.
    if out.is_file() or any(out.glob("*")):
        raise HimatgenError(f"{out} is not empty. Name a new folder with --out.")

    from himatgen.properties.fitting.fit import fit_all
    from himatgen.properties.shipped import MODELS

    for card in fit_all(arguments.data.expanduser(), out):
        print(f"{card.column}: test {card.metric} {card.test['score']}", flush=True)
    print(f"The models and cards are in {out}. To use them, copy them all to {MODELS}.")
