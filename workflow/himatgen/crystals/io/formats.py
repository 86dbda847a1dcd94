"""The registry of file formats. Telling a file's format loads no reader.

To add a format, write `readers/<name>.py` with `read(content: bytes) -> Iterable[Reading]`, and
give it a line in `FORMATS`.
"""

import re
from pathlib import PurePath
from typing import NamedTuple

from himatgen.crystals.io.unpack import MAX_FILE_MB, File, head
from himatgen.errors import StructureError


class Format(NamedTuple):
    reader: str
    suffixes: str  # in lower case, with spaces between them
    words: str = ""  # any of these within a name tells the format too
    # Where other files share the suffix, a pattern that the start of this kind holds.
    marker: bytes = b""
    max_mb: int = MAX_FILE_MB


FORMATS = (
    Format("cif", ".cif"),
    Format("poscar", ".vasp .poscar .contcar", "poscar contcar xdatcar"),
    Format("extxyz", ".xyz .extxyz"),
    Format("pymatgen_json", ".json", marker=rb'"lattice"\s*:\s*\{|_cell_length_a', max_mb=100),
    Format("cif_table", ".csv .tsv", marker=rb"_cell_length_a", max_mb=100),
    Format("res", ".res"),
    Format("castep", ".cell"),
    Format("ase_trajectory", ".traj", max_mb=100),
    Format("ase_database", ".db", marker=rb"^SQLite format 3", max_mb=100),
    Format("xsf", ".xsf .axsf"),
    Format("aims", ".in", "geometry.in", marker=rb"lattice_vector"),
    Format("espresso_input", ".in .pwi", marker=rb"(?i)ATOMIC_POSITIONS"),
    Format("espresso_output", ".out .pwo .log", marker=rb"Program PWSCF", max_mb=250),
    Format("vasprun", ".xml", "vasprun", marker=rb"<modeling>", max_mb=250),
    Format("outcar", "", "outcar", max_mb=250),
)

# Pictures, prose and programs: `plot_outcar.py` is no OUTCAR.
NEVER_STRUCTURES = re.compile(r".*\.(png|jpe?g|gif|svg|pdf|md|rst|bib|docx|pptx|py|ipynb|sh)")
_BACKUP = re.compile(r"#(.+)#|(.+?)(?:(?:\.~\d+)?~|[._-](?:bak|backup|orig|old|save|tmp)\d*)", re.I)


def formats_named(name: str) -> list[Format]:
    """The formats that a name allows, likeliest first. It has no ending for compression."""
    name = (original_name(name) or name).lower()
    suffix = PurePath(name).suffix
    found = [kind for kind in FORMATS if suffix in kind.suffixes.split()]
    if not NEVER_STRUCTURES.fullmatch(name) and suffix not in (".json", ".csv", ".log", ".parquet"):
        worded = (kind for kind in FORMATS if any(word in name for word in kind.words.split()))
        found += [kind._replace(marker=b"") for kind in worded]
    return found


def format_of(file: File) -> Format | None:
    for kind in formats_named(file.plain_name):
        try:
            if not kind.marker or re.search(kind.marker, head(file)):
                return kind
        except StructureError:
            return kind  # Reading it will name the fault.
    return None


def original_name(name: str) -> str | None:
    """`POSCAR` for a backup such as `POSCAR~` or `POSCAR.orig`."""
    match = _BACKUP.fullmatch(name)
    return match and (match[1] or match[2])
