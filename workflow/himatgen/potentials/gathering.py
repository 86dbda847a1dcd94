"""Turns the single requests of many threads into batches, without ever waiting for more to come."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Gathering(Generic[Item, Result]):
    """What arrives while all `workers` are busy goes to the next free one together."""

    def __init__(self, work: Callable[[Sequence[Item]], Sequence[Result]], workers: int) -> None:
        self._work, self._free = work, workers
        self._waiting: dict[Future[Result], Item] = {}
        self._changed = threading.Condition()

    def __call__(self, item: Item) -> Result:
        mine: Future[Result] = Future()
        with self._changed:
            self._waiting[mine] = item
            self._changed.wait_for(lambda: self._free or mine not in self._waiting)
            batch = {}
            if mine in self._waiting:
                batch, self._waiting, self._free = self._waiting, {}, self._free - 1
                self._changed.notify_all()
        if batch:
            self._run(batch)
        return mine.result()

    def _run(self, batch: dict[Future[Result], Item]) -> None:
        try:
            for future, result in zip(batch, self._work(list(batch.values())), strict=True):
                future.set_result(result)
        except BaseException as error:
            for future in batch:
                future.set_exception(error)
        finally:
            with self._changed:
                self._free += 1
                self._changed.notify_all()
