"""Finds the packaged workflow, and hands over to Snakemake."""

import os
import sys
from pathlib import Path

# Set for the workflow, which then shows its own display in place of Snakemake's log.
DISPLAY = "HIMATGEN_DISPLAY"


def snakefile() -> str:
    """The workflow's path, for the `module` directive of another Snakefile."""
    from himatgen.config.locations import workflow_folder  # `import himatgen` stays light.

    return str(workflow_folder() / "Snakefile")


def run_snakemake(*options: str, verbose: bool) -> None:
    """In this process, so that signals and the exit status are Snakemake's own."""
    from snakemake.cli import main

    if not verbose:
        os.environ[DISPLAY] = "1"
    sys.argv = ["snakemake", "-s", snakefile(), *options]
    main()


def utf8_copy(config_file: Path) -> str:
    """The file, or a copy in UTF-8 if it is not: Snakemake reads nothing else."""
    import yaml
    from yaml.reader import Reader

    from himatgen.config.files import read_settings
    from himatgen.storage import digest, write_text

    text = yaml.safe_dump(read_settings(config_file))
    # No needless copy, as a key that was pasted in by mistake has not been refused yet.
    if Reader(config_file.read_bytes()).encoding == "utf-8":
        return str(config_file)
    write_text(copy := Path(".snakemake", "configs", f"{digest(text)}.yaml").absolute(), text)
    return str(copy)
