"""Gathers the structures in files, folders and archives. A bad one costs only its own entry.

The Snakefile imports this module, so the readers are imported only when they are called.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from himatgen.crystals.io import formats
from himatgen.crystals.io.inputs import input_files, short_names
from himatgen.errors import StructureError

if TYPE_CHECKING:
    from pymatgen.core import Structure

__all__ = ["Found", "collect", "input_files"]

_TRAJECTORY = (
    "This is named like MatterGen's record of denoising steps, which are not candidates. Give "
    f"{formats.MATTERGEN_ZIP} instead, or rename it if it holds finished crystals."
)


class Found(NamedTuple):
    source: str
    structure: Structure | None
    problem: str | None


def collect(paths: Sequence[str | Path]) -> Iterator[Found]:
    """One entry for each structure or fault, with the same names whatever the order of `paths`."""
    files = input_files(paths)
    names = short_names(files)
    copies: dict[str, int] = {}
    for file in files:
        for found in _in_file(file, names[file]):
            # An archive can hold two members of one name.
            source = found.source
            while source in copies:
                copies[found.source] += 1
                source = f"{found.source} ({copies[found.source]})"
            copies[source] = 1
            yield found._replace(source=source)


def _in_file(file: Path, source: str) -> Iterator[Found]:
    from himatgen.crystals.io.unpack import archive_members, file_bytes

    if formats.is_trajectory_archive(file):
        yield Found(source, None, _TRAJECTORY)
    elif formats.is_archive(file):
        try:
            members = archive_members(file)
        except StructureError as error:
            yield Found(source, None, str(error))
            return
        for name, load in members:
            yield from _in_content(Path(name), f"{source}/{name}", load)
    else:
        yield from _in_content(file, source, partial(file_bytes, file))


def _in_content(name: Path, source: str, load: Callable[[], bytes]) -> Iterator[Found]:
    from himatgen.crystals.io.read import readings

    try:
        if formats.is_archive(name):
            raise StructureError("This is an archive inside an archive. Unpack the outer one.")
        kind = formats.required_format(name)
        content = load()
        if formats.is_trajectory(name, content):
            raise StructureError(_TRAJECTORY)
        parts = readings(kind, content)
    except StructureError as error:
        parts = [error]
    for number, part in enumerate(parts, start=1):
        label = source if len(parts) == 1 else f"{source}#{number}"
        if isinstance(part, StructureError):
            yield Found(label, None, str(part))
        else:
            yield Found(label, part, None)
