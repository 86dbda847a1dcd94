"""The atom sites that a CIF lists, and the cell that symmetry makes of them."""

import re
from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from pymatgen.core import Structure

from himatgen.crystals import orbits
from himatgen.crystals.assemble import ELEMENTS, check_site_count, element_symbol
from himatgen.crystals.io.readers import OCCUPANCY_ROUNDING, is_full, site_content
from himatgen.crystals.io.readers.cif.block import Block, number
from himatgen.crystals.orbits import Array
from himatgen.errors import StructureError

SHARED_SITE_ANGSTROM = 0.02

_FIELDS = (
    "label",
    "type_symbol",
    "fract_x",
    "fract_y",
    "fract_z",
    "occupancy",
    "symmetry_multiplicity",
    "attached_hydrogens",
    "calc_flag",
)
_GROUP_LABEL = re.compile(r"(O-?H|OW|Ow|Oh|NH|Nh|CH|CN|H2O|Wat|WAT)(?![a-z])")


@dataclass(frozen=True)
class ListedSite:
    label: str
    element: str
    position: Array
    occupancy: float
    multiplicity: float | None


def listed_sites(block: Block, declared_elements: Container[str]) -> list[ListedSite]:
    columns = {
        field: values for field in _FIELDS if (values := block.column(f"_atom_site_{field}"))
    }
    if not {"fract_x", "fract_y", "fract_z"} <= columns.keys():
        raise StructureError(
            "There are no fractional coordinates: list the atoms in a loop with "
            "_atom_site_type_symbol and _atom_site_fract_x, _y and _z."
        )
    if len({len(values) for values in columns.values()}) > 1:
        raise StructureError("The _atom_site_ columns differ in length. Put them in one loop.")
    check_site_count(len(columns["fract_x"]))
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    sites = [_site(row, declared_elements) for row in rows]
    return [site for site in sites if site.occupancy > 0]


def _site(row: dict[str, str | None], declared_elements: Container[str]) -> ListedSite:
    label = (row.get("label") or row.get("type_symbol") or "")[:40]
    if not label:
        raise StructureError("A site has neither _atom_site_type_symbol nor _atom_site_label.")
    if (row.get("calc_flag") or "").lower() == "dum":
        raise StructureError(f"Site {label} is a dummy: its atoms have no coordinates.")
    if number(row.get("attached_hydrogens") or "0", f"The hydrogen count of {label}"):
        raise StructureError(f"Site {label} has attached hydrogen atoms with no coordinates.")
    occupancy = number(row.get("occupancy") or "1", f"The occupancy of {label}")
    if not 0 <= occupancy <= 1 + OCCUPANCY_ROUNDING:
        raise StructureError(f"Site {label} has occupancy {occupancy:g}; it must be 0 to 1.")
    symbol, multiplicity = row.get("type_symbol"), row.get("symmetry_multiplicity")
    return ListedSite(
        label=label,
        element=_typed_element(symbol) if symbol else _labelled_element(label, declared_elements),
        position=np.array([number(row[f"fract_{axis}"], f"{axis} of {label}") for axis in "xyz"]),
        occupancy=occupancy,
        multiplicity=number(multiplicity, f"The multiplicity of {label}") if multiplicity else None,
    )


def _typed_element(symbol: str) -> str:
    """`Fe`, from `FE`, `Fe3+`, `Fe+3` or `Fe0`."""
    match = re.fullmatch(r"([A-Za-z]{1,2})[0-9.+-]*", symbol)
    if match is None or match[1].capitalize() not in ELEMENTS | {"D"}:
        raise StructureError(
            f"The atom type {symbol[:40]!r} is not one element. Give each atom its own site, "
            "with a symbol such as Fe or Fe3+."
        )
    return element_symbol(match[1])


def _labelled_element(label: str, declared: Container[str]) -> str:
    """The element that a label starts with. The formula tells carbon CA1 from calcium CA1."""
    if label[:2] in ELEMENTS:
        return label[:2]
    starts = dict.fromkeys([label[:2].capitalize(), label[:1].upper()])
    readings = [element_symbol(start) for start in starts if start in ELEMENTS | {"D"}]
    confirmed = [element for element in readings if element in declared]
    if confirmed:
        return confirmed[0]
    ambiguous = len(readings) > 1 and label[:2].isupper()
    # A small letter that is no part of the symbol means another word: Wat is not tungsten.
    misspelt = readings and len(readings[0]) == 1 and label[1:2].islower()
    if not readings or ambiguous or misspelt or _GROUP_LABEL.match(label):
        raise StructureError(
            f"The label {label!r} does not name one element. Add an _atom_site_type_symbol column."
        )
    return readings[0]


def expand(sites: list[ListedSite], lattice: Array, operations: Array) -> Structure:
    contents: list[dict[str, float]] = []
    positions = np.empty((0, 3))
    for site in sites:
        orbit = orbits.orbit(operations, lattice, site.position)
        _check_multiplicity(site, len(orbit), len(operations))
        shared = np.flatnonzero(orbits.coincide(lattice, positions, orbit[0], SHARED_SITE_ANGSTROM))
        if len(shared):
            _share(contents[shared[0]], site, has_symmetry=len(operations) > 1)
        else:
            # One dictionary for the whole orbit, so that a later element joins all of it.
            contents += [{site.element: site.occupancy}] * len(orbit)
            positions = np.vstack([positions, orbit])
            check_site_count(len(contents))
    check_site_count(len(contents))
    return Structure(lattice, list(map(site_content, contents)), positions)


def _check_multiplicity(site: ListedSite, found: int, group_order: int) -> None:
    # SHELXL-97 writes the order of the site symmetry under this tag, and files expanded to P1
    # may keep their old multiplicities.
    if group_order > 1 and site.multiplicity not in (None, found, group_order / found):
        raise StructureError(
            f"Site {site.label} declares multiplicity {site.multiplicity:g}, but symmetry gives "
            f"it {found}. Correct its coordinates or the space group."
        )


def _share(content: dict[str, float], site: ListedSite, has_symmetry: bool) -> None:
    if has_symmetry and site_content(content) == {site.element: 1} and is_full(site.occupancy):
        return  # The file lists an atom that symmetry has already made.
    if sum(content.values()) + site.occupancy > 1 + OCCUPANCY_ROUNDING:
        raise StructureError(
            f"Site {site.label} overlaps a site of {', '.join(content)}, and their occupancies "
            "add up to more than 1. Move or remove one."
        )
    content[site.element] = content.get(site.element, 0) + site.occupancy
