"""`himatgen predict`."""

import argparse
from pathlib import Path

from himatgen.errors import HimatgenError

HELP = "predict the properties of your own structure files"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a structure file, a folder or an archive")
    add("--out", type=Path, required=True, metavar="FILE.csv")


def main(arguments: argparse.Namespace) -> None:
    from himatgen.crystals.collect import collect, input_files, require_structure, skipped_files
    from himatgen.crystals.io.inputs import listed

    out = arguments.out.expanduser()
    files = input_files(arguments.paths)
    if out.exists() and any(file.exists() and out.samefile(file) for file in files):
        raise HimatgenError(f"{out} is one of the inputs. Give --out another name.")
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise HimatgenError(f"--out must name a file that ends in .csv, and {out} does not.")
    require_structure(arguments.paths)

    from himatgen.properties.table import prediction_table
    from himatgen.storage import write_csv

    table = prediction_table(
        (source, f"Unreadable: {problem}" if structure is None else structure)
        for source, structure, problem in collect(arguments.paths)
    )
    unread = table[table["formula"] == ""]
    write_csv(out, table)
    print(f"Wrote {len(table)} rows to {out}; {len(unread)} could not be read.")
    if skipped := skipped_files(arguments.paths):
        reasons = (f"{name}: {reason}" for name, reason in skipped.items())
        print(f"Skipped {len(skipped)} of the files:{listed(reasons)}")
