"""One workflow at a time in a run's folder.

Snakemake's own lock outlives a killed process and must then be removed by hand. This one is held
by the operating system, so the command that was killed can simply be given again.
"""

from pathlib import Path

from filelock import FileLock, Timeout

from himatgen.errors import HimatgenError

_held: list[FileLock] = []


def lock_run(folder: str) -> None:
    # The wait outlasts a look by `is_running`.
    lock = FileLock(Path(folder, ".lock"), timeout=1)
    try:
        lock.acquire()
    except Timeout:
        raise HimatgenError(
            f"Another workflow is writing to {folder}. Wait for it, or name another `run`."
        ) from None
    _held.append(lock)


def is_running(folder: Path) -> bool | None:
    """None in a folder that this user may only read."""
    try:
        with FileLock(folder / ".lock", blocking=False):
            return False
    except Timeout:
        return True
    except OSError:
        return None
