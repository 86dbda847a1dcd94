"""`himatgen dft`."""

import argparse
from pathlib import Path

HELP = "write VASP inputs for chosen candidates"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, metavar="RESULTS", help="a folder with candidates.parquet")
    add("candidates", nargs="+", metavar="CANDIDATE_ID")
    add("--out", type=Path, required=True, metavar="DIR")


def main(arguments: argparse.Namespace) -> None:
    from himatgen.dft.hand_off import hand_off

    hand_off(arguments.results.expanduser(), arguments.candidates, arguments.out.expanduser())
    print(f"VASP inputs are in {arguments.out}; index.csv says what to compare with what.")
