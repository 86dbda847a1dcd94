"""Finds the files behind a path in the `references` setting, without loading any reader."""

from collections.abc import Iterator
from pathlib import Path

from himatgen.crystals.io.formats import ACCEPTED, structure_format
from himatgen.errors import HimatgenError


def files_under(text: str, setting: str) -> list[Path]:
    """The file itself, or every structure file in the folder."""
    path = Path(text).expanduser()
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise HimatgenError(
            f"{path} does not exist. Set `{setting}` to a Parquet table, a structure file or a "
            f"folder of such files. A relative path starts from {Path.cwd()}."
        )
    files = list(_structure_files(path, frozenset()))
    if not files:
        raise HimatgenError(
            f"The reference folder {path} holds no structure file ({ACCEPTED}). "
            f"For a Parquet table, set `{setting}` to the file itself."
        )
    return files


def _structure_files(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    # Path.rglob would pass over linked and unreadable folders without a word.
    if folder.resolve() in ancestors:
        return
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise HimatgenError(f"Cannot list the references in {folder}: {error.strerror}.") from None
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _structure_files(entry, ancestors | {folder.resolve()})
        elif structure_format(entry):
            yield entry
