"""Distances, neighbours and the basic validity check for candidates."""

from __future__ import annotations

import itertools
import math
import warnings

import numpy as np
from ase.data import covalent_radii
from numpy.typing import NDArray
from pymatgen.core import Element, Lattice, Structure
from pymatgen.optimization.neighbors import find_points_in_spheres

from himatgen.errors import StructureError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

MAX_CANDIDATE_SITES = 200
MAX_EDGE_ANGSTROM = 500.0
MIN_THICKNESS_ANGSTROM = 0.2
VOLUME_PER_ATOM_RANGE = (3.0, 500.0)  # cubic angstrom; diamond has 5.7 and caesium 117
OVERLAP = 0.6  # of the sum of two covalent radii
SHELL = 1.2  # of a site's shortest distance

_ALWAYS_ANIONS = {"O", "F", "Cl", "Br", "I"}
_ANIONS = _ALWAYS_ANIONS | {"H", "N", "P", "S", "Se", "Te"}

# pymatgen warns at the first look-up of a missing electronegativity and then caches it. Looking
# them up here spares later calls a warning filter, which is not safe in threads.
with warnings.catch_warnings(action="ignore"):
    ELECTRONEGATIVITY = np.array([np.nan, *(Element.from_Z(z).X for z in range(1, 119))])


def cell_problem(structure: Structure, max_edge: float = MAX_EDGE_ANGSTROM) -> str | None:
    """Why distances cannot be computed in bounded time, if so. Disorder and overlap pass.

    The lattice is judged, and not its basis: a sound one may be given by very skewed vectors.
    """
    if not len(structure):
        return "The structure is empty: it has no atoms."
    matrix = structure.lattice.matrix
    if not (np.isfinite(matrix).all() and np.isfinite(structure.frac_coords).all()):
        return "The cell or a coordinate is not a finite number."
    # Past this skew, rounding leaves nothing of the short vectors.
    if 1 < skew(structure.lattice) < 1e12 and _shape_problem(matrix, max_edge):
        matrix = structure.lattice.lll_matrix
    return _shape_problem(matrix, max_edge)


def skew(lattice: Lattice) -> float:
    """The product of the edges over the volume: 1 for a box, and under 2 for a reduced cell."""
    return math.prod(lattice.abc) / lattice.volume if lattice.volume else math.inf


def _shape_problem(matrix: Floats, max_edge: float) -> str | None:
    if np.abs(matrix).max() > max_edge:
        return f"A cell edge is longer than {max_edge:.0f} angstrom."
    volume = abs(np.linalg.det(matrix))
    if (
        not volume
        or np.linalg.norm(np.linalg.inv(matrix), axis=0).max() >= 1 / MIN_THICKNESS_ANGSTROM
    ):
        return (
            "The cell is degenerate: it is flat or needle-like, with opposite faces under "
            f"{MIN_THICKNESS_ANGSTROM} angstrom apart. Check its lengths and angles."
        )
    return None


def require_cell(structure: Structure) -> None:
    if problem := cell_problem(structure):
        raise StructureError(problem)


def require_crystal(structure: Structure) -> None:
    """Refuse what no edit can mend. Overlap and a bad volume pass, since edits can."""
    if problem := _site_problem(structure) or cell_problem(structure):
        raise StructureError(problem)


def _site_problem(structure: Structure) -> str | None:
    if len(structure) > MAX_CANDIDATE_SITES:
        limit = MAX_CANDIDATE_SITES
        return f"The cell has too many sites: {len(structure)}, and the limit is {limit}."
    if not structure.is_ordered:
        return "The structure is disordered: it has partly occupied or mixed sites."
    if not all(Element.is_valid_symbol(site.specie.symbol) for site in structure):
        return "A site holds something that is not a chemical element."
    return None


def geometry_problem(structure: Structure) -> str | None:
    """Why this is no valid candidate, or None if it is one."""
    if problem := _site_problem(structure) or cell_problem(structure):
        return problem
    radii = covalent_radii[list(structure.atomic_numbers)]
    allowed = np.maximum(OVERLAP * (radii[:, None] + radii), 0.5)
    distances = distance_matrix(structure)
    i, j = divmod(int(np.argmin(distances / allowed)), len(structure))
    if distances[i, j] < allowed[i, j]:
        other = "its own periodic image" if i == j else f"{structure[j].specie} (site {j})"
        return (
            f"Atoms overlap: {structure[i].specie} (site {i}) is {distances[i, j]:.2f} angstrom "
            f"from {other}, and at least {allowed[i, j]:.2f} is needed."
        )
    volume = structure.volume / len(structure)
    low, high = VOLUME_PER_ATOM_RANGE
    if not low <= volume <= high:
        return (
            f"The volume per atom is {volume:.1f} cubic angstrom, outside the range of "
            f"crystals ({low:.0f} to {high:.0f})."
        )
    return None


