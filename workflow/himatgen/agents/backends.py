"""Opens the backend that the config names, for one stage."""

from pathlib import Path
from typing import Any

from himatgen.agents.backend import Backend
from himatgen.config.agents import AgentsConfig, Role


def role_at(stage: str) -> Role:
    if stage.startswith("representative_phase"):
        return "representative"
    return "pi" if stage.startswith("pi_round") else "researcher"


def open_backend(
    config: AgentsConfig, stage: str, journal: Path, settings: dict[str, Any], run_folder: Path
) -> Backend:
    # Imported here, so that a job loads only the backend that it uses.
    if settings.get("method") == "substitution":
        from himatgen.agents.substitution import SubstitutionBackend

        return SubstitutionBackend()
    if config.backend == "rules":
        from himatgen.agents.rules.backend import RulesBackend

        return RulesBackend()
    from himatgen.agents.billing.meter import Meter
    from himatgen.agents.journal import Journal
    from himatgen.agents.llm.backend import ModelBackend
    from himatgen.agents.llm.server import Server

    meter = Meter(config, run_folder, "/".join(journal.parts[-4:-1]), stage)
    server = Server(config, str(config.model_for(role_at(stage))), meter)
    return ModelBackend(config, server, Journal(journal, settings))
