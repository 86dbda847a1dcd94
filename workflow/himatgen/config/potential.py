"""The settings that choose a potential."""

from typing import Annotated, Literal

from pydantic import Discriminator, Tag

from himatgen.config.fields import Text
from himatgen.storage import Record

PotentialName = Text  # `potentials.choices.check_potentials` holds it against the registry


class MaceCheckpoint(Record):
    path: Text
    head: Text | None = None
    # No default: only the user knows whether the checkpoint was trained on MP's PBE energies.
    corrections: Literal["mp2020", "none"]


PotentialConfig = Annotated[
    Annotated[PotentialName, Tag("<name>")] | Annotated[MaceCheckpoint, Tag("<checkpoint>")],
    Discriminator(lambda v: "<checkpoint>" if isinstance(v, dict | Record) else "<name>"),
]
