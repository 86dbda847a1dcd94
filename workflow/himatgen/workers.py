"""Turns the `compute` and `environments` settings into a job's potential workers."""

from dataclasses import dataclass

from himatgen.config import Config, RelaxationConfig
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import Potential


@dataclass(frozen=True)
class Workers:
    config: Config
    threads: int

    def relaxer(self, potential: Potential, settings: RelaxationConfig) -> Relaxer:
        compute = self.config.compute
        return Relaxer(
            potential,
            settings,
            cache=compute.cache_folder,
            workers=self.threads,
            python=self.config.environments.get(potential.family),
            launcher=compute.launcher,
            device=compute.device,
            # A run may use two potentials, and only MACE can be batched.
            batched=compute.batched and potential.family == "mace",
            secrets=[name for name in [self.config.agents.api_key_env] if name],
        )
