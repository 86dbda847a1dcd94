"""The families of potential. A new one is a file here and an entry in `FAMILIES`.

Workers import this package too, under another name and without the rest of HiMatGen. So it
imports nothing outside itself and the standard library, except inside a `calculator`.
"""

from typing import Protocol

from . import chgnet, mace, sevennet
from .family import MP_ELEMENTS, Family, Limits

FAMILIES: dict[str, Family] = {
    module.FAMILY.name: module.FAMILY for module in (sevennet, mace, chgnet)
}
# The family of each name that `potential` may be.
NAMED = {name: family for family in FAMILIES.values() for name in family.pretrained}
# The family of a user's own checkpoint.
OWN = next(family for family in FAMILIES.values() if family.read_reach)


class Resolved(Protocol):
    name: str
    checkpoint: str

    @property
    def corrections(self) -> str: ...


def limits_of(potential: Resolved) -> Limits:
    if family := NAMED.get(potential.name):
        return family.pretrained[potential.name].limits
    if OWN.read_reach and potential.name.startswith(f"{OWN.name}:"):
        elements = MP_ELEMENTS if potential.corrections == "mp2020" else {}
        return Limits(OWN.read_reach(potential.checkpoint), elements)
    return Limits()
