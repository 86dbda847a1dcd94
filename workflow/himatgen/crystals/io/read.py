"""Reads the structures in a file, or refuses the file with the cause."""

import io
from pathlib import Path

from pymatgen.core import Structure

from himatgen.crystals.assemble import Reading, all_read, attempt
from himatgen.crystals.io.cif import cif_readings, parse_cif
from himatgen.crystals.io.extxyz import extxyz_readings
from himatgen.crystals.io.formats import Format, required_format
from himatgen.crystals.io.poscar import parse_poscar
from himatgen.crystals.io.unpack import file_bytes
from himatgen.errors import StructureError

__all__ = ["parse_cif", "read_structures", "readings"]


def read_structures(path: Path) -> list[Structure]:
    """Every structure in a CIF, POSCAR or extended XYZ file. Errors leave the name to callers."""
    return all_read(readings(required_format(path), file_bytes(path)))


def readings(kind: Format, content: bytes) -> list[Reading]:
    """A structure or a fault for each block or frame. A fault of the whole file is raised."""
    # Other encodings only touch names and titles, which are not read.
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace").read()
    if not text.strip():
        raise StructureError("The file is empty.")
    if "\0" in text:
        raise StructureError("The file is not UTF-8 text. Save it as UTF-8 or ASCII.")
    if kind == "poscar":
        return [attempt("", parse_poscar, text)]
    return cif_readings(text) if kind == "cif" else extxyz_readings(text)
