"""Recognises the halide perovskites that the HSE+SOC gap model knows, and their compositions."""

from collections import Counter

import numpy as np
from pymatgen.core import Structure
from scipy.spatial.distance import pdist

from himatgen.crystals.geometry import VOLUME_PER_ATOM_RANGE, Floats, neighbours
from himatgen.errors import StructureError

A_SITE = ("K", "Rb", "Cs", "MA", "FA")
B_SITE = ("Ca", "Sr", "Ba", "Ge", "Sn", "Pb")
X_SITE = ("Cl", "Br", "I")
HALIDE_SPACE = A_SITE + B_SITE + X_SITE

_LONGEST_BOND = 1.5  # of the octahedron's shortest; CsGeCl3 has 1.35
_NEXT_SHELL = 1.1  # of its longest
_TRANS_COSINE = np.cos(np.radians(140))
# The hydrogens on the carbon, and on each nitrogen that is bonded to it.
_MOLECULES = {(3, 3): "MA", (1, 2, 2): "FA"}


def halide_amounts(structure: Structure) -> Floats:
    """The amounts of HALIDE_SPACE in one ABX3. Anything but such a perovskite is refused."""
    names = _ions(structure)
    counts = Counter(name for name in names if name)
    a, b, x = (sum(counts[name] for name in site) for site in (A_SITE, B_SITE, X_SITE))
    if not a or (b, x, counts.total()) != (a, 3 * a, 5 * a):
        sites = zip("ABX", (A_SITE, B_SITE, X_SITE), strict=True)
        space = "; ".join(f"{site} of {', '.join(ions)}" for site, ions in sites)
        raise StructureError(f"This model is only for ABX3 with {space}.")
    if not _corner_sharing(structure, np.isin(names, B_SITE), np.isin(names, X_SITE)):
        raise StructureError("It is no corner-sharing perovskite, as the model's data all are.")
    return np.array([counts[name] / a for name in HALIDE_SPACE])


def _corner_sharing(structure: Structure, is_b: np.ndarray, is_x: np.ndarray) -> bool:
    """Each B centres an octahedron of X, and each corner joins exactly one other."""
    reach = 1.4 * (structure.volume / is_b.sum()) ** (1 / 3)
    centres, others, vectors = neighbours(structure, min(reach, 10.0))
    lengths = np.linalg.norm(vectors, axis=1)
    order = np.lexsort((lengths, centres))
    order = order[is_x[others[order]]]
    if np.bincount(centres[order], minlength=len(is_b))[is_b].min() < 7:
        return False
    shells = order[np.searchsorted(centres[order], np.flatnonzero(is_b))[:, None] + np.arange(7)]
    if not all(_octahedral(vectors[shell]) for shell in shells):
        return False
    bonds = shells[:, :6].ravel()
    if (np.bincount(others[bonds], minlength=len(is_x))[is_x] != 2).any():
        return False
    # A shared edge or face leads to the same neighbouring octahedron twice.
    one, two = np.argsort(others[bonds], kind="stable").reshape(-1, 2).T
    steps = np.empty((len(bonds), 3))
    steps[one] = vectors[bonds[one]] - vectors[bonds[two]]
    steps[two] = -steps[one]
    return all(pdist(six).min() > 0.1 for six in steps.reshape(-1, 6, 3))


def _octahedral(nearest_seven: Floats) -> bool:
    lengths = np.linalg.norm(nearest_seven, axis=1)
    if not 0 < _NEXT_SHELL * lengths[5] <= lengths[6] or lengths[5] > _LONGEST_BOND * lengths[0]:
        return False
    directions = nearest_seven[:6] / lengths[:6, None]
    return bool((((directions @ directions.T) < _TRANS_COSINE).sum(axis=1) == 1).all())


def _ions(structure: Structure) -> np.ndarray:
    """Each site's element, but MA or FA for such a molecule's carbon and "" for its other atoms.

    A formula cannot tell these molecules from their fragments, so the bonds must show them.
    All are "" in a cell too crowded to search for bonds.
    """
    if structure.volume < VOLUME_PER_ATOM_RANGE[0] * len(structure):
        return np.full(len(structure), "")
    symbols = np.array([site.specie.symbol for site in structure], dtype="U8")
    names = symbols.copy()
    if "C" not in symbols:
        return names
    centres, others, vectors = neighbours(structure, 1.7)
    short = np.linalg.norm(vectors, axis=1) < 1.25

    def bonded(site: int, element: str) -> list[int]:
        near = (centres == site) & (short | (element != "H"))
        return list(others[near & (symbols[others] == element)])

    for carbon in np.flatnonzero(symbols == "C").tolist():
        nitrogens = bonded(carbon, "N")
        hydrogens = [bonded(site, "H") for site in [carbon, *nitrogens]]
        if molecule := _MOLECULES.get(tuple(map(len, hydrogens))):
            names[np.concatenate([nitrogens, *hydrogens])] = ""
            names[carbon] = molecule
    return names
