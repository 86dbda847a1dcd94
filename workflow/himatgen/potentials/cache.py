"""Finished results, one file each, named by everything that they depend on."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from himatgen.errors import HimatgenError
from himatgen.storage import ModelT, read_json, write_json


class ResultCache:
    def __init__(self, folder: Path) -> None:
        self._folder = Path(folder)
        self._claims: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    @contextmanager
    def claim(self, keys: Iterable[str]) -> Iterator[None]:
        """Threads that want the same result wait for the first, and then find it stored."""
        with self._lock:
            # Sorted, so that two threads never hold what the other waits for.
            claims = [self._claims.setdefault(key, threading.Lock()) for key in sorted(set(keys))]
        with ExitStack() as held:
            for claim in claims:
                held.enter_context(claim)
            yield

    def get(self, kind: str, key: str, model: type[ModelT]) -> ModelT | None:
        try:
            return read_json(self._path(kind, key), kind, model)
        except (OSError, ValueError, TypeError, AttributeError, HimatgenError):
            return None  # Absent, cut or foreign: it is computed again.

    def put(self, kind: str, key: str, result: ModelT) -> ModelT:
        try:
            write_json(self._path(kind, key), kind, result)
        except OSError as error:
            raise HimatgenError(
                f"Cannot write to the cache in {self._folder}: {error.strerror}. "
                "Make room there, or change `compute.cache`."
            ) from None
        return result

    def _path(self, kind: str, key: str) -> Path:
        return self._folder / f"{kind}s" / key[:2] / f"{key}.json"
