"""Crystals, collections and indexes for the tests of grading."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pymatgen.core import Lattice, Structure
from scipy.spatial.transform import Rotation

from himatgen.crystals.build.prototypes import prototype, prototypes
from himatgen.references.collection import Collection
from himatgen.references.reference import Reference
from himatgen.screening.novelty.index import TypeIndex, build_index


def made(name, **swaps):
    structure = prototype(name).structure()
    structure.replace_species(swaps)
    return structure


def decorated(name, supercell, species):
    parent = prototype(name).structure() * supercell
    return Structure(parent.lattice, species, parent.frac_coords)


def shaken(structure, rng, strain=0.04, noise=0.06):
    large = structure * [[1, 1, 0], [0, 2, 0], [0, 0, 1]]
    change = np.eye(3) + np.diag(rng.uniform(-strain, strain, 3))
    change = change @ Rotation.random(rng=rng).as_matrix()
    order = rng.permutation(len(large))
    positions = large.cart_coords @ change + rng.normal(0, noise, (len(large), 3))
    numbers = [large[int(i)].specie for i in order]
    return Structure(
        large.lattice.matrix @ change, numbers, positions[order] + 1, coords_are_cartesian=True
    )


def collection(structures):
    references = [Reference.from_structure(name, s) for name, s in structures.items()]
    return Collection.of("test", "file", [sorted(r.elements) for r in references], references)


def write(path, structures):
    rows = [
        {
            "material_id": name,
            "lattice": s.lattice.matrix.ravel().tolist(),
            "species": list(s.atomic_numbers),
            "frac_coords": s.frac_coords.ravel().tolist(),
        }
        for name, s in structures.items()
    ]
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path


def indexed(table, cache):
    return TypeIndex(build_index(table, cache, 1))


def stacked(layers, first="Zn", second="S"):
    """A tetrahedral polytype, such as ABCB for 4H."""
    shifts, height = ["ABC".index(layer) / 3 for layer in layers], 1 / len(layers)
    coords = [[x, -x, (n + dz) * height] for dz in (0, 0.75) for n, x in enumerate(shifts)]
    species = [first] * len(layers) + [second] * len(layers)
    return Structure(Lattice.hexagonal(3.82, 3.119 * len(layers)), species, coords)


LIBRARY = {name: entry.structure() for name, entry in prototypes().items()}
NOTHING = collection({})
SRTIO3 = LIBRARY["perovskite"]
LIAL = made("B32", Na="Li", Tl="Al")
