"""What a config asks of the workflow: which files and settings each job depends on."""

import re
from pathlib import Path
from typing import Any

from himatgen.agents.settings import check_agents, reply_settings
from himatgen.config import Config
from himatgen.config.potential import MaceCheckpoint
from himatgen.crystals.collect import input_files
from himatgen.errors import HimatgenError
from himatgen.literature.sources import source_files as knowledge_files
from himatgen.organisation.schedule import HIMATGEN
from himatgen.potentials.download import mace_mpa_0_path
from himatgen.references.load import source_files
from himatgen.report.layout import Layout, Trajectory, plain_setting
from himatgen.storage import digest


class Plan(Layout):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.mace_mpa_0 = str(mace_mpa_0_path(config.compute.cache_folder))

    def check(self) -> None:
        """Refuse what can be seen to fail, or to lose work or money, before any job starts."""
        if self.folder == "." or set(self.folder) & set("{}"):
            raise HimatgenError("output: name a folder of its own, with no braces in its path.")
        read = [path for name in self.collections for path in self.collection_files(name)]
        read += [path for trajectory in self.imports for path in self.import_files(trajectory)]
        for path in (self.folder, *read):
            if found := re.search(r"<[a-z][a-z0-9_]*>", path):
                raise HimatgenError(f"Snakemake takes {found[0]} for a variable. Rename {path}.")
        for name in self.potentials:
            for path in self.checkpoint_files(name):
                if path != self.mace_mpa_0 and not Path(path).is_file():
                    raise HimatgenError(
                        f"There is no MACE checkpoint {path}. Correct the potential's `path`."
                    )
        self._check_inputs_lie_apart()
        knowledge_files(self.config.knowledge)
        for predictor in self.config.predictors:
            if not predictor.file().is_file():
                raise HimatgenError(f"predictors: there is no file {predictor.path}.")
        for name in dict.fromkeys(trajectory.task for trajectory in self.searches):
            if self.tasks[name].is_open and self.config.references.source in ("bundled", "mp-api"):
                raise HimatgenError(
                    f"The task {name} allows {len(self.tasks[name].elements)} elements, so it "
                    "needs a whole collection at hand. Set `references` to "
                    "`{source: mp-download}` or `{source: file, path: ...}`."
                )
        for t in self.searches:
            agents = self.config.agents_of(self.methods[t.method])
            check_agents(agents, [Path(self.journal(t))], self.agent_settings(t))

    def _check_inputs_lie_apart(self) -> None:
        results = Path(self.folder).resolve()
        read = [path for paths in self.imports.values() for path in paths]
        read += [path for c in self.collections.values() for path in (c.path, *c.extra) if path]
        for name in read:
            path = Path(name).expanduser().resolve()
            if path.is_relative_to(results) or results.is_relative_to(path):
                raise HimatgenError(
                    f"The input {name} and the results folder {results} lie one inside the other, "
                    "so results could replace inputs or be read as such. Put the results elsewhere."
                )

    def agent_settings(self, trajectory: Trajectory) -> dict[str, Any]:
        """All that the agents' replies depend on, and so nothing about screening or compute."""
        config, method, task = self.config, self.methods[trajectory.method], trajectory.task
        sources = config.knowledge.model_dump(exclude_defaults=True)
        # Only where they apply: Snakemake reruns a finished job whose settings gain a key.
        particular = {
            "task": digest(self.task_terms(task))[:12] if self.task_record(task) else None,
            "method": method.method if method.method != HIMATGEN.name else None,
            "first_reports": method.first_reports,
            **{f"knowledge.{name}": source for name, source in sources.items()},
        }
        return {
            "seed": config.seed,
            "researchers": config.researchers_of(method),
            **reply_settings(config.agents_of(method)),
            "potential": plain_setting(config.potential),
            "references": {"source": config.references.source} | plain_setting(config.references),
            "relaxation": config.relaxation.model_dump(),
            "relaxation_budget": config.relaxation_budget,
            **{key: value for key, value in particular.items() if value},
        }

    def collection_files(self, name: str) -> list[str]:
        return [str(path) for path in source_files(self.collections[name])]

    def checkpoint_files(self, name: str) -> list[str]:
        choice = self.potentials[name]
        if isinstance(choice, MaceCheckpoint):
            return [str(Path(choice.path).expanduser())]
        return [self.mace_mpa_0] if choice == "mace-mpa-0" else []

    def import_files(self, trajectory: Trajectory) -> list[str]:
        return [str(path) for path in input_files(self.imports[trajectory])]
