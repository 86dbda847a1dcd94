"""The symmetry that a CIF declares: by operators, Hall symbol, name or number."""

import re
from functools import cache

import gemmi
import spglib

from himatgen.crystals import orbits
from himatgen.crystals.io.readers.cif.block import Block, number
from himatgen.crystals.orbits import Array
from himatgen.errors import StructureError

MAX_OPERATORS = 384  # twice the largest group, for a doubled cell
CELL_TOLERANCE = 2e-3  # unconstrained refinements leave equal lengths slightly apart


def listed_operations(block: Block, lattice: Array) -> Array | None:
    """From the operators or else the Hall symbol: the two forms that fix the setting."""
    triplets = block.column("_space_group_symop_operation_xyz", "_symmetry_equiv_pos_as_xyz")
    if triplets:
        operations = _parse_operators(triplets)
    elif hall := block.text("_space_group_name_hall", "_symmetry_space_group_name_hall"):
        try:
            operations = orbits.as_matrices(gemmi.symops_from_hall(hall))
        except (RuntimeError, ValueError):
            raise StructureError(
                f"{hall[:40]!r} is not a Hall symbol. Correct it, or list the operators."
            ) from None
    else:
        return None
    if not orbits.fits(operations, lattice, CELL_TOLERANCE):
        raise StructureError("The cell's lengths and angles do not fit its symmetry operators.")
    return operations


def named_settings(block: Block, lattice: Array) -> dict[str, Array]:
    """The operations of each setting that the name or number may mean and that fits the cell."""
    name = block.text("_space_group_name_h-m_alt", "_symmetry_space_group_name_h-m")
    digits = block.text("_space_group_it_number", "_symmetry_int_tables_number")
    group_number = number(digits, "The space-group number") if digits else None
    if name:
        group, choice = _parse_name(name)
        if group_number not in (None, group.number):
            raise StructureError(
                f"The space group {name} is number {group.number}, but the file also says "
                f"{digits}. Correct one of them."
            )
    elif group_number is not None:
        if group_number not in range(1, 231):
            raise StructureError(f"There is no space group {digits}: numbers run from 1 to 230.")
        group, choice = gemmi.find_spacegroup_by_number(int(group_number)), ""
    else:
        return {}

    choice = choice or (block.text("_space_group_it_coordinate_system_code") or "")[:1].upper()
    variants = [other for other in gemmi.spacegroup_table() if other.hm == group.hm]
    chosen = [other for other in variants if other.ext == choice] or variants
    settings = {other.xhm(): orbits.as_matrices(other.operations()) for other in chosen}
    fitting = {
        setting: operations
        for setting, operations in settings.items()
        if orbits.fits(operations, lattice, CELL_TOLERANCE)
    }
    if not fitting:
        raise StructureError(
            f"The cell's lengths and angles do not fit the {group.crystal_system_str()} space "
            f"group {' or '.join(settings)}. Give its conventional cell, or every atom in P 1."
        )
    return fitting


def _parse_name(name: str) -> tuple[gemmi.SpaceGroup, str]:
    """The group, and the origin choice or axes if the name states them."""
    symbol = re.sub(r"\{.*\}|_", "", name[:100]).strip()
    # ICSD marks origin choices 1 and 2 with S and Z.
    suffix = re.search(r"\s*:\s*([12HR])$|\s+([SZHR])$|\s*\(origin choice ([12])\)$", symbol, re.I)
    choice = ""
    if suffix:
        symbol = symbol[: suffix.start()]
        choice = "".join(suffix.groups("")).upper().replace("S", "1").replace("Z", "2")
    # Before 1983, centrosymmetric cubic groups were written without the bar: Pm3m.
    for spelling in (symbol, re.sub(r"(?<=[abdmn])\s*3", " -3", symbol)):
        if spelling[:1].isalpha() and (group := gemmi.find_spacegroup_by_name(spelling)):
            return group, choice
    if hall := _halls_by_full_name().get(symbol.replace(" ", "").lower()):
        return gemmi.find_spacegroup_by_ops(gemmi.symops_from_hall(hall)), choice
    raise StructureError(
        f"{name[:60]!r} is not a known space-group name. Write it as in 'P 63/m m c', or list "
        "the operators."
    )


@cache
def _halls_by_full_name() -> dict[str, str]:
    """gemmi does not know full symbols, such as F 4/m -3 2/m."""
    spglib.error.OLD_ERROR_HANDLING = False  # Else spglib warns at every call.
    settings = [spglib.get_spacegroup_type(hall_number) for hall_number in range(1, 531)]
    return {
        re.sub("[ _]", "", setting.international_full).lower(): setting.hall_symbol
        for setting in settings
    }


def _parse_operators(triplets: list[str | None]) -> Array:
    if len(triplets) > MAX_OPERATORS:
        raise StructureError(f"There are more than {MAX_OPERATORS} symmetry operators.")
    operators = {gemmi.Op("x,y,z")}  # Some programs leave the identity out.
    for triplet in triplets:
        try:
            operator = gemmi.Op(triplet or "").wrap()
            if abs(operator.det_rot()) != gemmi.Op.DEN**3:
                raise ValueError
        except (RuntimeError, ValueError):
            raise StructureError(
                f"{(triplet or '?')[:40]!r} is not a symmetry operator, such as '-x, y+1/2, z'."
            ) from None
        operators.add(operator)
    for first in operators:
        for second in operators:
            if (product := first * second) not in operators:
                raise StructureError(
                    f"The symmetry operators are not a whole group: {product.triplet()} is "
                    "missing. List them all, or give only the space group's name."
                )
    # The identity first, so that each listed site keeps its coordinates and its place.
    ordered = sorted(operators, key=lambda op: (op.triplet() != "x,y,z", op.triplet()))
    return orbits.as_matrices(ordered)
