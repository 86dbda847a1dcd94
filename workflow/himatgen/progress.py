"""What long work tells of itself, to whoever listens."""

import threading
import time
from collections.abc import Callable

INTERVAL_S = 20.0


class Listener:
    def said(self, line: str) -> None: ...

    def counted(self, label: str, done: int, total: int) -> None: ...

    def relaxed(self) -> None: ...

    def found(self, formula: str, e_above_hull: float) -> None: ...


class _Lines(Listener):
    """Plain lines, with a count only now and then, so that they read well in a log."""

    def __init__(self, sink: Callable[[str], None]) -> None:
        self._sink, self._last = sink, time.monotonic()

    def said(self, line: str) -> None:
        self._sink(line)

    def counted(self, label: str, done: int, total: int) -> None:
        if time.monotonic() - self._last >= INTERVAL_S:
            self._last = time.monotonic()
            self._sink(f"{label}: {done} of {total}")


listeners: list[Listener] = []


def add_sink(sink: Callable[[str], None]) -> None:
    listeners.append(_Lines(sink))


def say(line: str) -> None:
    for listener in listeners:
        listener.said(line)


def count_relaxation() -> None:
    for listener in listeners:
        listener.relaxed()


def report_find(formula: str, e_above_hull: float) -> None:
    for listener in listeners:
        listener.found(formula, e_above_hull)


class Progress:
    """Counts finished items from any thread."""

    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._lock = threading.Lock()

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            for listener in listeners:
                listener.counted(self._label, self._done, self._total)
