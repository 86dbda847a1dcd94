"""What the Slurm profile says about the cluster, under `default-resources`."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from himatgen.config.fields import describe_errors
from himatgen.errors import HimatgenError
from himatgen.storage import Record


class Site(Record):
    """With no profile every field has its default, and the config alone decides."""

    slurm_account: str | None = None
    slurm_partition: str | None = None
    gpu_partition: str | None = None
    gpu_type: str | None = Field(None, pattern=r"^[\w.]+$")  # The executor takes no other.
    potential_gpus: int | None = Field(None, ge=0, le=1)
    model_calls: Literal["submit_host", "nodes"] | None = None
    max_minutes: int = Field(24 * 60, ge=1)

    @classmethod
    def of(cls, resources: Mapping[str, Any]) -> Self:
        """From the values as they were typed. Resources of other names are Snakemake's."""
        known = {k: str(v).strip("'\"") for k, v in resources.items() if k in cls.model_fields}
        faults = [
            f"{name}: did you mean {meant[0]}?"
            for name in resources.keys() - known.keys()
            if (meant := get_close_matches(name, cls.model_fields, cutoff=0.85))
        ]
        faults += [
            f"{name}: this gives every job a GPU; use potential_gpus and gpu_type"
            for name in ("gpu", "gpu_model")
            if resources.get(name) and "potential_gpus" in known
        ]
        try:
            site = cls.model_validate(known)
        except ValidationError as error:
            faults += describe_errors(error)
        if faults:
            lines = "".join(f"\n  {fault}" for fault in faults)
            raise HimatgenError(f"The profile's `default-resources` are not valid:{lines}")
        return site

    @classmethod
    def of_workflow(cls, workflow: Any) -> Self:
        given = workflow.resource_settings.default_resources or {}
        return cls.of({name: getattr(value, "raw", value) for name, value in given.items()})

    @property
    def is_cluster(self) -> bool:
        return self.potential_gpus is not None
