"""Gathers the structures in files, folders and archives. A bad one costs only its own entry.

The Snakefile imports this module, so the readers are imported only when they are called.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from himatgen.crystals.io.inputs import SEE_FORMATS, input_files, listed, short_names, survey
from himatgen.crystals.io.selection import MATTERGEN_STEPS, MATTERGEN_ZIP, skipped
from himatgen.crystals.io.unpack import File, content, members
from himatgen.errors import HimatgenError, StructureError

if TYPE_CHECKING:
    from pymatgen.core import Structure

__all__ = ["Found", "collect", "found_in", "input_files", "require_structure", "skipped_files"]

MAX_UNPACKED_MB = 1000
_TOO_LARGE = f"The archive unpacks to more than {MAX_UNPACKED_MB} MB. Split it."
_DENOISING = (
    "This is named like MatterGen's record of denoising steps, which are not candidates. Give "
    f"{MATTERGEN_ZIP} instead, or rename it if it holds finished crystals."
)


class Found(NamedTuple):
    source: str
    structure: Structure | None
    problem: str | None


def collect(paths: Sequence[str | Path]) -> Iterator[Found]:
    """One entry for each structure or fault, with the same names whatever the order of `paths`."""
    files = input_files(paths)
    names = short_names(files)
    return found_in({file: names[file] for file in files})


def skipped_files(paths: Sequence[str | Path], references: bool = False) -> dict[str, str]:
    """The name of each file or member that is passed over, with the reason. Loads no reader."""
    read, passed_over = survey(paths, references)
    names = short_names([*read, *passed_over])
    reasons = {names[path]: why for path, why in passed_over.items()}
    for file in map(File.on_disk, read):
        if file.is_archive:
            with suppress(StructureError):  # It is not passed over: it gets a row.
                for member, why in skipped(members(file), references=references).items():
                    reasons[f"{names[file.path]}/{member.path}"] = why
    return reasons


def require_structure(paths: Sequence[str | Path]) -> None:
    """Raise unless a structure can be read. Reading ends with the first that can."""
    faults = []
    for found in collect(paths):
        if found.structure is not None:
            return
        faults.append(f"{found.source}: Unreadable: {found.problem}")
    raise HimatgenError(f"No structure could be read.{listed(faults)}")


def found_in(names: Mapping[Path, str], references: bool = False) -> Iterator[Found]:
    """The entries of these files, each under a name of its own that starts with its file's."""
    copies: dict[str, int] = {}
    for path, name in names.items():
        for found in _in_file(File.on_disk(path), name, references):
            # An archive can hold two members of one name.
            source = found.source
            while source in copies:
                copies[found.source] += 1
                source = f"{found.source} ({copies[found.source]})"
            copies[source] = 1
            yield found._replace(source=source)


def _in_file(file: File, source: str, references: bool) -> Iterator[Found]:
    from himatgen.crystals.io.read import readings, required_format

    try:
        parts = _members_to_read(file, references) if file.is_archive else [file]
    except StructureError as error:
        yield Found(source, None, str(error))
        return
    unpacked = 0
    for part in parts:
        name = source if part is file else f"{source}/{part.path}"
        # Compressed members can hold far more than the archive declares.
        if unpacked > MAX_UNPACKED_MB * 10**6:
            yield Found(name, None, _TOO_LARGE)
            continue
        try:
            if part.is_archive:
                raise StructureError("This is an archive inside an archive. Unpack the outer one.")
            kind = required_format(part)
            unpacked += (most := kind.max_mb * 10**6 if part.compression else 0)
            data = content(part, kind.max_mb)
            unpacked += len(data) - most
            if re.fullmatch(r"gen_\d+\.extxyz", part.plain_name) and data.count(b"Lattice=") > 1:
                raise StructureError(_DENOISING)
        except StructureError as error:
            yield Found(name, None, str(error))
            continue
        yield from _numbered(name, readings(kind, data))


def _members_to_read(archive: File, references: bool) -> list[File]:
    if archive.path.name.startswith(Path(MATTERGEN_STEPS).stem):
        raise StructureError(_DENOISING)
    every = members(archive)
    passed_over = skipped(every, references=references)
    parts = [member for member in every if member not in passed_over]
    if not parts and not references:
        raise StructureError(f"The archive holds no structure file. {SEE_FORMATS}")
    if sum(part.member_size or 0 for part in parts) > MAX_UNPACKED_MB * 10**6:
        raise StructureError(_TOO_LARGE)
    return parts


def _numbered(name: str, readings: Iterator[Structure | StructureError]) -> Iterator[Found]:
    first = list(islice(readings, 2))
    for number, reading in enumerate(chain(first, readings), start=1):
        label = f"{name}#{number}" if len(first) > 1 else name
        if isinstance(reading, StructureError):
            yield Found(label, None, str(reading))
        else:
            yield Found(label, reading, None)
