"""The bytes of a file or of an archive's members, within limits. Nothing is written to disk."""

import bz2
import gzip
import io
import lzma
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from himatgen.crystals.assemble import MAX_FILE_BYTES, check_size
from himatgen.crystals.io import formats
from himatgen.errors import StructureError

MAX_ARCHIVE_BYTES = 250_000_000
MAX_MEMBERS = 100_000
MAX_UNPACKED_BYTES = 1_000_000_000

_OPENERS: dict[str, Callable[..., io.BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # bits of a member's flags
_DIRECTORY_ENTRY = b"PK\x01\x02"


def file_bytes(path: Path) -> bytes:
    """The file's content, decompressed if its name says so."""
    content = _read(path, check_size)
    if formats.is_compressed(path):
        with _unpacking("file"), _OPENERS[path.suffix.lower()](io.BytesIO(content)) as file:
            content = file.read(MAX_FILE_BYTES + 1)
    check_size(len(content))
    return content


def archive_members(path: Path) -> list[tuple[str, Callable[[], bytes]]]:
    """The name of each member that may hold candidates, and a function that unpacks it."""
    if path.suffix.lower() != ".zip":
        raise StructureError("Only ZIP archives are read. Unpack this one and give the folder.")
    content = _read(path, _check_archive_size)
    # Counted in the bytes, since zipfile builds its whole list before it can be asked.
    if content.count(_DIRECTORY_ENTRY) > MAX_MEMBERS:
        raise StructureError(f"The archive has more than {MAX_MEMBERS} members. Split it.")
    with _unpacking("archive"):
        archive = zipfile.ZipFile(io.BytesIO(content))
    named = [(_name(member), member) for member in archive.infolist()]
    members = sorted((pair for pair in named if _wanted(pair[0])), key=lambda pair: pair[0])
    if not members:
        raise StructureError(f"The archive holds no file named {formats.ACCEPTED}.")
    if all(member.flag_bits & _ENCRYPTED for _, member in members):
        raise StructureError("The archive is encrypted. Unpack it and give the folder.")
    if sum(member.file_size for _, member in members) > MAX_UNPACKED_BYTES:
        raise StructureError(
            f"The archive unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. Split it."
        )
    return [(name, partial(_member_bytes, archive, member)) for name, member in members]


def _name(member: zipfile.ZipInfo) -> str:
    # Without the flag zipfile assumes cp437, though macOS and Linux tools write UTF-8.
    stored = member.orig_filename.encode("utf-8" if member.flag_bits & _UTF8_NAME else "cp437")
    return formats.printable(stored.replace(b"\\", b"/")).lstrip("/")


def _wanted(name: str) -> bool:
    hidden = any(formats.is_hidden(part) for part in Path(name).parts if part != "..")
    return not hidden and not name.endswith("/") and formats.may_hold_candidates(Path(name))


def _member_bytes(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & _ENCRYPTED:
        raise StructureError("The member is encrypted. Unpack the archive and give the folder.")
    # Only with these methods does zipfile bound what it unpacks, whatever size is declared.
    bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if not bounded or formats.is_compressed(Path(member.filename)):
        raise StructureError(
            "The member is compressed twice, or not by Deflate. Unpack the archive and give the "
            "folder."
        )
    check_size(member.file_size)
    with _unpacking("member"), archive.open(member) as file:
        return file.read(member.file_size + 1)


def _check_archive_size(size_bytes: int) -> None:
    if size_bytes > MAX_ARCHIVE_BYTES:
        raise StructureError(
            f"The archive is larger than {MAX_ARCHIVE_BYTES // 10**6} MB. Split it, or unpack it "
            "and give the folder."
        )


def _read(path: Path, check: Callable[[int], None]) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise StructureError("This is not a regular file.")
        check(status.st_size)
        return path.read_bytes()
    except OSError as error:
        raise StructureError(f"The file cannot be opened: {error.strerror}.") from None


@contextmanager
def _unpacking(what: str) -> Iterator[None]:
    damage = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, OverflowError)
    try:
        yield
    except (*damage, ValueError, NotImplementedError) as error:
        raise StructureError(
            f"The {what} cannot be unpacked ({str(error)[:200]}). It is cut short, damaged or "
            "misnamed: copy it again."
        ) from None
