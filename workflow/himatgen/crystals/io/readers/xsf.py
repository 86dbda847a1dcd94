"""XCrySDen's XSF, with every step of an animation."""

import io
import re
from collections.abc import Iterator

from ase.io.xsf import iread_xsf

from himatgen.crystals.io.readers import Reading, check_structure_count, each, text_of
from himatgen.errors import StructureError


def read(content: bytes) -> Iterator[Reading]:
    text = text_of(content)
    check_structure_count(count := len(re.findall(r"(?m)^[ \t]*PRIMCOORD", text)))
    frames = list(iread_xsf(io.StringIO(text)))
    yield from each("frame", lambda atoms: atoms, frames)
    if count > len(frames):
        raise StructureError("More structures follow than ANIMSTEPS announces. Split the file.")
