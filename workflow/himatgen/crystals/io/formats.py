"""Tells a structure file's format from its name, without loading any reader."""

import re
from pathlib import Path
from typing import Literal

from himatgen.errors import StructureError

Format = Literal["cif", "poscar", "xyz"]

ACCEPTED = "*.cif, *.vasp, *.poscar, POSCAR*, CONTCAR*, *.xyz or *.extxyz"
MATTERGEN_ZIP = "generated_crystals_cif.zip"
MATTERGEN_XYZ = "generated_crystals.extxyz"

_BY_SUFFIX: dict[str, Format] = {
    ".cif": "cif",
    ".vasp": "poscar",
    ".poscar": "poscar",
    ".contcar": "poscar",
    ".xyz": "xyz",
    ".extxyz": "xyz",
}
_COMPRESSED = (".gz", ".bz2", ".xz")
_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".7z", ".rar")
_NEVER_POSCAR = (".png", ".jpg", ".pdf", ".md", ".py", ".sh", ".log", ".json", ".csv", ".bak")


def structure_format(path: Path) -> Format | None:
    """A compressed file counts as what it holds."""
    if is_archive(path):
        return None
    if is_compressed(path):
        path = Path(path.stem)
    suffix = path.suffix.lower()
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    named = re.search(r"(?<![a-z])(poscar|contcar)(?![a-z])", path.name.lower())
    return "poscar" if named and suffix not in _NEVER_POSCAR else None


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSED


def required_format(path: Path) -> Format:
    kind = structure_format(path)
    if kind is None:
        raise StructureError(f"The file's name does not tell its format. Name it {ACCEPTED}.")
    return kind


def is_archive(path: Path) -> bool:
    """Also the kinds that are not read, so that they are refused and not passed over."""
    return path.name.lower().endswith(_ARCHIVES)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def is_trajectory_archive(path: Path) -> bool:
    return path.name.startswith("generated_trajectories") and is_archive(path)


def is_trajectory(path: Path, content: bytes) -> bool:
    """A member of MatterGen's archive of trajectories, even once that is renamed or unpacked."""
    return bool(re.fullmatch(r"gen_\d+\.extxyz", path.name)) and content.count(b"Lattice=") > 1


def may_hold_candidates(path: Path) -> bool:
    return bool(structure_format(path) or is_archive(path)) and not is_trajectory_archive(path)


def printable(name: bytes) -> str:
    """A file's name as text that a table can store. Bytes that are not UTF-8 stay visible."""
    return name.decode("utf-8", "backslashreplace")
