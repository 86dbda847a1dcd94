"""Which sources a config names. A run's plan imports this, so it loads nothing heavy."""

from pathlib import Path

from himatgen.config.knowledge import KnowledgeConfig
from himatgen.literature.tables import PAPERS, RECIPES, check_table


def source_files(config: KnowledgeConfig) -> list[Path]:
    """The local files that the tools will read. One that they could not read is refused here."""
    files = []
    for part, layout in ((config.synthesis, RECIPES), (config.literature, PAPERS)):
        if part.path is not None:
            files.append(Path(part.path).expanduser())
            check_table(files[-1], layout)
    return files
