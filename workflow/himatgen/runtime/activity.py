"""What each running job is doing, in a small file for the live display and `himatgen status`."""

import os
import threading
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from himatgen.errors import HimatgenError
from himatgen.progress import Listener
from himatgen.storage import Record, StrPath, read_json, write_json

WRITE_INTERVAL_S = 1.0


class Find(Record):
    e_above_hull: float
    formula: str


class Activity(Record):
    rule: str
    log: str  # from the run's folder
    running: bool = True
    label: str = ""
    done: int = 0
    total: int = 0
    relaxations: int = 0
    best: Find | None = None
    messages: tuple[str, ...] = ()


def activity_folder(run: StrPath) -> Path:
    return Path(run, "logs", "activity")


@lru_cache(maxsize=100_000)
def _read(path: str, *_version: int) -> Activity:
    return read_json(path, "activity", Activity)


def read_activities(run: StrPath) -> list[Activity]:
    """A campaign has thousands, so one is read again only if it was replaced."""
    found = []
    with suppress(FileNotFoundError), os.scandir(activity_folder(run)) as files:
        for file in (file for file in files if file.name.endswith(".json")):
            with suppress(OSError, HimatgenError):
                found.append(_read(file.path, file.inode(), file.stat().st_mtime_ns))
    return sorted(found, key=lambda activity: activity.log)


class Reporter(Listener):
    """A full disk must not end the job through this."""

    def __init__(self, run: StrPath, rule: str, log: str) -> None:
        self._path = activity_folder(run) / f"{log.replace('/', '.')}.json"
        self._activity = Activity(rule=rule, log=log)
        self._lock, self._written = threading.RLock(), 0.0
        self._update()

    def _update(self, now: bool = False, **changes: object) -> None:
        with self._lock, suppress(OSError):
            self._activity = self._activity.model_copy(update=changes)
            if now or time.monotonic() - self._written >= WRITE_INTERVAL_S:
                self._written = time.monotonic()
                write_json(self._path, "activity", self._activity)

    def said(self, line: str) -> None:
        with self._lock:
            self._update(now=True, messages=(*self._activity.messages, line))

    def counted(self, label: str, done: int, total: int) -> None:
        self._update(label=label, done=done, total=total)

    def relaxed(self) -> None:
        with self._lock:
            self._update(relaxations=self._activity.relaxations + 1)

    def found(self, formula: str, e_above_hull: float) -> None:
        with self._lock:
            if (best := self._activity.best) is None or e_above_hull < best.e_above_hull:
                self._update(best=Find(formula=formula, e_above_hull=e_above_hull))

    def close(self) -> None:
        self._update(now=True, running=False)
