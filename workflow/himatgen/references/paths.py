"""Finds the files behind a path in the `references` setting, without loading any reader."""

from pathlib import Path

from himatgen.crystals.io.formats import formats_named
from himatgen.crystals.io.inputs import SEE_FORMATS, survey
from himatgen.crystals.io.unpack import File, printable
from himatgen.errors import HimatgenError


def files_under(text: str, setting: str) -> dict[Path, str]:
    """The file itself, or each that may hold a structure in the folder, with its name there."""
    path = Path(text).expanduser()
    if path.is_file():
        return {path: printable(Path(path.name))}
    if not path.is_dir():
        raise HimatgenError(
            f"{path} does not exist. Set `{setting}` to a Parquet table, a structure file or a "
            f"folder of such files. A relative path starts from {Path.cwd()}."
        )
    root = path.resolve()
    if not (files := survey([root], references=True).read):
        raise HimatgenError(f"The reference folder {path} holds no structure file. {SEE_FORMATS}")
    return {file: printable(file.relative_to(root)) for file in files}


def is_table(path: Path) -> bool:
    file = File.on_disk(path)
    return path.is_file() and not file.is_archive and not formats_named(file.plain_name)
