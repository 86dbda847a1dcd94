"""What a run's verdicts rest on: versions, checkpoints, collections and settings."""

import platform
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from himatgen.config import Config, RelaxationConfig
from himatgen.potentials.spec import Potential
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import Record, StrPath, write_json

PACKAGES = ("himatgen", "snakemake", "pymatgen", "spglib", "ase", "numpy", "scikit-learn", "openai")


class Basis(Record):
    """One system's references on one potential's energy scale."""

    potential: Potential
    relaxation: RelaxationConfig
    collection: dict[str, Any]
    troubled_references: dict[str, str]

    @classmethod
    def read(cls, path: StrPath) -> "Basis":
        relaxed = RelaxedReferences.read(path)
        collection = relaxed.collection
        return cls(
            potential=relaxed.potential,
            relaxation=relaxed.settings,
            collection=collection.model_dump(exclude={"references"})
            | {"references": len(collection.references)},
            troubled_references=relaxed.troubles,
        )


class Provenance(Record):
    written: str
    versions: dict[str, str]
    settings: dict[str, Any]
    agents: tuple[Basis, ...]
    screening: tuple[Basis, ...]
    potential_error: str


def run_provenance(
    config: Config, agents: Iterable[StrPath], screening: Iterable[StrPath], output: StrPath
) -> None:
    record = Provenance(
        written=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
        settings=config.model_dump(mode="json"),
        agents=tuple(map(Basis.read, agents)),
        screening=tuple(map(Basis.read, screening)),
        potential_error="not validated",
    )
    write_json(output, "provenance", record)
