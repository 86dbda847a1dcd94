"""StructureMatcher's test for large orderings and needle-like cells, in bounded time.

pymatgen tries every supercell within the tolerances, which takes minutes for these. Here only the
least strained ones that differ by symmetry are tried.
"""

import numpy as np
from pymatgen.core import Lattice, Structure
from pymatgen.util.coord import (
    is_coord_subset_pbc,
    lattice_points_in_supercell,
    pbc_shortest_vectors,
)
from scipy.optimize import linear_sum_assignment

from himatgen.crystals.geometry import Floats, Ints
from himatgen.crystals.symmetry import TIGHT_ANGSTROM, operations

TOLERANCES = {"ltol": 0.2, "stol": 0.3, "angle_tol": 5}
MAX_SUPERCELLS = 150


def fits_supercell(small: Structure, large: Structure, cells: int) -> bool:
    """Whether so many cells of `small` fit `large`, each atom on a site that can hold its element.

    The one with more sites may keep some empty.
    """
    scale = (large.volume / (cells * small.volume)) ** (1 / 3)
    small = Structure(small.lattice.matrix * scale, small.species_and_occu, small.frac_coords)
    ours, theirs = ([set(site.species) for site in x] for x in (small, large))
    barred = np.array([[a.isdisjoint(b) for a in ours] for b in theirs]).repeat(cells, axis=1)
    if barred[linear_sum_assignment(barred)].any():
        return False
    for matrix in _supercells(small, large.lattice, cells):
        coords = small.frac_coords @ np.linalg.inv(matrix)
        coords = (coords[:, None] + lattice_points_in_supercell(matrix)).reshape(-1, 3)
        parameters = np.add(
            Lattice(matrix @ small.lattice.matrix).parameters, large.lattice.parameters
        )
        mean = Lattice.from_parameters(*parameters / 2)
        if len(coords) >= len(large):
            found = _sites_fit(large.frac_coords, coords, barred, mean, cells)
        else:
            found = _sites_fit(coords, large.frac_coords, barred.T, mean, 1)
        if found:
            return True
    return False


def _sites_fit(atoms: Floats, sites: Floats, barred: Ints, lattice: Lattice, copies: int) -> bool:
    """Whether some shift brings each atom within `stol` of a site of its own."""
    limit = TOLERANCES["stol"] * (lattice.volume / len(sites)) ** (1 / 3)
    widths = 2 * limit * np.linalg.norm(lattice.inv_matrix, axis=0)
    barred = np.ascontiguousarray(barred, dtype=np.int64)
    rarest = barred.sum(axis=1).argmax()
    for origin in sites[barred[rarest] == 0][::copies]:
        moved = atoms + origin - atoms[rarest]
        if is_coord_subset_pbc(moved, sites, widths, barred):
            steps, squares = pbc_shortest_vectors(lattice, moved, sites, barred, return_d2=True)
            steps = steps[linear_sum_assignment(squares)]
            if np.linalg.norm(steps - steps.mean(axis=0), axis=1).max() < limit:
                return True
    return False


def _supercells(small: Structure, lattice: Lattice, cells: int) -> Ints:
    order = np.argsort(lattice.abc, kind="stable")
    target, basis = lattice.matrix[order], small.lattice.matrix

    def best(rows: Ints, limit: int) -> Ints:
        """Those choices of the first edges that fit the target's, the closest first."""
        lengths, angles = lengths_and_angles(rows @ basis)
        wanted_lengths, wanted_angles = lengths_and_angles(target[None, : rows.shape[1]])
        stretch = np.abs(np.log(lengths / wanted_lengths)).max(axis=1)
        shear = np.abs(angles - wanted_angles).max(axis=(1, 2))
        fits = (stretch < np.log1p(TOLERANCES["ltol"])) & (
            shear < np.radians(TOLERANCES["angle_tol"])
        )
        return rows[fits][np.argsort((stretch + shear)[fits], kind="stable")[:limit]]

    def edges(axis: int) -> Ints:
        length, ratio = np.linalg.norm(target[axis]), 1 + TOLERANCES["ltol"]
        origin = np.zeros((1, 3))
        points, distances, *_ = small.lattice.get_points_in_sphere(
            origin, origin[0], length * ratio, zip_results=False
        )
        return np.rint(points).astype(int).reshape(-1, 3)[np.array(distances) > length / ratio]

    rotations = np.unique(operations(small, TIGHT_ANGSTROM)[0], axis=0).mT

    def distinct(rows: Ints) -> Ints:
        tags = np.random.default_rng(0).integers(2**40, size=rows.shape[1:])
        names = (rows[:, None] @ rotations * tags).sum(axis=(2, 3)).min(axis=1)
        return rows[np.sort(np.unique(names, return_index=True)[1])]

    first, second = distinct(edges(0)[:, None])[:, 0], edges(1)
    pairs = np.stack(np.broadcast_arrays(first[:, None], second), axis=2).reshape(-1, 2, 3)
    pairs = best(pairs[np.cross(pairs[:, 0], pairs[:, 1]).any(axis=1)], 2000)
    # The longest edge is sought only near where the other two and the volume put it.
    normals = np.cross(pairs[:, 0] @ basis, pairs[:, 1] @ basis)
    heights = normals * cells * small.volume / (normals**2).sum(axis=1, keepdims=True)
    along = target[2] @ np.linalg.pinv(target[:2]) @ pairs
    ideal = along[:, None] + np.array([[1], [-1]]) * (heights @ np.linalg.inv(basis))[:, None]
    near = np.rint(ideal).astype(int)[:, :, None] + np.indices((5, 5, 5)).reshape(3, -1).T - 2
    volumes = np.einsum("pi,pski->psk", np.cross(pairs[:, 0], pairs[:, 1]), near)
    sized = np.abs(volumes) == cells
    rows = np.concatenate([pairs[np.nonzero(sized)[0]], near[sized][:, None]], axis=1)
    return distinct(best(rows, 10 * MAX_SUPERCELLS))[:MAX_SUPERCELLS, order.argsort()]


def lengths_and_angles(edges: Floats) -> tuple[Floats, Floats]:
    lengths = np.linalg.norm(edges, axis=-1)
    units = edges / lengths[..., None]
    return lengths, np.arccos(np.clip(units @ units.mT, -1, 1))
