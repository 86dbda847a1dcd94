"""The inputs of the halide perovskites' gap model."""

import numpy as np
from pymatgen.core import Structure

from himatgen.crystals.geometry import Floats
from himatgen.errors import StructureError
from himatgen.properties.perovskite import A_SITE, B_SITE, HALIDE_SPACE, halide_amounts

LEVEL = "HSE_on_PBE+SOC"
# Whether each level has exact exchange, spin-orbit coupling and a cell relaxed with HSE.
LEVELS = {
    LEVEL: (1, 1, 0),
    "PBE": (0, 0, 0),
    "HSE_relaxed": (1, 0, 1),
    "HSE_relaxed+SOC": (1, 1, 1),
}
# In angstrom, by HALIDE_SPACE: Shannon's radii, and Kieslich's for the molecules.
_RADII = np.array([1.64, 1.72, 1.88, 2.17, 2.53, 1.0, 1.18, 1.35, 0.73, 1.1, 1.19, 1.81, 1.96, 2.2])
_SITES = [len(A_SITE), len(A_SITE) + len(B_SITE)]


def by_site(amounts: Floats) -> list[Floats]:
    return np.split(amounts[..., : len(HALIDE_SPACE)], _SITES, axis=-1)


def describe_halide(structure: Structure) -> Floats:
    amounts = halide_amounts(structure)
    (_, metals, halogens), radii = by_site(amounts), by_site(_RADII)
    touching_edge = 2 * (metals @ radii[1] + halogens @ radii[2] / 3)  # of a cube of hard ions
    units = sum(site.specie.symbol in B_SITE for site in structure)
    if not 0.8 < (structure.volume / units) ** (1 / 3) / touching_edge < 1.25:
        raise StructureError("Its volume is far from that of a perovskite of these ions.")
    return halide_features(amounts)


def halide_features(amounts: Floats, level: str = LEVEL) -> Floats:
    """`amounts` are those of HALIDE_SPACE in one ABX3. Each feature spans about one unit."""
    a, b, x = (site / site.sum() for site in by_site(amounts))
    radii = by_site(_RADII)
    r_a, r_b, r_x = a @ radii[0], b @ radii[1], x @ radii[2]
    tolerance, mismatch = (r_a + r_x) / (r_b + r_x), np.sqrt(b @ (radii[1] - r_b) ** 2)
    molecules, lone_pairs = a[3:].sum(), b[3:].sum()
    # One atom of Ge, Sn or Pb in eight already brings both band edges, so the gap is far from
    # linear in the amounts; and a mixed anion site takes after its heaviest halogen.
    present = 1 - np.exp(-8 * np.array([lone_pairs, *b[3:], x[2], x[1] + x[2]]))
    sizes = [r_a, 2 * r_b, 2 * r_x, 2 * tolerance, 4 * mismatch]
    kinds = [molecules, lone_pairs, 4 * lone_pairs * (1 - lone_pairs)]
    return np.concatenate([a, b, x, present, sizes, kinds, LEVELS[level]])
