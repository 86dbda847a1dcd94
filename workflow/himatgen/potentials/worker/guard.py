"""Checks on every step. They keep a potential from geometries that stall it or fool it."""

from collections.abc import Collection

import numpy as np
from ase.data import chemical_symbols, covalent_radii

from . import MACHINE_FAULT, MAX_ATOMS
from .geometry import Geometry, Point

MIN_VOLUME_PER_ATOM = 2.5  # cubic angstrom; diamond has 5.7
MAX_VOLUME_PER_ATOM = 500.0  # caesium has 115
MAX_GROWTH = 3.0  # for a cell that is already emptier than that
MIN_DISTANCE_ANGSTROM = 0.5
MIN_BOND_FRACTION = 0.4  # of the summed covalent radii; uranyl's bond has 0.67
MAX_LENGTH_ANGSTROM = 1e4


class Tripped(Exception):
    """A verdict on the structure, in plain words."""


def is_machine_fault(error: Exception) -> bool:
    """Whether it says nothing about the structure. It must then end the worker."""
    return isinstance(error, OSError) or bool(MACHINE_FAULT.search(repr(error)))


def check_input(geometry: Geometry, elements: Collection[int]) -> None:
    count = len(geometry.numbers)
    if count == 0 or geometry.frac_coords.shape != (count, 3):
        raise Tripped("The structure has no atoms, or not one position for each.")
    if count > MAX_ATOMS:
        raise Tripped(f"The structure has {count} atoms; the limit is {MAX_ATOMS}.")
    if unknown := sorted(set(geometry.numbers.tolist()) - set(elements)):
        names = [chemical_symbols[z] if 0 < z < 119 else f"element {z}" for z in unknown]
        raise Tripped(f"The potential was not trained on {', '.join(names)}.")
    check_geometry(geometry, geometry)


def check_geometry(geometry: Geometry, start: Geometry) -> None:
    """Each check bounds the cost of the next, and the last that of the force call."""
    if not (np.isfinite(geometry.lattice).all() and np.isfinite(geometry.frac_coords).all()):
        raise Tripped("The geometry is not finite.")
    if np.abs(geometry.lattice).max() > MAX_LENGTH_ANGSTROM:
        raise Tripped(f"The cell exploded: it is over {MAX_LENGTH_ANGSTROM:.0f} angstrom long.")
    volume = geometry.volume / len(geometry.numbers)
    if volume < MIN_VOLUME_PER_ATOM:
        raise Tripped(f"The cell collapsed to {volume:.2f} cubic angstrom per atom.")
    if volume > MAX_VOLUME_PER_ATOM and geometry.volume > MAX_GROWTH * start.volume:
        raise Tripped(f"The cell exploded to {volume:.0f} cubic angstrom per atom.")
    shortest = np.linalg.norm(geometry.compact.lattice, axis=1).min()
    if shortest < MIN_DISTANCE_ANGSTROM:
        raise Tripped(f"The cell collapsed to {shortest:.2f} angstrom in one direction.")
    pairs, radii = geometry.pairs, covalent_radii[geometry.numbers]
    limits = MIN_BOND_FRACTION * (radii[pairs.first] + radii[pairs.second])
    close = np.flatnonzero(pairs.lengths < np.maximum(limits, MIN_DISTANCE_ANGSTROM))
    if close.size:
        worst = close[pairs.lengths[close].argmin()]
        one, other = geometry.numbers[[pairs.first[worst], pairs.second[worst]]]
        raise Tripped(
            f"The structure collapsed: {chemical_symbols[one]} and {chemical_symbols[other]} "
            f"overlap, {pairs.lengths[worst]:.2f} angstrom apart."
        )


def check_point(point: Point) -> None:
    if not all(np.isfinite(value).all() for value in point):
        raise Tripped("The potential gave an energy, force or stress that is not finite.")
