"""Finished results, one file each, named by everything that they depend on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from himatgen.errors import HimatgenError
from himatgen.storage import ModelT, Record, read_json, write_json


class ResultCache:
    def __init__(self, folder: Path) -> None:
        self._folder = Path(folder)
        self._claims: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    @contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """Threads that want the same result wait for the first, and then find it stored."""
        with self._lock:
            claim = self._claims.setdefault(key, threading.Lock())
        with claim:
            yield

    def get(self, kind: str, key: str, model: type[ModelT]) -> ModelT | None:
        try:
            return read_json(self._path(kind, key), kind, model)
        except (OSError, ValueError, TypeError, AttributeError, HimatgenError):
            return None  # Absent, cut or foreign: it is computed again.

    def put(self, kind: str, key: str, result: Record) -> None:
        try:
            write_json(self._path(kind, key), kind, result)
        except OSError as error:
            raise HimatgenError(
                f"Cannot write to the cache in {self._folder}: {error.strerror}. "
                "Make room there, or change `compute.cache`."
            ) from None

    def _path(self, kind: str, key: str) -> Path:
        return self._folder / f"{kind}s" / key[:2] / f"{key}.json"
