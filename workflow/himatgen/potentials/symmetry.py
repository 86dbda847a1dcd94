"""The primitive cell and its symmetry. They are found here because a worker has no spglib."""

import warnings

import numpy as np
import spglib

from himatgen.crystals.cell import Cell
from himatgen.potentials.process import Message
from himatgen.potentials.worker import MAX_ATOMS

# Enough for coordinates rounded to four digits, and far below any deliberate displacement.
TOLERANCE_ANGSTROM = 2e-3

# spglib warns on every call that it will one day raise instead of returning None.
warnings.filterwarnings("ignore", "Set OLD_ERROR_HANDLING", DeprecationWarning)


def primitive_with_symmetry(cell: Cell) -> Message:
    """The same crystal in the same orientation, with operations on fractional coordinates."""
    plain = cell.model_dump()
    if not 0 < len(cell.numbers) == len(cell.frac_coords) <= MAX_ATOMS:
        return plain
    if not 1 < abs(np.linalg.det(cell.lattice)) < 1e9:
        return plain
    try:
        primitive = spglib.standardize_cell(
            (cell.lattice, cell.frac_coords, cell.numbers),
            to_primitive=True,
            no_idealize=True,
            symprec=TOLERANCE_ANGSTROM,
        )
        found = primitive and spglib.get_symmetry(primitive, symprec=TOLERANCE_ANGSTROM)
    except spglib.SpglibError:
        found = None
    if not found:
        return plain  # Overlapping atoms, as a rule. The worker's guard names the fault.
    lattice, frac_coords, numbers = primitive
    return {
        "lattice": lattice.tolist(),
        "numbers": numbers.tolist(),
        "frac_coords": frac_coords.tolist(),
        "rotations": found["rotations"].tolist(),
        "translations": found["translations"].tolist(),
    }
