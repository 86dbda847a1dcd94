"""The checks and limits that every way of building or reading a crystal shares."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from ase.data import chemical_symbols
from ase.geometry import cellpar_to_cell
from numpy.typing import NDArray
from pymatgen.core import Structure

from himatgen.errors import StructureError

# Up to lawrencium: beyond it, a symbol is a misread group, as Nh is for NH3.
ELEMENTS = frozenset(chemical_symbols[1:104])

MAX_READ_SITES = 2000
MAX_STRUCTURES = 10_000  # in one file
MAX_FILE_BYTES = 20_000_000
MIN_LENGTH_ANGSTROM = 0.5
MAX_LENGTH_ANGSTROM = 1000

Reading: TypeAlias = Structure | StructureError
PartT = TypeVar("PartT")


def attempt(where: str, build: Callable[[PartT], Structure], part: PartT) -> Reading:
    """The fault is returned, so that the other parts of a file are still read."""
    try:
        return build(part)
    except StructureError as error:
        return StructureError(f"{where}{error}")
    except Exception as error:  # The libraries report bad input with many kinds of error.
        return StructureError(
            f"{where}It cannot be read ({type(error).__name__}: {str(error)[:200]})."
        )


def all_read(readings: Sequence[Reading]) -> list[Structure]:
    structures = []
    for reading in readings:
        if isinstance(reading, StructureError):
            raise reading
        structures.append(reading)
    return structures


def element_symbol(text: str) -> str:
    """The element in any letter case. Deuterium is hydrogen."""
    symbol = text.strip().capitalize()
    if symbol == "D":
        return "H"
    if symbol not in ELEMENTS:
        raise StructureError(f"{text[:40]!r} is not an element symbol, such as Fe.")
    return symbol


def make_lattice(lengths: Sequence[float], angles: Sequence[float]) -> NDArray[np.float64]:
    """Lattice vectors as rows, with a along x and b in the xy plane."""
    if len(lengths) != 3 or len(angles) != 3:
        raise StructureError("A cell needs three lengths (a, b, c) and three angles.")
    _check_lengths(lengths)
    # Each angle below the sum of the other two, and all three below a full turn.
    if not all(2 * angle < sum(angles) < 360 for angle in angles) or sum(angles) < 10:
        raise StructureError(f"No cell has the angles {list(angles)}. Give them in degrees.")
    return checked_lattice(cellpar_to_cell([*lengths, *angles]))


def checked_lattice(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    lengths = np.linalg.norm(matrix, axis=1)
    _check_lengths(lengths.tolist())
    if abs(np.linalg.det(matrix)) < 1e-4 * lengths.prod():
        raise StructureError("The cell is flat: its three vectors lie in one plane.")
    return matrix


def check_site_count(count: int) -> None:
    if count < 1:
        raise StructureError("The structure has no atoms.")
    if count > MAX_READ_SITES:
        raise StructureError(f"The cell has more than {MAX_READ_SITES} sites. Give a smaller cell.")


def check_structure_count(count: int) -> None:
    if count > MAX_STRUCTURES:
        raise StructureError(f"The file holds more than {MAX_STRUCTURES} structures. Split it.")


def check_size(size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise StructureError(
            f"The file is larger than {MAX_FILE_BYTES // 10**6} MB. Split it, or remove what is "
            "not a structure, such as reflection data."
        )


def _check_lengths(lengths: Sequence[float]) -> None:
    if not all(MIN_LENGTH_ANGSTROM <= length <= MAX_LENGTH_ANGSTROM for length in lengths):
        raise StructureError(
            f"The cell lengths {list(lengths)} must lie between {MIN_LENGTH_ANGSTROM} and "
            f"{MAX_LENGTH_ANGSTROM} angstrom."
        )
