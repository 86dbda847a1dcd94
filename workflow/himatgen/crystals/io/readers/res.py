"""The .res files of AIRSS, alone or joined."""

import re
from collections.abc import Iterator

from ase import Atoms
from pymatgen.io.res import ResProvider

from himatgen.crystals.assemble import check_site_count
from himatgen.crystals.io.readers import Reading, each, require_order, text_of
from himatgen.errors import StructureError

_INSTRUCTIONS = ("TITL", "REM", "CELL", "ZERR", "LATT", "SYMM", "SFAC", "UNIT", "END")


def read(content: bytes) -> Iterator[Reading]:
    parts = re.split(r"(?m)^(?=TITL)|(?<=^END\n)", text_of(content))
    return each("structure", _atoms, [part for part in parts if part.strip()])


def _atoms(text: str) -> Atoms:
    rows = [line.split() for line in text.split("\n") if line.strip()]
    # pymatgen's and ASE's readers ignore symmetry and occupancies, and so would misread SHELX.
    if any(row[0] == "SYMM" or (row[0] == "LATT" and row[1] != "-1") for row in rows):
        raise StructureError("It has symmetry, by SYMM or a LATT other than -1. Give it as CIF.")
    sites = [row for row in rows if row[0] not in _INSTRUCTIONS]
    check_site_count(len(sites))
    kept = [row for row in rows if row[0] in ("CELL", "SFAC")] + sites
    ending = [row for row in rows if row[0] == "END"]
    structure = ResProvider.from_str("\n".join(map(" ".join, kept + ending))).structure
    require_order(float(row[5]) % 10 for row in sites)  # SHELX adds 10 to what it holds fixed.
    symbols = [site.specie.symbol for site in structure]
    return Atoms(symbols, structure.cart_coords, cell=structure.lattice.matrix, pbc=True)
