"""Crystals from a space group, a cell and Wyckoff sites.

Settings are those of International Tables A with origin choice 2 (the origin at an inversion
centre), hexagonal axes for rhombohedral groups, and unique axis b with cell choice 1. The
operations come from gemmi, because pymatgen's `from_spacegroup` takes origin choice 1 for Fd-3m.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gemmi
import numpy as np
from pydantic import field_validator

from himatgen.crystals import orbits
from himatgen.crystals.assemble import check_site_count, element_symbol, make_lattice
from himatgen.errors import StructureError
from himatgen.storage import Record

if TYPE_CHECKING:
    from pymatgen.core import Structure

SETTINGS = "origin choice 2, hexagonal axes for R groups, unique axis b"

_CELL_SHAPES = {
    "monoclinic": "alpha = gamma = 90",
    "orthorhombic": "all angles 90",
    "tetragonal": "a = b and all angles 90",
    "trigonal": "a = b, alpha = beta = 90 and gamma = 120",
    "hexagonal": "a = b, alpha = beta = 90 and gamma = 120",
    "cubic": "a = b = c and all angles 90",
}


class WyckoffSite(Record):
    element: str
    x: float
    y: float
    z: float
    wyckoff: str | None = None  # as in "4a"; the multiplicity is checked, the letter is not


class WyckoffCrystal(Record):
    """A crystal as the packaged YAML files write it: a site is [element, wyckoff, x, y, z]."""

    space_group: int
    lengths: tuple[float, float, float]
    angles: tuple[float, float, float] = (90, 90, 90)
    sites: tuple[WyckoffSite, ...]

    @field_validator("sites", mode="before")
    @classmethod
    def _rows_as_sites(cls, rows: Any) -> Any:
        keys = ("element", "wyckoff", "x", "y", "z")
        return [dict(zip(keys, row, strict=True)) if isinstance(row, list) else row for row in rows]

    def primitive(self) -> Structure:
        from pymatgen.symmetry.analyzer import SpacegroupAnalyzer

        conventional = from_wyckoff(self.space_group, self.lengths, self.angles, self.sites)
        return SpacegroupAnalyzer(conventional, 1e-4).find_primitive().get_sorted_structure()


def from_wyckoff(
    space_group: int,
    lengths: Sequence[float],
    angles: Sequence[float],
    sites: Sequence[WyckoffSite],
) -> Structure:
    """The conventional cell, from one representative of each orbit. Angstrom and degrees."""
    from pymatgen.core import Structure  # Here, so that stages that only talk start fast.

    group = _group(space_group)
    name = f"space group {space_group} ({group.short_name()})"
    operations = orbits.as_matrices(group.operations())
    lattice = make_lattice(lengths, angles)
    if not orbits.fits(operations, lattice, tolerance=1e-4):
        system = group.crystal_system_str()
        raise StructureError(
            f"The cell {list(lengths)}, {list(angles)} does not fit {name}: a {system} cell "
            f"needs {_CELL_SHAPES[system]} ({SETTINGS})."
        )
    if not sites:
        raise StructureError("Give at least one site.")

    elements: list[str] = []
    positions = np.empty((0, 3))
    for number, site in enumerate(sites, start=1):
        element = element_symbol(site.element)
        label = f"Site {number}, {element} at ({site.x:g}, {site.y:g}, {site.z:g}),"
        point = np.array([_exact_thirds(value % 1) for value in (site.x, site.y, site.z)])
        orbit = orbits.orbit(operations, lattice, point)
        if site.wyckoff is not None and _multiplicity(site.wyckoff) != len(orbit):
            raise StructureError(
                f"{label} is labelled {site.wyckoff}, but in {name} these coordinates give an "
                f"orbit of multiplicity {len(orbit)}. Correct the coordinates or the label "
                f"({SETTINGS})."
            )
        taken = np.flatnonzero(orbits.coincide(lattice, positions, orbit[0]))
        if len(taken):
            raise StructureError(
                f"{label} falls on an earlier {elements[taken[0]]} site in {name}. "
                "List each orbit once, with one element."
            )
        elements += [element] * len(orbit)
        positions = np.vstack([positions, orbit])
        check_site_count(len(elements))
    return Structure(lattice, elements, positions)


def _group(number: int) -> gemmi.SpaceGroup:
    if not 1 <= number <= 230:
        raise StructureError(f"There is no space group {number}: give a number from 1 to 230.")
    return gemmi.get_spacegroup_reference_setting(number)


def _multiplicity(label: str) -> int:
    match = re.fullmatch(r"([0-9]{1,3}) ?[A-Za-z]?", label.strip())
    if match is None:
        raise StructureError(
            f"{label!r} is not a Wyckoff label: write the multiplicity and the letter, as in 4a."
        )
    return int(match[1])


def _exact_thirds(value: float) -> float:
    """0.333 and 0.666 as 1/3 and 2/3, and sixths likewise."""
    return next((n / 6 for n in (1, 2, 4, 5) if abs(value - n / 6) < 7e-4), value)
