"""Reads extended XYZ, one structure for each frame."""

import io
import re
from itertools import pairwise

import numpy as np
from ase import Atoms
from ase.io.extxyz import read_xyz
from pymatgen.core import Structure

from himatgen.crystals.assemble import (
    Reading,
    attempt,
    check_site_count,
    check_structure_count,
    checked_lattice,
    element_symbol,
)
from himatgen.errors import StructureError

_COUNT = re.compile(r"\s*[0-9]{1,12}\s*")
_LATTICE = re.compile(r"\blattice\s*=", re.IGNORECASE)


def extxyz_readings(text: str) -> list[Reading]:
    lines = text.replace("\ufeff", "").strip().split("\n")
    return [
        attempt(f"In frame {number}: ", _structure, lines[start:end])
        for number, (start, end) in enumerate(pairwise([*_starts(lines), len(lines)]), start=1)
    ]


def _starts(lines: list[str]) -> list[int]:
    # Frames are found by their look. Following the counts, as ASE does, loses every frame after
    # a wrong count or a blank line.
    starts = [0]
    for index in range(2, len(lines)):
        if index - starts[-1] < 2:
            continue  # A comment line may hold anything.
        if _COUNT.fullmatch(lines[index]):
            starts.append(index)
        elif _LATTICE.search(lines[index]):  # The count above it is garbled or lost.
            starts.append(index - 1 if len(lines[index - 1].split()) < 4 else index)
        check_structure_count(len(starts))
    return starts


def _structure(lines: list[str]) -> Structure:
    if not _COUNT.fullmatch(lines[0]):
        raise StructureError(
            f"The first line should hold the number of atoms, not {lines[0].strip()[:40]!r}."
        )
    count = int(lines[0])
    check_site_count(count)
    rows = [line for line in lines[2:] if line.strip()]
    if len(rows) != count:
        raise StructureError(
            f"It lists {'fewer' if len(rows) < count else 'more'} than {count} atoms, the number "
            "in its first line."
        )
    try:
        atoms = next(read_xyz(io.StringIO("\n".join([*lines[:2], *rows, ""])), index=0))
    except Exception as error:  # ASE reports bad input with many kinds of error.
        raise StructureError(
            f"This is not valid extended XYZ ({type(error).__name__}: {str(error)[:200]})."
        ) from None
    if atoms.cell.rank < 3 or not atoms.pbc.all():
        raise StructureError(
            'It is not a crystal: the comment line needs Lattice="..." and, if any, pbc="T T T".'
        )
    # ASE puts every atom at the origin when it finds no such column.
    if len(atoms) > 1 and not atoms.positions.any():
        raise StructureError("There are no positions: Properties needs a column pos:R:3.")
    if not np.isfinite(atoms.positions).all():
        raise StructureError("A position is not a finite number.")
    if _partly_occupied(atoms):
        raise StructureError("It has partly occupied sites. Give a disordered structure as CIF.")
    return Structure(
        checked_lattice(atoms.cell.array),
        [element_symbol(symbol) for symbol in atoms.symbols],
        atoms.get_scaled_positions(),
    )


def _partly_occupied(atoms: Atoms) -> bool:
    # ASE keeps a CIF's occupancies in the comment line, beside each site's main element.
    kinds = atoms.info.get("occupancy")
    shares = list(np.ravel(atoms.arrays.get("occupancy", [])))
    for kind in kinds.values() if isinstance(kinds, dict) else ():
        shares += kind.values() if isinstance(kind, dict) else [kind]
    return any(share != 1 for share in shares)
