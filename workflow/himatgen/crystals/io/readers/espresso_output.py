"""The last structure of each run in the output of Quantum ESPRESSO's pw.x."""

import io
import re
from collections.abc import Iterator

from ase import Atoms
from ase.io.espresso import read_espresso_out

from himatgen.crystals.io.readers import Reading, each, text_of
from himatgen.errors import StructureError


def read(content: bytes) -> Iterator[Reading]:
    return each("run", _last_step, re.split("(?=Program PWSCF)", text_of(content))[1:])


def _last_step(text: str) -> Atoms:
    # The steps with an energy, so that a step which is cut short does not count.
    atoms: Atoms = next(
        read_espresso_out(io.StringIO(text), slice(-1, None), "total energy" in text)
    )
    if not re.search(rf"number of atoms/cell *= *{len(atoms)}\b", text):
        raise StructureError("The list of atoms is cut short.")
    return atoms
