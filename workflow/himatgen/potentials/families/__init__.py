"""The families of potential. A new one is a file here and its name in `_FILES`.

Workers import this package too, under another name and without the rest of HiMatGen. So it
imports nothing outside itself and the standard library, except inside a `calculator`.
"""

from importlib import import_module
from typing import Protocol

from .family import YTTERBIUM, Family, Limits

_FILES = ("sevennet", "mace", "chgnet")

FAMILIES: dict[str, Family] = {name: import_module(f".{name}", __name__).FAMILY for name in _FILES}
# The family of each name that `potential` may be.
NAMED = {name: family for family in FAMILIES.values() for name in family.pretrained}
# The family of a user's own checkpoint.
OWN = next(family for family in FAMILIES.values() if family.read_reach)


class Resolved(Protocol):
    """A `Potential` record, which this package cannot import."""

    @property
    def name(self) -> str: ...
    @property
    def reach_angstrom(self) -> float | None: ...
    @property
    def corrections(self) -> str: ...


def limits_of(potential: Resolved) -> Limits:
    if family := NAMED.get(potential.name):
        return family.pretrained[potential.name].limits
    if potential.name.startswith(f"{OWN.name}:"):
        elements = YTTERBIUM if potential.corrections == "mp2020" else {}
        return Limits(potential.reach_angstrom or Limits.reach_angstrom, elements)
    return Limits()
