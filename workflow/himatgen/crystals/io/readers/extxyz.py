"""Reads extended XYZ, one structure for each frame."""

import io
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from ase import Atoms
from ase.io.extxyz import key_val_str_to_dict, read_xyz

from himatgen.crystals.assemble import check_site_count
from himatgen.crystals.io.readers import Reading, check_structure_count, each, text_of
from himatgen.errors import StructureError

_COUNT = re.compile(r"\s*[0-9]{1,12}\s*")
_LATTICE = re.compile(r"\blattice\s*=", re.IGNORECASE)


def read(content: bytes) -> Iterator[Reading]:
    lines = text_of(content).strip().split("\n")
    edges = pairwise([*_starts(lines), len(lines)])
    return each("frame", _atoms, [lines[start:end] for start, end in edges])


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


def _atoms(lines: list[str]) -> Atoms:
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
    # ASE knows no deuterium.
    table = re.sub(r"(?<!\S)[Dd](?!\S)", "H", "\n".join(rows))
    frame = io.StringIO(f"{count}\n{lines[1]}\n{table}\n")
    atoms: Atoms = next(read_xyz(frame, index=0, properties_parser=_comment))
    return atoms


def _comment(line: str) -> dict[str, Any]:
    """Keys and column names in any case. ASE takes others for data, and assumes its defaults."""
    info: dict[str, Any] = key_val_str_to_dict(line)
    spelled = {key.lower(): value for key, value in info.items()}
    if "Lattice" not in info:
        if "lattice" not in spelled:
            raise StructureError('It is not a crystal: the comment line needs Lattice="...".')
        info["Lattice"] = np.reshape(spelled["lattice"], (3, 3)).T
    info.setdefault("pbc", spelled.get("pbc", True))
    columns = info.get("Properties", spelled.get("properties", "species:S:1:pos:R:3")).lower()
    # ASE puts every atom at the origin when it finds no such column.
    if not {"pos", "positions"} & set(columns.split(":")):
        raise StructureError("There are no positions: Properties needs a column pos:R:3.")
    return info | {"Properties": re.sub(r"\b(z|[sril](?=:\d))\b", lambda m: m[0].upper(), columns)}
