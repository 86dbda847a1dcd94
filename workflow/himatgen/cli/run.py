"""`himatgen run`."""

import argparse
import os
from pathlib import Path

from himatgen.config.locations import CONFIG
from himatgen.errors import HimatgenError
from himatgen.runtime.launch import run_snakemake, utf8_copy

HELP = "run the project in this folder; a stopped run goes on where it was"
# With any of these, the user or a profile decides on the cores.
_SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e")
_ONLY_TELLS = ("-n", "--dry-run", "--dryrun", "--summary", "--dag", "--list", "--lint")
USUAL_OPTIONS = {
    "--configfile FILE": "override config/config.yaml, key by key",
    "--config KEY=VALUE": "override one setting, as in 'thresholds=[0.03]'",
    "--cores N": "default: all",
    "--profile slurm": "submit the jobs to a cluster",
    "--dry-run": "list the jobs that would run, and why; also -n",
    "--verbose": "show Snakemake's log in place of the progress display",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "himatgen run [OPTION ...]"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    usual = "".join(f"  {option:<21} {text}\n" for option, text in USUAL_OPTIONS.items())
    parser.epilog = f"usual options:\n{usual}\nAll others go to Snakemake: see `snakemake --help`."
    parser.allow_abbrev = False


def _with_readable_configs(options: list[str]) -> list[str]:
    """Snakemake opens these files before it reads the Snakefile."""
    readable, flag = [], ""
    for option in options:
        if option.startswith("--configfile") and "=" in option:
            flag, option = "", f"--configfile={utf8_copy(Path(option.partition('=')[2]))}"
        elif option.startswith("-"):
            flag = option
        elif flag.startswith("--configfile"):
            option = utf8_copy(Path(option))
        readable.append(option)
    return readable


def main(arguments: argparse.Namespace) -> None:
    options = [option for option in arguments.other_options if option != "--verbose"]

    def given(*flags: str) -> bool:
        return any(option.startswith(flags) for option in options)

    if not CONFIG.exists() and not given("--configfile", "--directory", "-d"):
        raise HimatgenError(f"There is no {CONFIG} here. Run `himatgen init .` first.")
    cores = [] if given(*_SETS_CORES) or "SNAKEMAKE_PROFILE" in os.environ else ["--cores=all"]
    verbose = "--verbose" in arguments.other_options or given(*_ONLY_TELLS)
    if not given(*_ONLY_TELLS):
        from himatgen.runtime.warm_start import LAST_RULES, start_job_server

        # Now, so that its imports overlap with Snakemake's own.
        start_job_server([*LAST_RULES, "figures", "hull_plot"])
    run_snakemake(*cores, *_with_readable_configs(options), verbose=verbose)
