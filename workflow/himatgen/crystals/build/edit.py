"""Edits that return a new crystal. They keep cell and site order where they can."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from pymatgen.core import Element, Lattice, Structure
from pymatgen.util.coord import lattice_points_in_supercell
from scipy.spatial import Voronoi

from himatgen.crystals.geometry import MAX_CANDIDATE_SITES, Floats, compact, require_crystal
from himatgen.crystals.symmetry import operations
from himatgen.errors import StructureError

HEAVIEST = 94  # plutonium, where the potentials end
MAX_STRAIN = 0.5
MAX_RATTLE_ANGSTROM = 1.0
MAX_VOIDS = 50
_ELEMENTS = {Element.from_Z(z).symbol: Element.from_Z(z) for z in range(1, HEAVIEST + 1)}


def element_symbol(text: str) -> Element:
    # Letter case is not mended: "CO" and "NO" are more likely groups than cobalt and nobelium.
    if not isinstance(text, str) or text.strip() not in _ELEMENTS:
        raise StructureError(
            f"{text!r:.40} is not an element symbol from H to Pu. Write it like 'Al', with no "
            "charge or amount."
        )
    return _ELEMENTS[text.strip()]


def present_element(structure: Structure, text: str) -> Element:
    element = element_symbol(text)
    if element.Z not in structure.atomic_numbers:
        held = ", ".join(sorted(structure.symbol_set))
        raise StructureError(f"The structure has no {element}. It holds {held}.")
    return element


def whole_number(value: int, name: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= value <= high:
        raise StructureError(
            f"{name} must be a whole number from {low} to {high}, not {value!r:.40}."
        )
    return int(value)


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole_number(seed, "The seed", 0, 2**64 - 1))


def _finite(values: ArrayLike, shapes: list[tuple[int, ...]], wanted: str) -> Floats:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise StructureError(wanted) from None
    if array.shape not in shapes or not np.isfinite(array).all():
        raise StructureError(wanted)
    return array


def _indices(structure: Structure, indices: Sequence[int]) -> list[int]:
    checked = [whole_number(index, "A site index", 0, len(structure) - 1) for index in indices]
    if not checked:
        raise StructureError("Give at least one site index.")
    if len(set(checked)) < len(checked):
        raise StructureError("A site index is repeated. Name each site once.")
    return checked


def _numbers(structure: Structure) -> list[int]:
    require_crystal(structure)
    return list(structure.atomic_numbers)


def _crystal(lattice: Floats, numbers: Sequence[int], coords: Floats) -> Structure:
    edited = Structure(lattice, numbers, coords)
    require_crystal(edited)
    return edited


def substitute(structure: Structure, mapping: Mapping[str, str]) -> Structure:
    """Replace elements all at once, so that {"O": "F", "F": "O"} exchanges the two."""
    numbers = _numbers(structure)
    if not mapping:
        raise StructureError("Name at least one element to replace, and its replacement.")
    new = {present_element(structure, a).Z: element_symbol(b).Z for a, b in mapping.items()}
    numbers = [new.get(z, z) for z in numbers]
    return _crystal(structure.lattice.matrix, numbers, structure.frac_coords)


def replace_sites(structure: Structure, indices: Sequence[int], element: str) -> Structure:
    numbers = _numbers(structure)
    for index in _indices(structure, indices):
        numbers[index] = element_symbol(element).Z
    return _crystal(structure.lattice.matrix, numbers, structure.frac_coords)


def swap_sites(structure: Structure, first: int, second: int) -> Structure:
    """Exchange the elements on two sites."""
    numbers = _numbers(structure)
    i, j = _indices(structure, [first, second])
    if numbers[i] == numbers[j]:
        raise StructureError(
            f"Sites {i} and {j} both hold {structure[i].specie}, so a swap changes nothing."
        )
    numbers[i], numbers[j] = numbers[j], numbers[i]
    return _crystal(structure.lattice.matrix, numbers, structure.frac_coords)


def add_site(structure: Structure, element: str, frac_coords: Sequence[float]) -> Structure:
    """The new atom becomes the last site."""
    numbers = [*_numbers(structure), element_symbol(element).Z]
    position = _finite(frac_coords, [(3,)], "A position is three finite fractional coordinates.")
    coords = np.vstack([structure.frac_coords, position % 1.0])
    return _crystal(structure.lattice.matrix, numbers, coords)


def remove_sites(structure: Structure, indices: Sequence[int]) -> Structure:
    numbers = _numbers(structure)
    kept = sorted(set(range(len(numbers))) - set(_indices(structure, indices)))
    if not kept:
        raise StructureError("That would remove every atom. Keep at least one site.")
    coords = structure.frac_coords[kept]
    return _crystal(structure.lattice.matrix, [numbers[i] for i in kept], coords)


def voids(structure: Structure, count: int) -> list[tuple[float, float, float]]:
    """Up to `count` symmetry-distinct interstices, farthest from any atom's centre first."""
    require_crystal(structure)
    whole_number(count, "The number of voids", 1, MAX_VOIDS)
    cell, lattice = compact(structure), structure.lattice
    steps = np.array(list(itertools.product(range(-2, 3), repeat=3)))
    images = (cell.frac_coords + steps[:, None]).reshape(-1, 3)
    # Enough images around the cell to close the Voronoi polyhedra inside it.
    margin = 2.5 * (cell.volume / len(cell)) ** (1 / 3) / np.array(cell.lattice.abc)
    images = images[(np.abs(images - 0.5) <= 0.5 + np.maximum(margin, 1.0)).all(axis=1)]
    corners = Voronoi(images @ cell.lattice.matrix).vertices
    inside = (np.abs(cell.lattice.get_fractional_coords(corners) - 0.5) <= 0.501).all(axis=1)
    points = np.unique(lattice.get_fractional_coords(corners[inside]).round(6) % 1.0, axis=0)
    radii = lattice.get_all_distances(points, structure.frac_coords).min(axis=1).round(4)
    rotations, translations = operations(structure)
    found: list[tuple[float, float, float]] = []
    while len(points) and len(found) < count:
        best = radii.argmax()
        x, y, z = points[best].round(6).tolist()
        found.append((x, y, z))
        orbit = np.unique((rotations @ points[best] + translations).round(4) % 1.0, axis=0)
        # A slightly distorted hole gives a cluster of corners, which count as one void.
        apart = lattice.get_all_distances(points, orbit).min(axis=1) > 0.5 * radii[best] + 1e-3
        apart[best] = False
        points, radii = points[apart], radii[apart]
    return found


