"""Edits that return a new crystal. They keep cell and site order where they can.

The tools have checked the arguments' types and sizes. What depends on the crystal is checked here.
"""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from pymatgen.core import Element, Structure
from scipy.spatial import Voronoi

from himatgen.crystals.geometry import MAX_CANDIDATE_SITES, Floats, compact, require_crystal
from himatgen.crystals.symmetry import operations
from himatgen.errors import StructureError

HEAVIEST = 94  # plutonium, where the potentials end
MAX_STRAIN = 0.5
_ELEMENTS = {Element.from_Z(z).symbol: Element.from_Z(z) for z in range(1, HEAVIEST + 1)}


def element_named(text: str) -> Element:
    # Letter case is not mended: "CO" and "NO" are more likely groups than cobalt and nobelium.
    if text.strip() not in _ELEMENTS:
        raise StructureError(
            f"{text!r:.40} is not an element symbol from H to Pu. Write it like 'Al', with no "
            "charge or amount."
        )
    return _ELEMENTS[text.strip()]


def present_element(structure: Structure, text: str) -> Element:
    element = element_named(text)
    if element.Z not in structure.atomic_numbers:
        held = ", ".join(sorted(structure.symbol_set))
        raise StructureError(f"The structure has no {element}. It holds {held}.")
    return element


def within(value: int, name: str, low: int, high: int) -> int:
    if not low <= value <= high:
        raise StructureError(f"{name} must be from {low} to {high}, not {value!r:.40}.")
    return value


def _indices(structure: Structure, indices: Sequence[int]) -> list[int]:
    checked = [within(index, "A site index", 0, len(structure) - 1) for index in indices]
    if len(set(checked)) < len(checked):
        raise StructureError("A site index is repeated. Name each site once.")
    return checked


def _edited(
    structure: Structure,
    numbers: Sequence[int] | None = None,
    coords: Floats | None = None,
    lattice: Floats | None = None,
) -> Structure:
    edited = Structure(
        structure.lattice.matrix if lattice is None else lattice,
        structure.atomic_numbers if numbers is None else numbers,
        structure.frac_coords if coords is None else coords,
    )
    require_crystal(edited)
    return edited


def substitute(structure: Structure, mapping: Mapping[str, str]) -> Structure:
    """Replace elements all at once, so that {"O": "F", "F": "O"} exchanges the two."""
    new = {present_element(structure, a).Z: element_named(b).Z for a, b in mapping.items()}
    return _edited(structure, [new.get(z, z) for z in structure.atomic_numbers])


def replace_sites(structure: Structure, indices: Sequence[int], element: str) -> Structure:
    new = dict.fromkeys(_indices(structure, indices), element_named(element).Z)
    return _edited(structure, [new.get(i, z) for i, z in enumerate(structure.atomic_numbers)])


def swap_sites(structure: Structure, first: int, second: int) -> Structure:
    """Exchange the elements on two sites."""
    numbers = list(structure.atomic_numbers)
    i, j = _indices(structure, [first, second])
    if numbers[i] == numbers[j]:
        raise StructureError(
            f"Sites {i} and {j} both hold {structure[i].specie}, so a swap changes nothing."
        )
    numbers[i], numbers[j] = numbers[j], numbers[i]
    return _edited(structure, numbers)


def add_site(structure: Structure, element: str, frac_coords: Sequence[float]) -> Structure:
    """The new atom becomes the last site."""
    coords = np.vstack([structure.frac_coords, np.array(frac_coords) % 1.0])
    return _edited(structure, [*structure.atomic_numbers, element_named(element).Z], coords)


def remove_sites(structure: Structure, indices: Sequence[int]) -> Structure:
    kept = sorted(set(range(len(structure))) - set(_indices(structure, indices)))
    if not kept:
        raise StructureError("That would remove every atom. Keep at least one site.")
    numbers = np.array(structure.atomic_numbers)[kept].tolist()
    return _edited(structure, numbers, structure.frac_coords[kept])


def voids(structure: Structure, count: int) -> list[tuple[float, float, float]]:
    """Up to `count` symmetry-distinct interstices, farthest from any atom's centre first."""
    require_crystal(structure)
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
    matrix = np.array(scaling)
    if matrix.ndim == 1:
        matrix = np.diag(
            [within(n, "Each repeat", 1, MAX_CANDIDATE_SITES) for n in matrix.tolist()]
        )
    if (sites := round(abs(np.linalg.det(matrix))) * len(structure)) > MAX_CANDIDATE_SITES:
        raise StructureError(
            f"That supercell has {sites} sites, and the limit is {MAX_CANDIDATE_SITES}. Use at "
            f"most {MAX_CANDIDATE_SITES // len(structure)} cells."
        )
    larger = structure * matrix
    return _edited(larger, coords=larger.frac_coords.round(12) % 1.0)


def strain(structure: Structure, voigt: Sequence[float]) -> Structure:
    """Deform by (xx, yy, zz, yz, xz, xy), with engineering shears; 0.02 is two per cent."""
    if max(map(abs, voigt)) > MAX_STRAIN:
        raise StructureError(
            f"A strain is six numbers (xx, yy, zz, yz, xz, xy) between -{MAX_STRAIN} and "
            f"{MAX_STRAIN}; 0.02 means two per cent."
        )
    tensor = np.multiply(voigt, [1, 1, 1, 0.5, 0.5, 0.5])[[[0, 5, 4], [5, 1, 3], [4, 3, 2]]]
    return _edited(structure, lattice=structure.lattice.matrix @ (np.eye(3) + tensor))


def rattle(structure: Structure, amplitude_angstrom: float, seed: int) -> Structure:
    """Move every atom by the amplitude, each in its own random direction."""
    steps = np.random.default_rng(seed).normal(size=(len(structure), 3))
    steps *= amplitude_angstrom / np.linalg.norm(steps, axis=1, keepdims=True)
    shifts = structure.lattice.get_fractional_coords(steps)
    return _edited(structure, coords=structure.frac_coords + shifts)
