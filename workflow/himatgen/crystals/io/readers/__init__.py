"""One module for each format of `formats.FORMATS`, and here what they share."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from ase import Atoms
from pymatgen.core import Structure

from himatgen.crystals.assemble import check_site_count, checked_lattice, element_symbol, unskewed
from himatgen.errors import StructureError

MAX_STRUCTURES = 10_000  # in one file
FULL_OCCUPANCY = 0.995  # nearer to 1 than any refinement can tell
OCCUPANCY_ROUNDING = 0.011  # three thirds written as 0.34, 0.34 and 0.33 are one atom

Reading: TypeAlias = Structure | StructureError
PartT = TypeVar("PartT")


def text_of(content: bytes) -> str:
    # Other encodings only touch names and titles, which are not read.
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", errors="replace").read()
    if "\0" in text:
        raise StructureError("The file is not UTF-8 text. Save it as UTF-8 or ASCII.")
    # Joined files may each have brought a byte-order mark.
    return text.replace("\ufeff", "")


def each(
    noun: str, build: Callable[[PartT], Structure | Atoms], parts: Sequence[PartT]
) -> Iterator[Reading]:
    """A reading of each part, such as a frame. A fault in one leaves the others to be read."""
    check_structure_count(len(parts))
    for number, part in enumerate(parts, start=1):
        yield attempt(f"In {noun} {number}: " if len(parts) > 1 else "", build, part)


def attempt(where: str, build: Callable[[PartT], Structure | Atoms], part: PartT) -> Reading:
    try:
        built = build(part)
        return unskewed(built if isinstance(built, Structure) else from_atoms(built))
    except Exception as error:
        return as_fault(error, where)


def as_fault(error: Exception, where: str = "") -> StructureError:
    """The libraries report bad input with many kinds of error."""
    if isinstance(error, StructureError):
        return StructureError(f"{where}{error}")
    return StructureError(f"{where}It cannot be read ({type(error).__name__}: {str(error)[:200]}).")


def all_read(readings: Iterable[Reading]) -> list[Structure]:
    structures = []
    for reading in readings:
        if isinstance(reading, StructureError):
            raise reading
        structures.append(reading)
    return structures


def check_structure_count(count: int) -> None:
    if count > MAX_STRUCTURES:
        raise StructureError(f"The file holds more than {MAX_STRUCTURES} structures. Split it.")


def is_full(occupancy: float) -> bool:
    return FULL_OCCUPANCY <= occupancy <= 1 + OCCUPANCY_ROUNDING


def site_content(amounts: dict[str, float]) -> dict[str, float]:
    """A site that is full but for rounding is full."""
    total = sum(amounts.values())
    return {name: amount / total for name, amount in amounts.items()} if is_full(total) else amounts


def require_order(occupancies: Iterable[float]) -> None:
    if not all(map(is_full, occupancies)):
        raise StructureError("It has partly occupied sites. Give a disordered structure as CIF.")


def from_atoms(atoms: Atoms) -> Structure:
    check_site_count(len(atoms))
    if atoms.cell.rank < 3 or not atoms.pbc.all():
        raise StructureError("It is not a crystal: it needs a cell that repeats in all directions.")
    if not np.isfinite(atoms.positions).all():
        raise StructureError("A position is not a finite number.")
    # ASE keeps a CIF's occupancies beside each site's main element.
    require_order(np.ravel(atoms.arrays.get("occupancy", [])))
    kinds = atoms.info.get("occupancy")
    for kind in kinds.values() if isinstance(kinds, dict) else ():
        require_order(kind.values() if isinstance(kind, dict) else [kind])
    elements = [element_symbol(symbol) for symbol in atoms.symbols]
    return Structure(checked_lattice(atoms.cell.array), elements, atoms.get_scaled_positions())
