"""The settings under `compute`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from platformdirs import user_cache_path
from pydantic import Field

from himatgen.config.fields import Integer, Text
from himatgen.storage import Record


def asks_for_gpu(slurm_options: Iterable[str]) -> bool:
    return any(re.match(r"--gpus|-G|--gres=.*gpu|gpu:", word) for word in slurm_options)


class ComputeConfig(Record):
    """Where and how fast the work is done. No change here reruns a finished job."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    reserve_gpu: bool = False
    batched: bool = False
    workers: Integer = Field(4, ge=1, le=256)
    launcher: tuple[Text, ...] = ()
    shard_size: Integer = Field(50, ge=1)
    cache: Text | None = None

    @property
    def cache_folder(self) -> Path:
        return Path(self.cache).expanduser() if self.cache else user_cache_path("himatgen")

    def given(self, slurm_options: Iterable[str]) -> Self:
        """With `device: auto` decided: a GPU that the job or its launcher asks for is used."""
        if self.device != "auto":
            return self
        gpu = asks_for_gpu([*self.launcher, *slurm_options])
        return self.model_copy(update={"device": "cuda" if gpu else "cpu"})
