"""Why a job failed, kept for its retry and for `himatgen status`."""

from pathlib import Path
from typing import Any

from himatgen.errors import LastingError, PassingError
from himatgen.storage import Record, read_json, write_json


class Failure(Record):
    message: str
    log: str
    lasting: bool


def failures_folder(run: str | Path) -> Path:
    return Path(run, "logs", "failures")


def failure_path(run: str, rule: str, wildcards: Any) -> Path:
    values = [str(value) for _, value in sorted(wildcards.items())]
    return failures_folder(run) / f"{'.'.join([rule, *values])}.json"


def read_failure(path: Path) -> Failure | None:
    try:
        return read_json(path, "failure", Failure)
    except FileNotFoundError:
        return None


def is_lasting(path: Path) -> bool:
    failure = read_failure(path)
    return failure is not None and failure.lasting


def record_failure(
    path: Path, error: Exception, message: str, log: str, before: Failure | None
) -> None:
    again = before is not None and before.message == message
    passing = isinstance(error, PassingError | OSError | MemoryError)
    lasting = isinstance(error, LastingError) or (again and not passing)
    write_json(path, "failure", Failure(message=message, log=log, lasting=lasting))


def failures_text(run: str | Path) -> str:
    """Two lines for each job whose latest try failed."""
    lines = []
    for path in sorted(failures_folder(run).glob("*.json")):
        if failure := read_failure(path):
            told = failure.message.strip().splitlines()
            cause = told[0] if told[0].startswith("Error: ") else told[-1]
            lines += [f"Failed: {path.stem}; see {failure.log}", f"  {cause}"]
    return "\n".join(lines)
