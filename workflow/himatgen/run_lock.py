"""One workflow at a time in a run's folder.

Snakemake's own lock outlives a killed process and must then be removed by hand. This one is held
by the operating system, so the command that was killed can simply be given again.
"""

from pathlib import Path

from filelock import FileLock, Timeout

from himatgen.errors import HimatgenError

_held: list[FileLock] = []


def lock_run(folder: str) -> None:
    lock = FileLock(Path(folder, ".lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise HimatgenError(
            f"Another workflow is writing to {folder}. Wait for it, or name another `run`."
        ) from None
    _held.append(lock)