def supercell(structure: Structure, scaling: Sequence[int] | Sequence[Sequence[int]]) -> Structure:
    """Three repeats, or a matrix whose rows are the new edges. A site's copies stay together."""
    numbers = _numbers(structure)
    wanted = (
        "A supercell is three positive whole numbers, or a 3x3 matrix of whole numbers, none "
        f"beyond {MAX_CANDIDATE_SITES}."
    )
    matrix = _finite(scaling, [(3,), (3, 3)], wanted)
    low = 1 if matrix.ndim == 1 else -MAX_CANDIDATE_SITES
    if (matrix % 1).any() or matrix.min() < low or matrix.max() > MAX_CANDIDATE_SITES:
        raise StructureError(wanted)
    matrix = np.diag(matrix) if matrix.ndim == 1 else matrix
    cells = round(abs(np.linalg.det(matrix)))
    if not cells:
        raise StructureError("The supercell matrix is singular: its rows lie in one plane.")
    if cells * len(numbers) > MAX_CANDIDATE_SITES:
        raise StructureError(
            f"That supercell has {cells * len(numbers)} sites, and the limit is "
            f"{MAX_CANDIDATE_SITES}. Use at most {MAX_CANDIDATE_SITES // len(numbers)} cells."
        )
    lattice = _crystal(matrix @ structure.lattice.matrix, [1], np.zeros((1, 3))).lattice
    # Lattice points are sought in a bounding box, which is vast for a skewed matrix.
    change = np.rint(Lattice(matrix).lll_mapping)
    shifts = lattice_points_in_supercell(np.rint(change @ matrix).astype(int)) @ change
    shifts = shifts[np.lexsort((shifts.round(8) % 1.0).T[::-1])]
    coords = (structure.frac_coords @ np.linalg.inv(matrix))[:, None] + shifts
    wrapped = coords.reshape(-1, 3).round(12) % 1.0
    return _crystal(lattice.matrix, np.repeat(numbers, cells).tolist(), wrapped)


def strain(structure: Structure, voigt: Sequence[float]) -> Structure:
    """Deform by (xx, yy, zz, yz, xz, xy), with engineering shears; 0.02 is two per cent."""
    numbers = _numbers(structure)
    wanted = (
        f"A strain is six numbers (xx, yy, zz, yz, xz, xy) between -{MAX_STRAIN} and "
        f"{MAX_STRAIN}; 0.02 means two per cent."
    )
    values = _finite(voigt, [(6,)], wanted)
    if np.abs(values).max() > MAX_STRAIN:
        raise StructureError(wanted)
    tensor = (values * [1, 1, 1, 0.5, 0.5, 0.5])[[[0, 5, 4], [5, 1, 3], [4, 3, 2]]]
    return _crystal(structure.lattice.matrix @ (np.eye(3) + tensor), numbers, structure.frac_coords)


def rattle(structure: Structure, amplitude_angstrom: float, seed: int) -> Structure:
    """Move every atom by the amplitude, each in its own random direction."""
    numbers = _numbers(structure)
    wanted = f"The amplitude must lie between 0 and {MAX_RATTLE_ANGSTROM} angstrom."
    if not 0 <= _finite(amplitude_angstrom, [()], wanted) <= MAX_RATTLE_ANGSTROM:
        raise StructureError(wanted)
    steps = generator(seed).normal(size=(len(numbers), 3))
    steps *= amplitude_angstrom / np.linalg.norm(steps, axis=1, keepdims=True)
    coords = structure.frac_coords + structure.lattice.get_fractional_coords(steps)
    return _crystal(structure.lattice.matrix, numbers, coords)
