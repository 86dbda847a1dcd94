"""FHI-aims's geometry.in."""

from collections.abc import Iterator

from ase.io.aims import parse_geometry_lines

from himatgen.crystals.io.readers import Reading, each, text_of


def read(content: bytes) -> Iterator[Reading]:
    lines = text_of(content).split("\n")
    # Without the constraints, by which ASE would move the atoms.
    kept = [line for line in lines if line.lstrip().startswith(("atom", "lattice_vector"))]
    return each("structure", parse_geometry_lines, [kept])
