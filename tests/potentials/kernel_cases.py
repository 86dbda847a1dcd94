"""Crystals on which the kernels are held against the makers' calculators, as worker messages."""

import numpy as np
from pymatgen.core import Lattice, Structure

from himatgen.crystals.cell import Cell
from himatgen.potentials.symmetry import primitive_with_symmetry

CRYSTALS = {
    "quartz": (152, Lattice.hexagonal(5.0, 5.5), "Si O", [[0.47, 0, 1 / 3], [0.41, 0.27, 0.21]]),
    "pyrite": (205, Lattice.cubic(5.3), "Fe S", [[0, 0, 0], [0.39] * 3]),
    "spinel": (227, Lattice.cubic(8.3), "Mg Al O", [[0, 0, 0], [0.625] * 3, [0.38] * 3]),
    "sparse": (99, Lattice.tetragonal(9, 7), "Cs Br H", [[0, 0, 0], [0, 0, 0.4], [0.5] * 3]),
}
DISTINCT = {"quartz": 2, "pyrite": 3, "spinel": 3, "sparse": 3}  # under proper rotations


def _crystal(name):
    group, lattice, species, sites = CRYSTALS[name]
    return Structure.from_spacegroup(group, lattice, species.split(), sites)


def perturbed(name):
    structure = _crystal(name).get_primitive_structure().perturb(0.1, seed=0)
    return Cell.from_structure(structure).model_dump()


def symmetric(name):
    return primitive_with_symmetry(Cell.from_structure(_crystal(name).perturb(2e-4, seed=0)))


def every_element(numbers):
    sites = np.indices((5, 6, 3)).reshape(3, -1).T[: len(numbers)] / [5, 6, 3]
    sites += np.random.default_rng(0).normal(0, 0.01, sites.shape)
    lattice = np.diag([17.0, 20.0, 10.0])
    return {"lattice": lattice.tolist(), "numbers": list(numbers), "frac_coords": sites.tolist()}
