"""A 104-component description of geometry alone: see docs/reference/fingerprint.md."""

from __future__ import annotations

import numpy as np
from numpy.polynomial.legendre import legvander
from pymatgen.core import Structure

from himatgen.crystals.geometry import Floats, neighbours, require_cell

# Lengths are in units of the cube root of the volume per site.
RADII = np.linspace(0.45, 2.31, 32)
NEAREST = np.linspace(0.45, 1.15, 8)
ANGLES_DEGREES = np.linspace(42, 180, 24)
DEGREES = range(1, 13)
COORDINATIONS = np.arange(1.0, 17.0)
CUTOFF = 2.8
SHELL = (1.15, 1.4)  # a bond fades out between these multiples of a site's shortest distance

# Each weight gives its block a variance of about 1 over 1,200 random Materials Project structures.
WEIGHTS = {"radial": 2.9, "nearest": 2.0, "angle": 2.2, "steinhardt": 1.1, "coordination": 1.5}

COMPONENTS: tuple[str, ...] = (
    *(f"radial_{radius:.2f}" for radius in RADII),
    *(f"nearest_{radius:.2f}" for radius in NEAREST),
    *(f"angle_{angle:.0f}" for angle in ANGLES_DEGREES),
    *(f"steinhardt_q{degree}_{kind}" for kind in ("mean", "std") for degree in DEGREES),
    *(f"coordination_{number:.0f}" for number in COORDINATIONS),
)


def _fade(values: Floats, start: float, end: float) -> Floats:
    return 0.5 + 0.5 * np.cos(np.pi * np.clip((values - start) / (end - start), 0, 1))


def _histogram(values: Floats, weights: Floats, centres: Floats) -> Floats:
    """Gaussians one bin wide, so that no value jumps between bins."""
    offsets = (values[:, None] - centres) / (centres[1] - centres[0])
    return weights @ np.exp(-0.5 * offsets**2)


def _unit(histogram: Floats) -> Floats:
    """Square roots of shares: Euclidean distance is then Hellinger's."""
    return np.sqrt(histogram / (histogram.sum() + 1e-12))


def fingerprint(structure: Structure) -> Floats:
    require_cell(structure)
    sites = len(structure)
    unit = (structure.volume / sites) ** (1 / 3)
    centres, _, vectors = neighbours(structure, CUTOFF * unit)
    lengths = np.maximum(np.linalg.norm(vectors, axis=1), 1e-9)
    directions, distances = vectors / lengths[:, None], lengths / unit

    nearest = np.full(sites, CUTOFF / SHELL[1])
    np.minimum.at(nearest, centres, distances)
    bonds = _fade(distances / np.maximum(nearest[centres], 1e-9), *SHELL)
    angles = np.zeros(len(ANGLES_DEGREES))
    order = np.zeros((sites, len(DEGREES)))
    for site in range(sites):
        shell = (centres == site) & (bonds > 0)
        cosines = np.clip(directions[shell] @ directions[shell].T, -1, 1).ravel()
        pairs = np.outer(bonds[shell], bonds[shell]).ravel() / max(bonds[shell].sum(), 1.0) ** 2
        # By the addition theorem, q_l squared is the mean of P_l over all pairs of bonds.
        order[site] = np.sqrt(np.abs(pairs @ legvander(cosines, DEGREES[-1])[:, 1:]))
        angles += _histogram(np.degrees(np.arccos(cosines)), pairs, ANGLES_DEGREES)

    each = np.ones(sites)
    coordination = np.bincount(centres, bonds, minlength=sites)
    blocks = {
        "radial": _unit(_histogram(distances, np.maximum(distances, RADII[0]) ** -2, RADII)),
        "nearest": _unit(_histogram(nearest.clip(NEAREST[0], NEAREST[-1]), each, NEAREST)),
        # The constant keeps the block small where there are hardly any angles, as in dimers.
        "angle": np.sqrt(angles / (angles.sum() + 0.01 * sites)),
        "steinhardt": np.concatenate([order.mean(axis=0), order.std(axis=0)]),
        "coordination": _unit(_histogram(coordination.clip(1, 16), each, COORDINATIONS)),
    }
    return np.concatenate([WEIGHTS[name] * block for name, block in blocks.items()])
