"""Versioned JSON, JSON Lines and Parquet files, written atomically."""

from __future__ import annotations

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ConfigDict

from himatgen.errors import DamagedFile, HimatgenError

if TYPE_CHECKING:
    import pandas as pd

# Raising this needs a tested migration: what users stored must keep opening.
FORMAT_VERSION = 1

StrPath = str | os.PathLike[str]
ModelT = TypeVar("ModelT", bound=BaseModel)


class Record(BaseModel):
    """Immutable data that is stored or exchanged. Unknown fields are an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def digest(value: Any) -> str:
    """SHA-256 of JSON data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: StrPath) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success, so no reader sees half a file."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield scratch
        with scratch.open("rb") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def stamp(kind: str) -> dict[str, Any]:
    return {"format": f"himatgen.{kind}", "format_version": FORMAT_VERSION}


def unstamp(path: StrPath, kind: str, data: dict[str, Any]) -> dict[str, Any]:
    if data.pop("format", None) != f"himatgen.{kind}":
        raise HimatgenError(f"{path} is not a HiMatGen {kind} file.")
    version = data.pop("format_version", None)
    if version != FORMAT_VERSION:
        raise HimatgenError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade HiMatGen."
        )
    return data


def write_json(path: StrPath, kind: str, record: BaseModel) -> None:
    write_text(path, json.dumps(stamp(kind) | record.model_dump(mode="json"), indent=1) + "\n")


@contextmanager
def _reading(path: StrPath) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise DamagedFile(
            f"{path} is cut short or damaged ({cause}). Restore it from a copy, or delete it to "
            "have it made again."
        ) from None


def read_json(path: StrPath, kind: str, model: type[ModelT]) -> ModelT:
    with _reading(path):
        return model.model_validate(unstamp(path, kind, json.loads(Path(path).read_bytes())))


def write_jsonl(path: StrPath, kind: str, records: Iterable[BaseModel]) -> None:
    """The first line names the format; each further line is one record."""
    rows = [stamp(kind), *(record.model_dump(mode="json") for record in records)]
    write_text(path, "".join(json.dumps(row) + "\n" for row in rows))


def read_jsonl(path: StrPath, kind: str, model: type[ModelT]) -> list[ModelT]:
    with Path(path).open("rb") as file, _reading(path):
        unstamp(path, kind, json.loads(file.readline()))
        return [model.model_validate(json.loads(line)) for line in file]


def write_table(path: StrPath, kind: str, table: pd.DataFrame) -> None:
    stamped = table.copy(deep=False)
    stamped.attrs.update(stamp(kind).items())
    with replacing(path) as scratch:
        stamped.to_parquet(scratch, index=False)


def read_table(path: StrPath, kind: str) -> pd.DataFrame:
    import pandas as pd  # Here, so that stages that only talk start fast.

    with _reading(path):
        table = pd.read_parquet(Path(path))
    unstamp(path, kind, {str(key): value for key, value in table.attrs.items()})
    return table


def _as_text(value: object) -> object:
    # A spreadsheet would run such a cell as a formula, and reasons can quote a model's text.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def write_csv(path: StrPath, table: pd.DataFrame) -> None:
    text = {
        str(name): table[name].map(_as_text) for name in table.select_dtypes(["string", "object"])
    }
    with replacing(path) as scratch:
        table.assign(**text, format_version=FORMAT_VERSION).to_csv(scratch, index=False)