def compact_basis(lattice: Lattice) -> Ints:
    """The integer matrix that turns a cell into a short, right-handed one of the same lattice."""
    change = np.rint(lattice.lll_mapping).astype(np.int64)
    return change if np.linalg.det(change @ lattice.matrix) > 0 else -change


def compact_arrays(structure: Structure) -> tuple[Floats, Floats]:
    """The lattice and the fractional coordinates of `compact`."""
    change = compact_basis(structure.lattice)
    coords = structure.frac_coords @ np.rint(np.linalg.inv(change)) % 1.0
    return change @ structure.lattice.matrix, coords


def compact(structure: Structure) -> Structure:
    """The same sites, in the same order, in a short and nearly orthogonal cell."""
    lattice, coords = compact_arrays(structure)
    return Structure(lattice, structure.species_and_occu, coords)


def distance_matrix(structure: Structure) -> Floats:
    """Shortest periodic distances; the diagonal holds that of a site to its own image."""
    coords = structure.frac_coords % 1.0
    distances: Floats = structure.lattice.get_all_distances(coords, coords)
    steps = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)])
    np.fill_diagonal(distances, np.linalg.norm(steps @ structure.lattice.lll_matrix, axis=1).min())
    return distances


def neighbours(structure: Structure, cutoff: float) -> tuple[Ints, Ints, Floats]:
    """Centre, neighbour and the Cartesian vector between them, for every pair within `cutoff`."""
    lattice, coords = compact_arrays(structure)
    positions = coords @ lattice
    i, j, images, lengths = find_points_in_spheres(
        positions, positions, float(cutoff), np.ones(3, dtype=np.int64), lattice
    )
    other = (i != j) | (lengths > 1e-8)
    return i[other], j[other], ((coords[j] + images - coords[i]) @ lattice)[other]


def shortest_distances(structure: Structure) -> dict[str, float]:
    """The shortest distance in angstrom for each pair of elements, such as "Al-V"."""
    require_crystal(structure)
    distances = distance_matrix(structure)
    symbols = np.array([site.specie.symbol for site in structure])
    return {
        f"{a}-{b}": float(distances[symbols == a][:, symbols == b].min())
        for a, b in itertools.combinations_with_replacement(sorted(set(symbols)), 2)
    }


def charge_signs(numbers: Ints) -> Ints:
    """For each atom of an ionic compound, -1 (anion) or +1 (cation); otherwise all 0."""
    values = ELECTRONEGATIVITY[numbers]
    if np.isnan(values).any() or np.ptp(values) < 0.6:
        return np.zeros_like(numbers)
    strongest = Element.from_Z(int(numbers[values.argmax()])).symbol
    if strongest not in _ANIONS:
        return np.zeros_like(numbers)
    anions = [Element(symbol).Z for symbol in _ALWAYS_ANIONS | {strongest}]
    signs = np.where(np.isin(numbers, anions), -1, 1)
    return signs if np.ptp(signs) else np.zeros_like(numbers)


def coordination_numbers(structure: Structure) -> list[int]:
    """For each site, the atoms within 1.2 times its shortest distance (bcc has 14).

    An ion whose nearest neighbour has the opposite charge counts only such neighbours.
    """
    require_crystal(structure)
    signs = charge_signs(np.array(structure.atomic_numbers))
    matrix = distance_matrix(structure)
    reach = SHELL * matrix.min(axis=1) + 1e-6
    if reach.max() ** 3 * len(structure) > 2000 * structure.volume:
        raise StructureError("An atom lies alone in a large empty space: it has no coordination.")
    ionic = signs * signs[matrix.argmin(axis=1)] < 0
    i, j, vectors = neighbours(structure, float(reach.max()))
    bonded = (np.linalg.norm(vectors, axis=1) <= reach[i]) & ~(ionic[i] & (signs[i] == signs[j]))
    return [int(count) for count in np.bincount(i[bonded], minlength=len(structure))]
