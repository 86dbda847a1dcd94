"""The checks and limits that every way of building or reading a crystal shares."""

from collections.abc import Sequence

import numpy as np
from ase.data import chemical_symbols
from ase.geometry import cellpar_to_cell
from numpy.typing import NDArray
from pymatgen.core import Lattice, Structure

from himatgen.errors import StructureError

# Up to lawrencium: beyond it, a symbol is a misread group, as Nh is for NH3.
ELEMENTS = frozenset(chemical_symbols[1:104])

MAX_READ_SITES = 2000
MIN_LENGTH_ANGSTROM = 0.5
MAX_LENGTH_ANGSTROM = 1000
# Past these, a basis is tested and kept in its reduced form. Within them it stays as it was given.
PLAIN_LENGTH_ANGSTROM = 500
PLAIN_THICKNESS_ANGSTROM = 0.2
_LONGEST_BASIS_ANGSTROM = 1e6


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
    _check_lengths(lengths, _LONGEST_BASIS_ANGSTROM)
    in_radians = sum(angles) < 10 and max(lengths) < 30  # A skewed basis this narrow is longer.
    # Each angle below the sum of the other two, and all three below a full turn.
    if in_radians or not all(2 * angle < sum(angles) < 360 for angle in angles):
        raise StructureError(f"No cell has the angles {list(angles)}. Give them in degrees.")
    return checked_lattice(cellpar_to_cell([*lengths, *angles]))


def checked_lattice(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """The same matrix, if its lattice can be a crystal's. The choice of basis does not matter."""
    if not is_plain(matrix):
        _check_lengths(np.linalg.norm(matrix, axis=1).tolist(), _LONGEST_BASIS_ANGSTROM)
        reduced = _reduced(matrix)
        if reduced is None or min(reduced.abc) < MIN_LENGTH_ANGSTROM:
            raise StructureError("The cell is flat: its three vectors lie in one plane, or nearly.")
        _check_lengths(reduced.abc, MAX_LENGTH_ANGSTROM)
    return matrix


def is_plain(cells: NDArray[np.float64]) -> bool:
    """Whether each basis of a stack, or a single one, is fit to compute in as it stands."""
    lengths = np.linalg.norm(cells, axis=-1)
    if not np.all((lengths >= MIN_LENGTH_ANGSTROM) & (lengths <= PLAIN_LENGTH_ANGSTROM)):
        return False
    faces = np.linalg.norm(np.cross(cells, np.roll(cells, 1, axis=-2)), axis=-1)
    return bool(np.all(abs(np.linalg.det(cells)) > PLAIN_THICKNESS_ANGSTROM * faces.max(axis=-1)))


def unskewed(structure: Structure) -> Structure:
    """The structure itself or, if its basis is extremely skewed, its sites in a reduced one."""
    if is_plain(structure.lattice.matrix) or not (reduced := _reduced(structure.lattice.matrix)):
        return structure
    positions = reduced.get_fractional_coords(structure.cart_coords)
    return Structure(reduced, structure.species_and_occu, positions, to_unit_cell=True)


def _reduced(matrix: NDArray[np.float64]) -> Lattice | None:
    """None where there is no volume to reduce."""
    if not np.isfinite(matrix).all() or abs(np.linalg.det(matrix)) < MIN_LENGTH_ANGSTROM**3 / 2:
        return None
    return Lattice(matrix).get_lll_reduced_lattice()


def check_site_count(count: int) -> None:
    if count < 1:
        raise StructureError("The structure has no atoms.")
    if count > MAX_READ_SITES:
        raise StructureError(f"The cell has more than {MAX_READ_SITES} sites. Give a smaller cell.")


def _check_lengths(lengths: Sequence[float], longest: float) -> None:
    if not all(MIN_LENGTH_ANGSTROM <= length <= longest for length in lengths):
        raise StructureError(
            f"The cell lengths {list(lengths)} must lie between {MIN_LENGTH_ANGSTROM} and "
            f"{MAX_LENGTH_ANGSTROM} angstrom."
        )
