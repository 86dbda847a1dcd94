"""Tells a structure file's format from its name, without loading any reader."""

import re
from pathlib import Path
from typing import Literal

Format = Literal["cif", "poscar", "xyz"]

ACCEPTED = "*.cif, *.vasp, *.poscar, POSCAR*, CONTCAR*, *.xyz or *.extxyz"

_BY_SUFFIX: dict[str, Format] = {
    ".cif": "cif",
    ".vasp": "poscar",
    ".poscar": "poscar",
    ".contcar": "poscar",
    ".xyz": "xyz",
    ".extxyz": "xyz",
}
_COMPRESSED = (".gz", ".bz2", ".xz")
_NEVER_POSCAR = (".png", ".jpg", ".pdf", ".md", ".py", ".sh", ".log", ".json", ".csv", ".bak")


def structure_format(path: Path) -> Format | None:
    """A compressed file counts as what it holds, so that it is refused and not passed over."""
    if is_compressed(path):
        path = Path(path.stem)
    suffix = path.suffix.lower()
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    named = re.search(r"(?<![a-z])(poscar|contcar)(?![a-z])", path.name.lower())
    return "poscar" if named and suffix not in _NEVER_POSCAR else None


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSED
