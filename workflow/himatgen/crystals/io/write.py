"""Writes a structure as a CIF in P1."""

import re

import numpy as np
from pymatgen.core import Structure

from himatgen.crystals.assemble import unskewed
from himatgen.storage import FORMAT_VERSION

_CELL_TAGS = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")
_SITE_TAGS = ("label", "type_symbol", "fract_x", "fract_y", "fract_z", "occupancy")


def cif_text(structure: Structure, name: str) -> str:
    """Every site in its order, at full precision. CIF does not keep the cell's orientation."""
    structure = unskewed(structure)  # Angles near zero would lose its shape to rounding.
    # Lengths and angles imply right-handed axes. Inverting the coordinates of a left-handed
    # cell keeps the crystal from turning into its mirror image.
    hand = np.sign(np.linalg.det(structure.lattice.matrix))
    positions = hand * structure.frac_coords % 1.0 % 1.0
    amounts = structure.composition.get_el_amt_dict()
    formula = " ".join(f"{element}{_decimal(amounts[element])}" for element in sorted(amounts))
    cell = zip(_CELL_TAGS, structure.lattice.parameters, strict=True)
    lines = [
        f"# format: himatgen.structure, version {FORMAT_VERSION}",
        f"data_{re.sub('[^A-Za-z0-9_.()+-]', '_', name)[:75] or 'structure'}",
        f"_chemical_formula_sum '{formula}'",
        "_cell_formula_units_Z 1",
        *(f"_cell_{tag} {_decimal(value)}" for tag, value in cell),
        "_symmetry_space_group_name_H-M 'P 1'",
        "_symmetry_Int_Tables_number 1",
        "loop_",
        "_symmetry_equiv_pos_as_xyz",
        "'x, y, z'",
        "loop_",
        *(f"_atom_site_{tag}" for tag in _SITE_TAGS),
    ]
    for number, (site, position) in enumerate(zip(structure, positions, strict=True), start=1):
        for element, occupancy in sorted(site.species.get_el_amt_dict().items()):
            values = " ".join(map(_decimal, (*position, occupancy)))
            lines.append(f"{element}{number} {element} {values}")
    return "\n".join(lines) + "\n"


def _decimal(value: float) -> str:
    """The shortest digits that read back as the same float, with no exponent."""
    return np.format_float_positional(value, trim="-")
