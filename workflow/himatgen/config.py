"""Every setting, with its default and its limits. config/README.md explains them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from platformdirs import user_cache_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    model_validator,
)

from himatgen.errors import HimatgenError
from himatgen.storage import Record
from himatgen.tasks import canonical_system

T = TypeVar("T")


def _not_a_truth_value(value: Any) -> Any:
    # YAML reads `yes` and `off` as booleans, which would pass for 1 and 0.
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _no_repeats(values: tuple[T, ...]) -> tuple[T, ...]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"{value} is listed twice")
    return values


def _folder_name(value: Any) -> str:
    # YAML reads `run: 2027-01-01` as a date and `run: 3` as a number.
    if value is None or not re.fullmatch(r"\w[\w.+-]{0,99}", str(value)):
        raise ValueError(
            "use up to 100 letters, digits and _ . + -, starting with a letter or digit"
        )
    return str(value)


Integer = Annotated[int, BeforeValidator(_not_a_truth_value)]
Number = Annotated[float, BeforeValidator(_not_a_truth_value)]
Text = Annotated[str, Field(min_length=1)]
# No user:password@ part and no ?query, which may hold a key: settings are stored with the results.
Url = Annotated[str, Field(pattern=r"^https?://[^\s@/?#]+(/[^\s?#]*)?$")]
Paths = Annotated[tuple[Text, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Name = Annotated[str, BeforeValidator(_folder_name)]
System = Annotated[str, AfterValidator(canonical_system)]
Entries = Annotated[tuple[T, ...], AfterValidator(_no_repeats)]

Family = Literal["mace", "sevennet", "chgnet"]
PotentialName = Literal["sevennet-l3i5", "mace-mpa-0", "chgnet"]


class MaceCheckpoint(Record):
    path: Text
    head: Text | None = None
    # No default: only the user knows whether the checkpoint was trained on MP's PBE energies.
    corrections: Literal["mp2020", "none"]


PotentialConfig = Annotated[
    Annotated[PotentialName, Tag("<name>")] | Annotated[MaceCheckpoint, Tag("<checkpoint>")],
    Discriminator(lambda v: "<checkpoint>" if isinstance(v, dict | Record) else "<name>"),
]


class ReferencesConfig(Record):
    source: Literal["bundled", "file", "mp-api", "mp-download"] = "bundled"
    path: Text | None = None
    extra: Paths = ()
    url: Url | None = None

    @model_validator(mode="after")
    def _path_goes_with_file(self) -> Self:
        if self.source == "file" and self.path is None:
            raise ValueError("`source: file` needs `path`: a Parquet table or a folder")
        if self.source != "file" and self.path is not None:
            raise ValueError("`path` is only read with `source: file`; set that, or `path: null`")
        if self.url is not None and not self.source.startswith("mp-"):
            raise ValueError("`url` is only read with `source: mp-api` or `mp-download`")
        return self


class AgentsConfig(Record):
    backend: Literal["rules", "openai"] = "rules"
    model: Text | None = None
    base_url: Url | None = None
    api: Literal["responses", "chat"] = "responses"
    api_key_env: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")] | None = None
    concurrency: Integer = Field(16, ge=1, le=256)
    max_steps: Integer = Field(60, ge=1, le=1000)

    @model_validator(mode="after")
    def _model_goes_with_openai(self) -> Self:
        if self.backend == "openai" and self.model is None:
            raise ValueError("`backend: openai` needs `model`")
        if self.backend == "rules" and (self.model or self.base_url):
            raise ValueError(
                "`backend: rules` uses no model; set `backend: openai`, "
                "or `model: null` and `base_url: null`"
            )
        return self


class RelaxationConfig(Record):
    """What a relaxed structure depends on, beside the potential."""

    fmax_ev_per_angstrom: Number = Field(0.05, gt=0, le=1)
    max_steps: Integer = Field(500, ge=1, le=100_000)


class ScreeningConfig(Record):
    potential: PotentialConfig | None = None
    references: ReferencesConfig | None = None


class ImportConfig(Record):
    name: Name
    paths: Paths = Field(min_length=1)
    task: System | None = None


class AuditConfig(Record):
    budget: Integer = Field(10, ge=0, le=10_000)
    max_e_above_hull: Number = Field(0.10, ge=0, le=1)
    second_potential: PotentialConfig | None = None


class ComputeConfig(Record):
    """Where and how fast the work is done. No change here reruns a finished job."""

    device: Literal["cpu", "cuda"] = "cpu"
    batched: bool = False
    workers: Integer = Field(4, ge=1, le=256)
    launcher: tuple[Text, ...] = ()
    shard_size: Integer = Field(50, ge=1)
    cache: Text | None = None

    @property
    def cache_folder(self) -> Path:
        return Path(self.cache).expanduser() if self.cache else user_cache_path("himatgen")


class Config(Record):
    run: Name = "demo"
    output: Text | None = None
    tasks: Entries[System] = ("Al-Li-V",)
    methods: Entries[Literal["himatgen"]] = ("himatgen",)
    imports: tuple[ImportConfig, ...] = ()
    replicates: Integer = Field(1, ge=1, le=100)
    seed: Integer = Field(0, ge=0)
    researchers: Integer = Field(100, ge=10, le=1000, multiple_of=10)
    agents: AgentsConfig = AgentsConfig()
    potential: PotentialConfig = "sevennet-l3i5"
    references: ReferencesConfig = ReferencesConfig()
    relaxation_budget: Integer = Field(150, ge=1, le=100_000)
    thresholds: Entries[Annotated[Number, Field(ge=0, le=1)]] = (0.10, 0.20)
    relaxation: RelaxationConfig = RelaxationConfig()
    screening: ScreeningConfig = ScreeningConfig()
    audit: AuditConfig = AuditConfig()
    environments: dict[Family, Text] = Field(default_factory=dict)
    compute: ComputeConfig = ComputeConfig()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if not self.thresholds:
            raise ValueError("thresholds: needs at least one entry")
        if not (self.tasks and self.methods) and not self.imports:
            raise ValueError("tasks, methods: both need an entry, unless there are `imports`")
        names = [*self.methods, *(item.name for item in self.imports)]
        if len(set(names)) < len(names):
            raise ValueError("imports: each needs a `name` of its own, which is no method's")
        used = (self.potential, self.screening_potential, self.audit.second_potential)
        if self.compute.batched and set(used) <= {"sevennet-l3i5", "chgnet", None}:
            raise ValueError("compute.batched: needs a MACE potential")
        if self.audit.second_potential == self.screening_potential:
            raise ValueError("audit.second_potential: must differ from the screening's potential")
        return self

    @property
    def screening_potential(self) -> PotentialName | MaceCheckpoint:
        return self.screening.potential or self.potential

    @property
    def screening_references(self) -> ReferencesConfig:
        return self.screening.references or self.references


def describe_errors(error: ValidationError) -> list[str]:
    """One `key: problem` line per fault. Values are left out, since one may be a secret."""
    lines = []
    for fault in error.errors():
        key = ".".join(str(part) for part in fault["loc"] if not str(part).startswith(("<", "[")))
        problem = {
            "extra_forbidden": "unknown key",
            "tuple_type": "expected a list, as in [first, second]",
            "model_type": "expected keys and values, as in {key: value}",
        }.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        lines.append(f"{key}: {problem}" if key else problem)
    return lines


def load_config(raw: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(dict(raw))
    except ValidationError as error:
        faults = "".join(f"\n  {line}" for line in describe_errors(error))
        raise HimatgenError(f"The config is not valid:{faults}") from None
