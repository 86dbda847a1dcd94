"""The formula that a CIF declares, as a check on what was read."""

import re
from dataclasses import dataclass
from typing import Self

from pymatgen.core import Composition

from himatgen.crystals.assemble import ELEMENTS, element_symbol
from himatgen.crystals.io.readers.cif.block import Block, number
from himatgen.errors import StructureError


@dataclass(frozen=True)
class DeclaredFormula:
    text: str
    amounts: dict[str, float]
    units: float | None  # Z

    @classmethod
    def read(cls, block: Block) -> Self | None:
        text = block.text("_chemical_formula_sum")
        if text is None:
            return None
        units = block.text("_cell_formula_units_z")
        return cls(text, _amounts(text), number(units, "Z") if units else None)

    def check(self, cell: Composition) -> None:
        found = cell.get_el_amt_dict()
        if self.units is None:
            factors = [cell.num_atoms / sum(self.amounts.values())]
        elif self.units > 0 and all(amount % self.units == 0 for amount in self.amounts.values()):
            # pymatgen writes the whole cell's content as the formula, beside the reduced one's Z.
            factors = [self.units, 1]
        else:
            factors = [self.units]
        if any(self._agrees(found, factor) for factor in factors):
            return
        declared = self.text if self.units is None else f"{self.text} with Z = {self.units:g}"
        absent = sorted(self.amounts.keys() - found.keys())
        raise StructureError(
            f"The sites and symmetry give {cell.formula} in the cell, but the file declares "
            f"{declared}. "
            + (
                f"No coordinates are given for {', '.join(absent)}."
                if absent
                else "Correct the sites, the space group or the formula."
            )
        )

    def _agrees(self, found: dict[str, float], factor: float) -> bool:
        # Refined occupancies are rounded in a formula; whole atoms are not.
        whole = all(value % 1 == 0 for value in (*found.values(), *self.amounts.values()))
        for element in found.keys() | self.amounts.keys():
            expected = self.amounts.get(element, 0) * factor
            tolerance = 1e-6 if whole else 0.05 * factor + 0.01 * expected
            if abs(found.get(element, 0) - expected) > tolerance:
                return False
        return True


def _amounts(text: str) -> dict[str, float]:
    def spelled(match: re.Match[str]) -> str:
        word = match[0]
        return element_symbol(word) if word.capitalize() in ELEMENTS | {"D"} else word

    # `CA AL2 O4` is in one case throughout; in `Ca CO3` and `CO2`, CO is not cobalt.
    one_case = " " in text and (text.isupper() or text.islower())
    formula = re.sub("[A-Za-z]+", spelled, text) if one_case else text
    try:
        composition = Composition(re.sub("D(?![a-z])", "H", formula)) if len(text) < 500 else {}
        amounts = {element_symbol(str(key)): float(value) for key, value in composition.items()}
    except (ValueError, StructureError):
        amounts = {}
    if not amounts:
        raise StructureError(
            f"Cannot read the declared formula {text[:60]!r}. Write it as in 'Al2 Mg O4'."
        )
    return amounts
