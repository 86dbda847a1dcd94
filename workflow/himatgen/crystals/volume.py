"""A starting volume from bond lengths, with no potential."""

from __future__ import annotations

import numpy as np
from ase.data import covalent_radii
from pymatgen.core import Element, Structure
from pymatgen.core.structure_prediction.volume_predictor import bond_params

from himatgen.crystals.geometry import (
    ELECTRONEGATIVITY,
    Floats,
    Ints,
    distance_matrix,
    require_crystal,
)
from himatgen.errors import StructureError


def contact_radii(numbers: Ints) -> Floats:
    """Radii in angstrom whose sums are the shortest bonds expected in this composition."""
    spread = float(np.std(np.nan_to_num(ELECTRONEGATIVITY[numbers], nan=2.0)))
    radii = {}
    for z in np.unique(numbers):
        fitted = bond_params.get(Element.from_Z(int(z)).symbol)
        radii[z] = fitted["r"] + fitted["k"] * spread if fitted else covalent_radii[z]
    return np.array([radii[z] for z in numbers])


def with_plausible_volume(structure: Structure) -> Structure:
    require_crystal(structure)
    radii = contact_radii(np.array(structure.atomic_numbers))
    ratios = (distance_matrix(structure) / (radii[:, None] + radii)).min(axis=1)
    if ratios.min() < 1e-3:
        raise StructureError("Atoms overlap: two share a position, which no volume can mend.")
    lattice = structure.lattice.matrix / ratios.min()
    return Structure(lattice, structure.atomic_numbers, structure.frac_coords)
