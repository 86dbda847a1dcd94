"""Harmonic phonons by finite displacements, through phonopy."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from phonopy import Phonopy
from phonopy.harmonic.dynmat_to_fc import get_commensurate_points
from phonopy.structure.atoms import PhonopyAtoms
from pymatgen.core import Structure

from himatgen.crystals.cell import Cell
from himatgen.errors import StructureError

# Silicon's noise is about -0.01 THz, and the shallow tilt of cubic CsSnBr3 about -0.6.
IMAGINARY_THZ = -0.1
DISPLACEMENT_ANGSTROM = 0.02
MIN_LENGTH_ANGSTROM = 8.0
LONG_ANGSTROM = 12.0
MAX_ATOMS = 250

Forces = Callable[[Sequence[Cell]], Sequence[np.ndarray]]


def supercell_repeats(structure: Structure) -> list[int]:
    """Even where possible, since soft modes mostly lie on the zone boundary."""
    lengths = structure.lattice.abc
    repeats = [
        1 if length >= LONG_ANGSTROM else 2 * math.ceil(MIN_LENGTH_ANGSTROM / length / 2)
        for length in lengths
    ]
    while len(structure) * math.prod(repeats) > MAX_ATOMS and max(repeats) > 1:
        # Shorten the axis that stays longest.
        fewer = [max(n - 2, 1) if n > 1 else 0 for n in repeats]
        axis = int(np.argmax(np.multiply(fewer, lengths)))
        repeats[axis] = fewer[axis]
    if min(np.multiply(repeats, lengths)) < MIN_LENGTH_ANGSTROM - 2:
        raise StructureError(f"A supercell wide enough for phonons exceeds {MAX_ATOMS} atoms.")
    return repeats


def lowest_frequency_thz(structure: Structure, repeats: Sequence[int], forces: Forces) -> float:
    """Imaginary frequencies are negative. The three translations at Gamma are left out."""
    unit = PhonopyAtoms(
        symbols=[site.specie.symbol for site in structure],
        cell=structure.lattice.matrix,
        scaled_positions=structure.frac_coords,
        masses=[float(site.specie.atomic_mass) for site in structure],
    )
    phonon = Phonopy(unit, np.diag(repeats), primitive_matrix=np.eye(3))
    # Both signs, so that the force left by the relaxation cancels.
    phonon.generate_displacements(distance=DISPLACEMENT_ANGSTROM, is_plusminus=True)
    displaced = [
        Cell.from_structure(Structure(cell.cell, cell.symbols, cell.scaled_positions))
        for cell in phonon.supercells_with_displacements or ()
    ]
    phonon.forces = np.array(forces(displaced))
    phonon.produce_force_constants(calculate_full_force_constants=False)
    phonon.symmetrize_force_constants()
    # Only the wave vectors that the supercell holds exactly: interpolation invents soft modes.
    points = get_commensurate_points(np.diag(repeats))
    phonon.run_qpoints(points)
    assert phonon.qpoints is not None
    lowest = []
    for point, branches in zip(points, phonon.qpoints.frequencies, strict=True):
        by_size = sorted(branches, key=abs)
        lowest += by_size[3:] if np.allclose(point, np.rint(point)) else by_size
    return float(min(lowest))
