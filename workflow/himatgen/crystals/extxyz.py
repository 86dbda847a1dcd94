"""Reads extended XYZ, one structure for each frame."""

import io
import re
from collections.abc import Iterator

import numpy as np
from ase import Atoms
from ase.io.extxyz import read_xyz
from pymatgen.core import Structure

from himatgen.crystals.assemble import (
    check_site_count,
    check_structure_count,
    checked_lattice,
    element_symbol,
)
from himatgen.errors import StructureError


def parse_extxyz(text: str) -> list[Structure]:
    frames = list(_frames(text))
    if not frames:
        raise StructureError("The file holds no frame.")
    structures = []
    for number, frame in enumerate(frames, start=1):
        try:
            structures.append(_structure(frame))
        except StructureError as error:
            raise StructureError(f"In frame {number}: {error}") from None
    return structures


def _frames(text: str) -> Iterator[str]:
    # Split here, since ASE stops without a word at a blank line between frames.
    lines = text.rstrip().split("\n")
    start = frames = 0
    while start < len(lines):
        header = lines[start].strip()
        if not header:
            start += 1
            continue
        if not re.fullmatch("[0-9]{1,12}", header):
            raise StructureError(
                f"Line {start + 1} should hold a frame's number of atoms, not {header[:40]!r}."
            )
        check_site_count(int(header))
        end = start + int(header) + 2
        if end > len(lines):
            raise StructureError(f"The frame at line {start + 1} has fewer than {header} atoms.")
        frames += 1
        check_structure_count(frames)
        yield "\n".join(lines[start:end]) + "\n"
        start = end


def _structure(frame: str) -> Structure:
    try:
        atoms = next(read_xyz(io.StringIO(frame), index=0))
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
