"""The bytes of a file or of an archive's members, within limits. Nothing is extracted to disk."""

import bz2
import gzip
import io
import lzma
import os
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, Self

from himatgen.errors import StructureError

MAX_FILE_MB = 20
MAX_ARCHIVE_MB = 250
MAX_MEMBERS = 100_000
HEAD_BYTES = 250_000

_DECOMPRESS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SHORT_FORMS = {".tgz": ".tar.gz", ".tbz2": ".tar.bz2", ".txz": ".tar.xz"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # bits of a member's flags
_UNPACK_IT = "Unpack the archive and give the folder."


@dataclass(frozen=True, eq=False)
class File:
    """A file on disk or in an archive."""

    path: Path
    open: Callable[[], IO[bytes] | None]
    member_size: int | None = None  # as its archive declares it

    @classmethod
    def on_disk(cls, path: Path) -> Self:
        return cls(path, partial(_open_regular, path))

    @property
    def compression(self) -> str:
        suffix = self._long_name.suffix.lower()
        return suffix if suffix in _DECOMPRESS else ""

    @property
    def plain_name(self) -> str:
        """The name of what it holds: `CONTCAR` for `CONTCAR.gz`."""
        return self._long_name.stem if self.compression else self.path.name

    @property
    def is_archive(self) -> bool:
        """Also the kinds that are not read, so that they are refused and not passed over."""
        return self.plain_name.lower().endswith((".zip", ".tar", ".7z", ".rar"))

    @property
    def _long_name(self) -> Path:
        suffix = self.path.suffix
        return Path(self.path.stem + _SHORT_FORMS.get(suffix.lower(), suffix))


def head(file: File, size: int = HEAD_BYTES) -> bytes:
    """The start of the content, decompressed if the name says so."""
    with _unpacking("file"), ExitStack() as stack:
        stream = file.open()
        if stream is None:
            raise StructureError("This is not a regular file.")
        stack.enter_context(stream)
        if file.compression:
            return bytes(stack.enter_context(_DECOMPRESS[file.compression](stream)).read(size))
        return stream.read(size)


def content(file: File, max_mb: int) -> bytes:
    limit = max_mb * 10**6
    if (file.member_size or 0) > limit or len(data := head(file, limit + 1)) > limit:
        raise StructureError(
            f"The file is larger than {max_mb} MB when unpacked. Split it, or remove what is not "
            "a structure."
        )
    return data


def members(archive: File) -> list[File]:
    """In the order of their names."""
    suffix = Path(archive.plain_name).suffix.lower()
    if suffix not in (".zip", ".tar"):
        raise StructureError(f"Only ZIP and tar archives are read. {_UNPACK_IT}")
    data = content(archive, MAX_ARCHIVE_MB)
    with _unpacking("archive"):
        found = _zip_members(data) if suffix == ".zip" else _tar_members(data)
        return sorted(found, key=lambda member: member.path.as_posix())


def printable(name: bytes | Path) -> str:
    """A file's name as text that a table can store. Bytes that are not UTF-8 stay visible."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def _zip_members(data: bytes) -> Iterator[File]:
    # Counted in the bytes, since zipfile builds its whole list before it can be asked.
    _check_member_count(data.count(b"PK\x01\x02"))
    archive = zipfile.ZipFile(io.BytesIO(data))
    for member in archive.infolist():
        # Without the flag zipfile assumes cp437, though macOS and Linux tools write UTF-8.
        stored = member.orig_filename.encode("utf-8" if member.flag_bits & _UTF8_NAME else "cp437")
        name = printable(stored.replace(b"\\", b"/"))
        if not name.endswith("/"):
            yield File(Path(name.lstrip("/")), partial(_unzip, archive, member), member.file_size)


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise StructureError(f"The member is encrypted. {_UNPACK_IT}")
    # Only with these methods does zipfile bound what it unpacks, whatever size is declared.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise StructureError(f"The member is compressed, but not by Deflate. {_UNPACK_IT}")
    return archive.open(member)


def _tar_members(data: bytes) -> Iterator[File]:
    archive = tarfile.TarFile(fileobj=io.BytesIO(data))
    listed = list(islice(archive, MAX_MEMBERS + 1))
    _check_member_count(len(listed))
    # tarfile takes a cut or damaged header for the end, which is marked by zeros.
    if set(data[archive.offset :]) != {0}:
        raise tarfile.ReadError("it does not end where its last member does")
    for member in listed:
        if not member.isdir():
            name = printable(Path(member.name)).lstrip("/")
            yield File(Path(name), partial(archive.extractfile, member), member.size)


def _check_member_count(count: int) -> None:
    if count > MAX_MEMBERS:
        raise StructureError(f"The archive has more than {MAX_MEMBERS} members. Split it.")


def _open_regular(path: Path) -> IO[bytes] | None:
    try:
        # Opening a pipe would wait for ever.
        return path.open("rb") if stat.S_ISREG(path.stat().st_mode) else None
    except OSError as error:
        raise StructureError(f"The file cannot be opened: {error.strerror}.") from None


@contextmanager
def _unpacking(what: str) -> Iterator[None]:
    try:
        yield
    except (StructureError, MemoryError):
        raise
    except Exception as error:  # Each library reports damage with its own kinds of error.
        raise StructureError(
            f"The {what} cannot be unpacked ({str(error)[:200]}). It is cut short, damaged or "
            "misnamed: copy it again."
        ) from None
