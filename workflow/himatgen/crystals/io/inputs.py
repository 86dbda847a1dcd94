"""Finds the files that a user's paths stand for, and a short name for each."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from himatgen.crystals.io.selection import is_hidden, skipped
from himatgen.crystals.io.unpack import File, printable
from himatgen.errors import HimatgenError

SEE_FORMATS = "docs/reference/files.md lists the formats and their file names."


class Survey(NamedTuple):
    """Absolute paths, each file once, in an order that does not depend on that of the input."""

    read: list[Path]
    skipped: dict[Path, str]  # with the reason


def survey(paths: Sequence[str | Path], references: bool = False) -> Survey:
    named, found = set[Path](), set[Path]()
    for given in paths:
        path = Path(given).expanduser().absolute()
        try:
            if not given or not path.exists():
                raise HimatgenError(
                    f"'{given}' does not exist. Give a structure file, an archive or a folder. "
                    f"A relative path starts from {Path.cwd()}."
                )
            # Links keep their names, which are what the user sees; only `..` has to go.
            path = path.resolve() if path.name == ".." else path
            path = path.parent.resolve() / path.name if ".." in path.parts else path
            if path.is_dir():
                found.update(_within(path, frozenset()))
            else:
                named.add(path)
        except OSError as error:
            raise HimatgenError(
                f"Cannot read {error.filename}: {error.strerror}. Make it readable, or name the "
                "files one by one."
            ) from None
    files = [File.on_disk(path) for path in sorted(named | found)]
    reasons = {file.path: why for file, why in skipped(files, named, references).items()}
    read: dict[str, Path] = {}
    for path in (file.path for file in files if file.path not in reasons):
        # Unlike Path.resolve, realpath does not raise on a link to itself.
        if (first := read.setdefault(os.path.realpath(path), path)) != path:
            reasons[path] = f"the same file as {printable(Path(first.name))}"
    return Survey(list(read.values()), reasons)


def input_files(paths: Sequence[str | Path]) -> list[Path]:
    """The files whose content decides what is screened."""
    read, passed_over = survey(paths)
    if not read:
        names = short_names(passed_over)
        raise HimatgenError(
            f"There is no structure file in {', '.join(map(str, paths)) or 'the input'}. "
            + SEE_FORMATS
            + listed(f"{names[path]}: {why}" for path, why in passed_over.items())
        )
    return read


def listed(lines: Iterable[str], most: int = 20) -> str:
    """Indented lines to end a message with."""
    shown = list(lines)
    if len(shown) > most:
        shown[most:] = [f"and {len(shown) - most} more"]
    return "".join(f"\n  {line}" for line in shown)


def short_names(files: Iterable[Path]) -> dict[Path, str]:
    """Each file's name, with the fewest folders before it that no other file shares."""
    names: dict[Path, str] = {}
    rest, depth = list(dict.fromkeys(files)), 0
    while rest := [file for file in rest if file not in names]:
        depth += 1
        endings = Counter(file.parts[-depth:] for file in rest)
        for file in rest:
            if endings[ending := file.parts[-depth:]] == 1:
                names[file] = printable(Path(*ending))
    return names


def _within(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    # Path.rglob would pass over linked and unreadable folders without a word.
    if folder.resolve() in ancestors:
        return
    for entry in folder.iterdir():
        if not is_hidden(entry.name) and entry.is_dir():
            yield from _within(entry, ancestors | {folder.resolve()})
        else:
            yield entry
