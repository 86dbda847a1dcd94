"""Finds the files that a user's paths stand for, and a short name for each."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from himatgen.crystals.io import formats
from himatgen.errors import HimatgenError

_WANTED = f"{formats.ACCEPTED}, or a ZIP archive of them"


def input_files(paths: Sequence[str | Path]) -> list[Path]:
    """Absolute paths, each file once, in an order that does not depend on that of `paths`."""
    files: list[Path] = []
    for given in paths:
        path = Path(given).expanduser().absolute()
        try:
            if not given or not path.exists():
                raise HimatgenError(
                    f"'{given}' does not exist. Give a structure file ({_WANTED}) or a folder. "
                    f"A relative path starts from {Path.cwd()}."
                )
            # Links keep their names, which are what the user sees; only `..` has to go.
            path = path.resolve() if path.name == ".." else path
            path = path.parent.resolve() / path.name if ".." in path.parts else path
            files += _within(path, frozenset()) if path.is_dir() else [path]
        except OSError as error:
            raise HimatgenError(
                f"Cannot read {error.filename}: {error.strerror}. Make it readable, or name the "
                "files to screen one by one."
            ) from None
    if not files:
        raise HimatgenError(
            f"There is no structure file in {', '.join(map(str, paths)) or 'the input'}. "
            f"Files must be named {_WANTED}."
        )
    # Unlike Path.resolve, realpath does not raise on a link to itself.
    unique = {os.path.realpath(file): file for file in sorted(files, reverse=True)}
    return sorted(unique.values())


def short_names(files: Sequence[Path]) -> dict[Path, str]:
    """Each file's name, with the fewest folders before it that no other file shares."""
    names: dict[Path, str] = {}
    depth = 0
    while rest := [file for file in dict.fromkeys(files) if file not in names]:
        depth += 1
        endings = Counter(file.parts[-depth:] for file in rest)
        for file in rest:
            if endings[ending := file.parts[-depth:]] == 1:
                names[file] = formats.printable(os.fsencode(Path(*ending).as_posix()))
    return names


def _within(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    # Path.rglob would pass over linked and unreadable folders without a word.
    if folder.resolve() in ancestors:
        return
    entries = [entry for entry in folder.iterdir() if not formats.is_hidden(entry.name)]
    # MatterGen writes the same crystals twice, and counting both would halve every rate.
    twin = folder / formats.MATTERGEN_XYZ if folder / formats.MATTERGEN_ZIP in entries else None
    for entry in entries:
        if entry.is_dir():
            yield from _within(entry, ancestors | {folder.resolve()})
        elif entry != twin and formats.may_hold_candidates(entry):
            yield entry
