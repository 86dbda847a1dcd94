"""Progress lines for long work. They are plain lines, so they read well in a log too."""

import threading
import time
from collections.abc import Callable

INTERVAL_S = 20.0

_sinks: list[Callable[[str], None]] = []


def add_sink(sink: Callable[[str], None]) -> None:
    _sinks.append(sink)


def say(line: str) -> None:
    for sink in _sinks:
        sink(line)


class Progress:
    """Counts finished items from any thread, and says so now and then."""

    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._start = self._last = time.monotonic()
        self._lock = threading.Lock()

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            now = time.monotonic()
            if now - self._last >= INTERVAL_S:
                self._last = now
                say(f"{self._label}: {self._done} of {self._total} after {now - self._start:.0f} s")
