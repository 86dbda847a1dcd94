"""In how many dimensions a crystal holds together."""

from functools import cache

import numpy as np
from ase.data import covalent_radii
from ase.data.vdw_alvarez import vdw_radii
from pymatgen.core import Element, Structure
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order

from himatgen.crystals.geometry import Ints, compact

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
    cell, radii = compact(structure), np.array([*map(_contact_radius, structure.atomic_numbers)])
    farthest = min(FIRM_SHARE_OF_REACH * reach_angstrom, 2 * radii.max() + SLACK_ANGSTROM)
    i, j, images, distances = cell.get_neighbor_list(farthest)
    held = distances <= radii[i] + radii[j] + SLACK_ANGSTROM
    return _lowest_rank(len(cell), i[held], j[held], np.rint(images[held]).astype(np.int64))


def _lowest_rank(sites: int, i: Ints, j: Ints, images: Ints) -> int:
    """A part extends along the lattice vectors by which its loops of links fail to close."""
    graph = coo_array((np.ones(len(i)), (i, j)), shape=(sites, sites)).tocsr()
    link = dict(zip(zip(i.tolist(), j.tolist(), strict=True), range(len(i)), strict=True))
    cells, left, ranks = np.zeros((sites, 3), dtype=np.int64), set(range(sites)), []
    while left:
        part, parents = breadth_first_order(graph, min(left))
        for site in part[1:]:
            cells[site] = cells[parents[site]] + images[link[parents[site], site]]
        loops = (cells[i] + images - cells[j])[np.isin(i, part)]
        ranks.append(int(np.linalg.matrix_rank(loops.T @ loops)))
        left -= set(part.tolist())
    return min(ranks)
