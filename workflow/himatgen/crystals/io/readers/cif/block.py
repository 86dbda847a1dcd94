"""The values of one CIF data block, by tag."""

import math

from gemmi import cif

from himatgen.errors import StructureError


class Block:
    """Tags are in lower case, with `_cell.length_a` as `_cell_length_a`. `?` and `.` are None."""

    def __init__(self, block: cif.Block) -> None:
        self._block = block
        self._tags: dict[str, str] = {}
        for item in block:
            tags = [item.pair[0]] if item.pair else item.loop.tags if item.loop else []
            if item.pair and not item.pair[1]:
                raise StructureError(f"{tags[0][:80]} has no value. Write ? if it is unknown.")
            for tag in tags:
                key = tag.lower().replace(".", "_")
                if key in self._tags:
                    raise StructureError(
                        f"{tag[:80]} appears twice. Start each structure with its own data_ line."
                    )
                self._tags[key] = tag

    def column(self, *tags: str) -> list[str | None]:
        """The values of the first of these synonyms that has any."""
        for tag in tags:
            raw = self._block.find_values(self._tags[tag]) if tag in self._tags else []
            values = [None if cif.is_null(value) else cif.as_string(value).strip() for value in raw]
            if any(value not in (None, "", "?") for value in values):
                return values
        return []

    def text(self, *tags: str) -> str | None:
        return next(iter(self.column(*tags)), None)

    def has_category(self, *prefixes: str) -> bool:
        return any(tag.startswith(prefixes) for tag in self._tags)


def number(text: str | None, what: str) -> float:
    """A CIF number, without its uncertainty."""
    if text is None:
        raise StructureError(f"{what} is missing.")
    value: float = cif.as_number(text)
    if not math.isfinite(value):
        raise StructureError(f"{what} is {text[:40]!r}. Write a decimal number, as in 0.3333.")
    return value
