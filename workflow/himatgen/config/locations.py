"""Where a project keeps its config, and where the packaged workflow lies."""

from pathlib import Path

CONFIG = Path("config/config.yaml")


def workflow_folder() -> Path:
    """Where the Snakefile lies: inside an installed package, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]
