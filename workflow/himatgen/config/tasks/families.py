"""Chemical families, told by which non-metals a compound holds."""

from collections.abc import Set
from typing import NamedTuple

HALOGENS = frozenset({"F", "Cl", "Br", "I"})
CHALCOGENS = frozenset({"S", "Se", "Te"})
# Tellurium beside oxygen is a cation, as in a tellurate.
_NO_OXIDE = HALOGENS | {"H", "C", "N", "S", "Se"}


class Family(NamedTuple):
    needs: tuple[Set[str], ...]  # at least one element of each
    excludes: Set[str]

    def holds(self, elements: Set[str]) -> bool:
        named = {element for group in self.needs for element in group}
        return (
            all(elements & group for group in self.needs)
            and not elements & self.excludes
            and bool(elements - named)
        )

    def __str__(self) -> str:
        needs = " and ".join("/".join(sorted(group)) for group in self.needs)
        return f"{f'has {needs}, and ' if needs else ''}none of {' '.join(sorted(self.excludes))}"


FAMILIES = {
    "oxide": Family(({"O"},), _NO_OXIDE),
    "oxyfluoride": Family(({"O"}, {"F"}), _NO_OXIDE - {"F"}),
    "halide": Family((HALOGENS,), CHALCOGENS | {"O"}),
    "chalcogenide": Family((CHALCOGENS,), HALOGENS | {"O", "N"}),
    "nitride": Family(({"N"},), HALOGENS | CHALCOGENS | {"O", "H"}),
    "intermetallic": Family((), HALOGENS | CHALCOGENS | {"H", "B", "C", "N", "O", "P"}),
}
