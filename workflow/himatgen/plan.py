"""What a config asks of the workflow: which jobs, at which paths, depending on which settings."""

from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

from himatgen.agents.journal import refuse_to_pay_again
from himatgen.config import Config, MaceCheckpoint, PotentialName, ReferencesConfig
from himatgen.errors import HimatgenError
from himatgen.organisation.schedule import STAGES
from himatgen.potentials.download import mace_mpa_0_path
from himatgen.references.load import source_files
from himatgen.storage import digest
from himatgen.tasks import load_task

Role = Literal["agents", "screening"]


class Trajectory(NamedTuple):
    task: str
    method: str
    replicate: int


def _plain(setting: PotentialName | MaceCheckpoint | ReferencesConfig) -> Any:
    return setting if isinstance(setting, str) else setting.model_dump(exclude_none=True)


def _potential_id(choice: PotentialName | MaceCheckpoint) -> str:
    return choice if isinstance(choice, str) else f"mace-{digest(_plain(choice))[:8]}"


def _collection_id(choice: ReferencesConfig) -> str:
    return choice.source + (f"-{digest(_plain(choice))[:8]}" if choice.path else "")


class Plan:
    """Potentials and collections have folders named after their settings. So the agents and the
    screening share one job while they agree, and either can change without touching the other."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.folder = f"results/{config.run}"
        self.trajectories = [
            Trajectory(*values)
            for values in product(config.tasks, config.methods, range(1, config.replicates + 1))
        ]
        self._roles = {
            "agents": (config.references, config.potential),
            "screening": (config.screening_references, config.screening_potential),
        }
        self.collections = {_collection_id(c): c for c, _ in self._roles.values()}
        self.potentials = {_potential_id(p): p for _, p in self._roles.values()}
        self.mace_mpa_0 = str(mace_mpa_0_path(Path(config.compute.cache)))

    def check(self) -> None:
        """Refuse what can be seen to fail, or to waste money, before any job starts."""
        for name in self.collections:
            self.collection_files(name)
        for name in self.potentials:
            for path in self.checkpoint_files(name):
                if path != self.mace_mpa_0 and not Path(path).is_file():
                    raise HimatgenError(
                        f"There is no MACE checkpoint {path}. Correct the potential's `path`."
                    )
        for trajectory in self.trajectories:
            refuse_to_pay_again(Path(self.journal(trajectory)), self.agent_settings)

    @property
    def agent_settings(self) -> dict[str, Any]:
        """All that the agents' replies depend on, and so nothing about screening or compute."""
        config = self.config
        return {
            "seed": config.seed,
            "researchers": config.researchers,
            "agents.backend": config.agents.backend,
            "agents.model": config.agents.model,
            "agents.api": config.agents.api,
            "agents.max_steps": config.agents.max_steps,
            "potential": _plain(config.potential),
            "references": _plain(config.references),
            "relaxation": config.relaxation.model_dump(),
            "relaxation_budget": config.relaxation_budget,
        }

    def collection_files(self, name: str) -> list[str]:
        return [str(path) for path in source_files(self.collections[name])]

    def checkpoint_files(self, name: str) -> list[str]:
        choice = self.potentials[name]
        if isinstance(choice, MaceCheckpoint):
            return [str(Path(choice.path).expanduser())]
        return [self.mace_mpa_0] if choice == "mace-mpa-0" else []

    def references(self, role: Role, task: str) -> str:
        collection, potential = self._roles[role]
        names = f"{_collection_id(collection)}/{_potential_id(potential)}"
        return f"{self.folder}/relax_references/{names}/{load_task(task).system}.json"

    def trajectory_folder(self, trajectory: Trajectory) -> str:
        return f"{self.folder}/trajectories/{'/'.join(map(str, trajectory))}"

    def stage_files(self, trajectory: Trajectory, name: str) -> list[str]:
        return [f"{self.trajectory_folder(trajectory)}/{stage}/{name}" for stage in STAGES]

    def ledger(self, trajectory: Trajectory) -> str:
        return self.stage_files(trajectory, "ledger.json")[-1]

    def journal(self, trajectory: Trajectory) -> str:
        return f"{self.trajectory_folder(trajectory)}/journal"
