"""CASTEP's .cell."""

import io
import re
from collections.abc import Iterator

from ase import Atoms
from ase.io.castep import read_castep_cell

from himatgen.crystals.io.readers import Reading, each, text_of
from himatgen.errors import StructureError

_BLOCK = re.compile(r"^ *%block +(?:lattice_|positions_(?:abs|frac)\b)[^%]*%.*\n?", re.M)
_UNITS = {"ang", "bohr", "nm", "pm", "cm", "m"}


def read(content: bytes) -> Iterator[Reading]:
    return each("structure", _atoms, [text_of(content)])


def _atoms(text: str) -> Atoms:
    # ASE is given only the cell and the atoms, since it fails on settings that it does not know.
    blocks = _BLOCK.findall(re.sub(r"[#!;].*", "", text).lower().expandtabs(1))
    if len(blocks) != 2:
        raise StructureError("It needs one LATTICE block and one POSITIONS block.")
    text = re.sub(r"\ba0\b", "bohr", "".join(blocks))
    if "mixture" in text:
        raise StructureError("It has mixed sites. Give a disordered structure as CIF.")
    if unknown := set(re.findall(r"(?m)^ *(\w+) *$", text)) - _UNITS:
        raise StructureError(f"The unit {min(unknown)[:20]!r} is not known. Use ang or bohr.")
    lines = "\n".join(line.strip().capitalize() for line in text.split("\n"))
    # At a lower tolerance, ASE would start CASTEP to ask for its keywords.
    atoms: Atoms = read_castep_cell(io.StringIO(lines), calculator_args={"keyword_tolerance": 3})
    return atoms
