"""The neighbour profile, which ranks known structures by likeness and defines their distance."""

import numpy as np

from himatgen.crystals.geometry import Floats, Ints
from himatgen.screening.novelty.sites import Sites, box

# Neighbours are ranked by distance, and those between two of these ranks share a band.
BANDS = np.array([0, 1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 18, 21, 24, 28, 32, 36, 42, 48])
NEIGHBOURS = int(BANDS[-1])
LENGTH = 2 * (len(BANDS) - 1)
QUICK_REACH = 2.48  # site spacings; it holds all those neighbours in 99% of known crystals
MAX_PAIRS = 1_000_000

_BAND_MEANS = np.repeat(np.diag(1 / np.diff(BANDS)), np.diff(BANDS), axis=0)
_STEPS = np.arange(-6.0, 7.0)


def profile(sites: Sites) -> Floats:
    """Each band's distance: its mean and its spread over the sites.

    Scaled so that the Euclidean distance of two profiles is a root mean square over bands.
    """
    return _of_distances(sites.neighbours(NEIGHBOURS)[0], np.array([len(sites.numbers)]))[0]


def _of_distances(distances: Floats, sizes: Ints) -> Floats:
    """For crystals of these sizes, whose sites follow each other."""
    bands, starts = distances @ _BAND_MEANS, sizes.cumsum() - sizes
    means = np.add.reduceat(bands, starts) / sizes[:, None]
    variances = np.add.reduceat((bands - means.repeat(sizes, axis=0)) ** 2, starts) / sizes[:, None]
    return np.hstack([means, np.sqrt(variances)]) / np.sqrt(bands.shape[1])


def quick_profiles(lattices: Floats, coords: Floats, sizes: Ints) -> Floats:
    """The profiles of many crystals, from all distances within a fixed reach.

    For the usual crystal that is several times faster than a tree. Any other gets NaN.
    """
    distances, ends = np.full((len(coords), NEIGHBOURS + 1), np.nan, np.float32), sizes.cumsum()
    with np.errstate(all="ignore"):
        volumes = np.abs(np.linalg.det(lattices))
        lattices = lattices * np.cbrt(sizes / volumes)[:, None, None]
        faces = np.linalg.norm(np.cross(lattices[:, [1, 2, 0]], lattices[:, [2, 0, 1]]), axis=2)
        margins = QUICK_REACH * faces / sizes[:, None]
        usual = (volumes > 1e-6) & (sizes**2 * (1 + 2 * margins).prod(axis=1) < MAX_PAIRS)
        usual &= margins.max(axis=1) < _STEPS.max()
        coords = coords % 1.0 - 0.5
    for row in np.flatnonzero(usual).tolist():
        own = slice(ends[row] - sizes[row], ends[row])
        squares = _squared_distances(lattices[row], coords[own], margins[row])
        if squares.shape[1] > NEIGHBOURS:
            squares.partition(NEIGHBOURS, axis=1)
            distances[own] = squares[:, : NEIGHBOURS + 1]
    distances.sort(axis=1)
    distances[distances[:, -1] > QUICK_REACH**2] = np.nan
    return _of_distances(np.sqrt(np.abs(distances[:, 1:]), dtype=float), sizes)


def _squared_distances(lattice: Floats, coords: Floats, margins: Floats) -> np.ndarray:
    """From each site to every image within the margins of a cell that is centred on the origin."""
    extent = [int(margin) + 1 for margin in margins.tolist()]
    near = np.abs(_STEPS[:, None, None] + coords.T) <= margins[:, None] + 0.5
    middle = len(_STEPS) // 2
    a, b, c = (near[middle - n : middle + n + 1, axis] for axis, n in enumerate(extent))
    cells, sites = np.divmod(np.flatnonzero((a[:, None] & b)[:, :, None] & c), len(coords))
    # As rows (x, y, z, r squared, 1), so that one product gives all the squares.
    centres, images = np.ones((len(coords), 5)), np.ones((5, len(cells)))
    positions = lattice.T @ coords.T
    images[:3] = (lattice.T @ box(*extent).T).take(cells, axis=1) + positions.take(sites, axis=1)
    images[3] = np.einsum("ij,ij->j", images[:3], images[:3])
    centres[:, :3], centres[:, 4] = -2 * positions.T, np.einsum("ij,ij->j", positions, positions)
    return (centres @ images).astype(np.float32)
