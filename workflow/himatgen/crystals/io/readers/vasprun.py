"""The last whole structure in VASP's vasprun.xml, which may be cut short."""

import io
from collections.abc import Iterator

from ase.io.vasp import read_vasp_xml

from himatgen.crystals.io.readers import Reading, each
from himatgen.errors import StructureError


def read(content: bytes) -> Iterator[Reading]:
    atoms_end, end = content.find(b"</atominfo>"), content.rfind(b"</structure>")
    if not 0 < atoms_end < end:
        raise StructureError("The file holds no whole <atominfo> and <structure> of VASP.")
    elements = content[content.find(b"<atominfo>") : atoms_end]
    last = content[content.rfind(b"<structure", 0, end) : end].partition(b">")[2]
    # ASE is given no more than this: with the bands, it takes gigabytes of memory.
    xml = b'<modeling>%b</atominfo><structure name="initialpos">%b</structure></modeling>'
    return each("structure", next, [read_vasp_xml(io.BytesIO(xml % (elements, last)))])
