"""The input of Quantum ESPRESSO's pw.x."""

import io
import re
from collections.abc import Iterator

from ase.io.espresso import read_espresso_in

from himatgen.crystals.io.readers import Reading, each, text_of
from himatgen.errors import StructureError


def read(content: bytes) -> Iterator[Reading]:
    text = re.sub(r"(?m)[!#].*", "", text_of(content))
    if re.search(r"(?i)\bibrav\s*=\s*-?[1-9]", text):
        raise StructureError(
            "Only ibrav = 0 is read. Give the cell as CELL_PARAMETERS, or give pw.x's output."
        )
    cards = re.sub(r"(?i)atomic_(species|positions)|cell_parameters", lambda m: m[0].upper(), text)
    return each("structure", read_espresso_in, [io.StringIO(cards)])
