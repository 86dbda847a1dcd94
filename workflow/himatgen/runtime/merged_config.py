"""The config that the workflow would run with, for commands that work outside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile
from snakemake.exceptions import WorkflowError
from snakemake.utils import update_config

from himatgen.config import Config, load_config
from himatgen.config.encoding import as_utf8
from himatgen.config.locations import CONFIG
from himatgen.errors import HimatgenError


def read_config(overrides: Sequence[Path]) -> Config:
    """By Snakemake's own reader and merge, so that the two cannot differ."""
    if not overrides and not CONFIG.exists():
        raise HimatgenError(f"There is no {CONFIG} here. Run `himatgen init .` first.")
    settings: dict[str, Any] = {}
    for path in [*([CONFIG] if CONFIG.exists() else []), *overrides]:
        try:
            update_config(settings, load_configfile(as_utf8(path)))
        except WorkflowError as error:
            raise HimatgenError(f"Cannot read {path}: {error}") from None
    return load_config(settings)
