"""Reads the structures in a file, or refuses the file with the cause."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from pymatgen.core import Structure

from himatgen.crystals.io.formats import Format, format_of, formats_named
from himatgen.crystals.io.inputs import SEE_FORMATS
from himatgen.crystals.io.readers import Reading, all_read, as_fault
from himatgen.crystals.io.readers.cif import parse_cif
from himatgen.crystals.io.unpack import File, content
from himatgen.errors import StructureError

__all__ = ["parse_cif", "read_structures", "readings", "required_format"]


def read_structures(path: Path) -> list[Structure]:
    """Every structure in one file of any format. Errors leave the file's name to callers."""
    kind = required_format(file := File.on_disk(path))
    return all_read(readings(kind, content(file, kind.max_mb)))


def required_format(file: File) -> Format:
    """A file that lacks its format's marker goes to the reader, which says what is missing."""
    for kind in filter(None, [format_of(file), *formats_named(file.plain_name)]):
        return kind
    raise StructureError(f"The file's name does not tell its format. {SEE_FORMATS}")


def readings(kind: Format, data: bytes) -> Iterator[Reading]:
    """A structure or a fault for each block or frame, and never nothing."""
    reader = import_module(f"himatgen.crystals.io.readers.{kind.reader}")
    count = 0
    try:
        if not data.strip():
            raise StructureError("The file is empty.")
        for reading in reader.read(data):
            count += 1
            yield reading
        if not count:
            raise StructureError("The file holds no structure.")
    except Exception as error:
        yield as_fault(error)
