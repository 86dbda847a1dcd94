"""In how many dimensions a crystal holds together."""

from functools import cache

import numpy as np
from ase.data import covalent_radii
from ase.data.vdw_alvarez import vdw_radii
from pymatgen.core import Element, Structure

from himatgen.crystals.geometry import Floats, Ints, neighbours

# PBE has no dispersion, so its layers and molecules rest well beyond van der Waals contact.
SLACK_ANGSTROM = 1.0
# A potential's forces fade to nothing towards its cutoff, and no longer shut a gap there.
FIRM_SHARE_OF_REACH = 0.95


@cache
def _contact_radius(number: int) -> float:
    """Metals touch only where they bond."""
    if Element.from_Z(number).is_metal or number >= len(vdw_radii):
        return float(covalent_radii[number]) + 0.25
    return float(np.nan_to_num(vdw_radii[number], nan=2.5))


def bound_dimensions(structure: Structure, reach_angstrom: float) -> int:
    """3 for a solid, 2 for sheets, 1 for chains and 0 for molecules: that of its loosest part.

    Two atoms hold each other if they are in contact, and well within the reach.
    """
    radii = np.array([*map(_contact_radius, structure.atomic_numbers)])
    farthest = min(FIRM_SHARE_OF_REACH * reach_angstrom, 2 * radii.max() + SLACK_ANGSTROM)
    i, j, vectors = neighbours(structure, farthest)
    held = np.linalg.norm(vectors, axis=1) <= radii[i] + radii[j] + SLACK_ANGSTROM
    return _lowest_rank(len(structure), i[held], j[held], vectors[held])


def _lowest_rank(sites: int, i: Ints, j: Ints, vectors: Floats) -> int:
    """A part extends along the lattice vectors by which its loops of links fail to close."""
    positions, placed, ranks = np.zeros((sites, 3)), np.zeros(sites, dtype=bool), []
    while not placed.all():
        part = np.arange(sites) == placed.argmin()
        while len(outward := np.flatnonzero(part[i] & ~part[j])):
            positions[j[outward]] = positions[i[outward]] + vectors[outward]
            part[j[outward]] = True
        loops = (positions[i] + vectors - positions[j])[part[i]]
        ranks.append(int(np.linalg.matrix_rank(loops.T @ loops, tol=1e-3, hermitian=True)))
        placed |= part
    return min(ranks)
