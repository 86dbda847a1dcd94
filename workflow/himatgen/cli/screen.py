"""`himatgen screen`."""

import argparse
import os
from pathlib import Path

from himatgen.runtime.launch import exec_snakemake

HELP = "screen your own structure files"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="CIF, POSCAR, extended XYZ, folder or ZIP")
    add("--out", type=Path, required=True, metavar="DIR", help="new, or from an earlier screen")
    add(
        "--references",
        metavar="FILE",
        help="a Parquet table, a folder, mp-download or mp-api (default: bundled, Al-Li-V only)",
    )
    add("--potential", metavar="NAME", help="sevennet-l3i5 (default), mace-mpa-0 or chgnet")
    add(
        "--task",
        metavar="NAME",
        help="judge by this task: a system, as in Li-P-S, or a task file's name",
    )
    add("--thresholds", nargs="+", type=float, metavar="X", help="eV/atom (default: 0.1 0.2)")
    add("--cores", type=int, metavar="N", help="default: up to 4")
    add("--no-audit", action="store_true", help="skip phonons and the second potential")
    add("--config", type=Path, metavar="FILE", help="take all other settings from a config file")


def main(arguments: argparse.Namespace) -> None:
    from himatgen.runtime.screen_files import prepare, screen_settings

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
    exec_snakemake(f"--cores={arguments.cores or 'all'}")
