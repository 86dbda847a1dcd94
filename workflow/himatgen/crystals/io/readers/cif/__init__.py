"""Reads CIF text, or refuses it with the cause. No reading is guessed.

Symmetry comes from the first of these that a block has: operators, Hall symbol, Hermann-Mauguin
name (short, full, or old as in Pm3m), number. A number means the standard setting, and the cell
decides between rhombohedral and hexagonal axes. A site near a special position is moved onto it,
and partly occupied sites that coincide form one mixed site. The content is then held against the
declared formula and Z.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise

import gemmi
from pymatgen.core import Structure

from himatgen.crystals import orbits
from himatgen.crystals.assemble import make_lattice
from himatgen.crystals.io.readers import (
    MAX_STRUCTURES,
    Reading,
    all_read,
    attempt,
    check_structure_count,
    text_of,
)
from himatgen.crystals.io.readers.cif.block import Block, number
from himatgen.crystals.io.readers.cif.formula import DeclaredFormula
from himatgen.crystals.io.readers.cif.sites import ListedSite, expand, listed_sites
from himatgen.crystals.io.readers.cif.symmetry import listed_operations, named_settings
from himatgen.crystals.io.unpack import MAX_FILE_MB
from himatgen.crystals.orbits import Array
from himatgen.errors import StructureError

_P1 = orbits.as_matrices([gemmi.Op("x,y,z")])
# Text fields are matched only to step over them: they may quote a data_ line.
_BLOCK_START = re.compile(r"^;.*?^;|^[ \t]*(data_\S*)", re.MULTILINE | re.DOTALL | re.IGNORECASE)


def read(content: bytes) -> Iterator[Reading]:
    return _readings(text_of(content))


def parse_cif(text: str) -> list[Structure]:
    """One structure for each data block that describes one. Disorder is kept."""
    if len(text) > MAX_FILE_MB * 10**6:
        raise StructureError(f"The CIF is larger than {MAX_FILE_MB} MB.")
    return all_read(_readings(text.replace("\ufeff", "")))


def one_cif(text: str) -> Structure:
    structures = parse_cif(text)
    if len(structures) != 1:
        raise StructureError(f"The CIF holds {len(structures)} structures; give exactly one.")
    return structures[0]


def _readings(text: str) -> Iterator[Reading]:
    # Split here, since gemmi gives up the whole file at one error of syntax.
    starts = list(islice(filter(lambda m: m[1], _BLOCK_START.finditer(text)), MAX_STRUCTURES + 1))
    check_structure_count(len(starts))
    edges = [0, *(start.start() for start in starts[1:]), len(text)]
    lines_before, found = 0, False
    for index, (begin, end) in enumerate(pairwise(edges)):
        where = f"In {starts[index][1][:65]}: " if len(starts) > 1 else ""
        try:
            blocks = filter(_describes_a_structure, _blocks(text[begin:end], lines_before))
            readings = [attempt(where, _structure, block) for block in blocks]
        except StructureError as error:
            readings = [StructureError(f"{where}{error}")]
        yield from readings
        found = found or bool(readings)
        lines_before += text.count("\n", begin, end)
    if not found:
        raise StructureError("No data block holds a cell (_cell_length_a) and atom sites.")


def _blocks(text: str, lines_before: int) -> Iterator[Block]:
    try:
        document = gemmi.cif.read_string(text, check_level=0)
    except (ValueError, RuntimeError, TypeError) as error:
        cause = re.sub(r"^string:(\d+)", lambda m: f"line {int(m[1]) + lines_before}", str(error))
        raise StructureError(
            f"This is not valid CIF: {cause[:200]}. A CIF starts with data_NAME, quotes values "
            "that hold spaces, and fills every row of a loop."
        ) from None
    check_structure_count(len(document))
    yield from map(Block, document)


def _describes_a_structure(block: Block) -> bool:
    # Journals add blocks of text and of diffraction data. A cell alone is a truncated structure.
    return block.has_category("_atom_site_") or (
        block.has_category("_cell_length_") and not block.has_category("_pd_", "_refln_")
    )


def _structure(block: Block) -> Structure:
    if block.has_category("_cell_wave_vector_", "_space_group_symop_ssg_"):
        raise StructureError("The structure is modulated. Give a periodic approximant.")
    lengths = [f"_cell_length_{axis}" for axis in "abc"]
    angles = [f"_cell_angle_{angle}" for angle in ("alpha", "beta", "gamma")]
    parameters = [number(block.text(tag), tag) for tag in lengths + angles]
    lattice = make_lattice(parameters[:3], parameters[3:])
    formula = DeclaredFormula.read(block)
    sites = listed_sites(block, formula.amounts if formula else ())
    counted = formula is not None and formula.units is not None

    operations = listed_operations(block, lattice)
    if operations is not None:
        structure = _checked(sites, lattice, operations, formula)
        if not counted:
            _check_against_name(block, sites, lattice, operations, len(structure))
        return structure
    if settings := named_settings(block, lattice):
        return _only_reading(sites, lattice, settings, formula)
    if not counted:
        raise StructureError(
            "No symmetry is given. Add the space group, or "
            "_symmetry_space_group_name_H-M 'P 1' if every atom is listed."
        )
    return _checked(sites, lattice, _P1, formula)


def _checked(
    sites: list[ListedSite], lattice: Array, operations: Array, formula: DeclaredFormula | None
) -> Structure:
    structure = expand(sites, lattice, operations)
    if formula:
        formula.check(structure.composition)
    return structure


def _check_against_name(
    block: Block, sites: list[ListedSite], lattice: Array, operations: Array, site_count: int
) -> None:
    """Refuse `x,y,z` alone beside the name of a group that would make more atoms."""
    try:
        settings = named_settings(block, lattice)
    except StructureError:
        return  # The operators may describe a setting that has no standard name.
    for named in settings.values():
        with suppress(StructureError):
            if len(named) <= len(operations) or len(expand(sites, lattice, named)) == site_count:
                return
    if settings:
        raise StructureError(
            f"The file names the space group {' or '.join(settings)} but lists only "
            f"{len(operations)} of its operators, which give other atoms. List them all, list "
            "none, or name the group P 1 if every atom is listed."
        )


def _only_reading(
    sites: list[ListedSite],
    lattice: Array,
    settings: dict[str, Array],
    formula: DeclaredFormula | None,
) -> Structure:
    """A name may leave the origin open; the formula and the multiplicities must then settle it."""
    readings, faults = {}, []
    for setting, operations in settings.items():
        try:
            readings[setting] = _checked(sites, lattice, operations, formula)
        except StructureError as error:
            faults.append(f"As {setting}: {error}" if len(settings) > 1 else str(error))
    if not readings:
        raise StructureError(" ".join(faults))
    first, *others = readings.values()
    if not all(_same_atoms(first, other, lattice) for other in others):
        choices = " or ".join(f"'{name}' ({found.formula})" for name, found in readings.items())
        raise StructureError(
            f"The space group's origin choice is not stated. Name it as {choices}."
        )
    return first


def _same_atoms(first: Structure, second: Structure, lattice: Array) -> bool:
    positions = second.frac_coords
    return first.species_and_occu == second.species_and_occu and all(
        orbits.coincide(lattice, positions, point).any() for point in first.frac_coords
    )
