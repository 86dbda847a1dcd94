"""Well-known structure types, each as its classic compound."""

from __future__ import annotations

import difflib
import re
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Literal

import yaml

from himatgen.crystals.build.wyckoff import WyckoffCrystal
from himatgen.errors import StructureError
from himatgen.storage import Record

if TYPE_CHECKING:
    from pymatgen.core import Structure


class Prototype(Record):
    name: str
    formula: str
    bonding: Literal["metallic", "ionic"]  # ionic includes polar covalent, as in sulfides
    aliases: tuple[str, ...] = ()
    crystal: WyckoffCrystal

    @property
    def space_group(self) -> int:
        return self.crystal.space_group

    @property
    def sites(self) -> int:
        return len(_primitive(self.crystal))

    def structure(self) -> Structure:
        """A new primitive cell, with the classic compound's elements."""
        return _primitive(self.crystal).copy()


@cache
def _primitive(crystal: WyckoffCrystal) -> Structure:
    return crystal.primitive()


@cache
def prototypes() -> dict[str, Prototype]:
    """Every structure type by name, in the order of prototypes.yaml."""
    entries = yaml.safe_load(files(__package__).joinpath("prototypes.yaml").read_bytes())
    return {name: Prototype(name=name, **entry) for name, entry in entries.items()}


def prototype(name: str) -> Prototype:
    """Look up by name, alias or classic compound, whatever the case and punctuation."""
    spellings = _spellings()
    key = _key(name)
    if key in spellings:
        return spellings[key]
    near = difflib.get_close_matches(key, spellings, n=5, cutoff=0.6)
    names = dict.fromkeys(spellings[match].name for match in near)
    raise StructureError(
        f"There is no prototype {name[:60]!r}. "
        + (f"Near names: {', '.join(names)}." if names else f"Known: {', '.join(prototypes())}.")
    )


@cache
def _spellings() -> dict[str, Prototype]:
    spellings: dict[str, Prototype] = {}
    for entry in prototypes().values():
        spellings.setdefault(_key(entry.formula), entry)  # Of polymorphs, the first listed.
        spellings |= {_key(text): entry for text in (entry.name, *entry.aliases)}
    return spellings


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold().removesuffix("type")
