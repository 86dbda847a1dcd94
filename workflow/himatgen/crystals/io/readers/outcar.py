"""The last whole ionic step in VASP's OUTCAR."""

import io
from collections import deque
from collections.abc import Iterator

from ase.io.vasp_parsers import vasp_outcar_parsers as parsers

from himatgen.crystals.io.readers import Reading, each, text_of


def read(content: bytes) -> Iterator[Reading]:
    stream = io.StringIO(text_of(content) + "\n" * 4)  # ASE wants the lines of the energy too.
    stream.name = "OUTCAR"
    # With its default parsers, ASE would read the bands, and a POSCAR in the working folder.
    header = parsers.OutcarHeaderParser([parsers.SpeciesTypes(), parsers.IonsPerSpecies()])
    step = parsers.OutcarChunkParser(parsers=[parsers.Cell(), parsers.PositionsAndForces()])
    last = deque(parsers.outcarchunks(stream, step, header), maxlen=1)
    return each("step", lambda chunk: chunk.build(), last)
