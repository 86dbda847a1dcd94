"""Reads the structures in a file, or refuses the file with the cause."""

from pathlib import Path

from pymatgen.core import Structure

from himatgen.crystals.assemble import check_size
from himatgen.crystals.cif import parse_cif
from himatgen.crystals.extxyz import parse_extxyz
from himatgen.crystals.formats import ACCEPTED, is_compressed, structure_format
from himatgen.crystals.poscar import parse_poscar
from himatgen.errors import StructureError

__all__ = ["parse_cif", "read_structures"]


def read_structures(path: Path) -> list[Structure]:
    """Every structure in a CIF, POSCAR or extended XYZ file. Errors leave the name to callers."""
    kind = structure_format(path)
    if kind is None:
        raise StructureError(f"The file's name does not tell its format. Name it {ACCEPTED}.")
    if is_compressed(path):
        raise StructureError("The file is compressed. Unpack it first.")
    text = _text(path)
    if kind == "cif":
        return parse_cif(text)
    return [parse_poscar(text)] if kind == "poscar" else parse_extxyz(text)


def _text(path: Path) -> str:
    try:
        check_size(path.stat().st_size)
        if not path.is_file():
            raise StructureError("This is not a regular file.")
        # Other encodings only touch names and titles, which are not read.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise StructureError(f"The file cannot be opened: {error.strerror}.") from None
    if not text.strip():
        raise StructureError("The file is empty.")
    if "\0" in text:
        raise StructureError("The file is not UTF-8 text. Save it as UTF-8 or ASCII.")
    return text
