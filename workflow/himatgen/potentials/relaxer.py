"""The one interface to every potential."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Self, TypeVar

from himatgen.config import RelaxationConfig
from himatgen.crystals.cell import Cell
from himatgen.potentials.cache import ResultCache
from himatgen.potentials.pool import WorkerPool
from himatgen.potentials.process import Message, worker_command, worker_environment
from himatgen.potentials.results import Evaluation, Relaxation
from himatgen.potentials.spec import Potential
from himatgen.potentials.symmetry import primitive_with_symmetry
from himatgen.progress import Progress
from himatgen.storage import digest

# Raise this with any change that alters a result: it is part of every cache key.
ALGORITHM_VERSION = 2

ResultT = TypeVar("ResultT", Evaluation, Relaxation)


class Relaxer:
    """Evaluates and relaxes crystals in worker processes. Any thread may call any method.

    `secrets` names environment variables to keep from the workers, beside those whose names
    look like a key's.
    """

    def __init__(
        self,
        potential: Potential,
        settings: RelaxationConfig,
        *,
        cache: Path,
        workers: int,
        python: str | None = None,
        launcher: Sequence[str] = (),
        device: str = "cpu",
        secrets: Sequence[str] = (),
    ) -> None:
        self.potential, self.settings = potential, settings
        self._threads = workers
        self._cache = ResultCache(cache)
        self._identity = [
            ALGORITHM_VERSION,
            device,
            potential.model_dump(include={"family", "sha256", "head", "versions"}),
        ]
        self.pool = WorkerPool(
            [*launcher, *worker_command(python, "serve")],
            worker_environment(python, secrets),
            setup=potential.model_dump() | {"device": device},
            size=workers,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.close()

    def evaluate(self, cell: Cell) -> Evaluation:
        return self._result("evaluation", Evaluation, cell, {}, Cell.model_dump, {})

    def relax(self, cell: Cell) -> Relaxation:
        settings, failure = self.settings.model_dump(), {"status": "failed"}
        return self._result(
            "relaxation", Relaxation, cell, settings, primitive_with_symmetry, failure
        )

    def relax_many(self, cells: Sequence[Cell], label: str) -> list[Relaxation]:
        """Results in the order of `cells`."""
        progress = Progress(label, len(cells))
        # The largest go first, so that no worker is left alone with one at the end.
        order = sorted(range(len(cells)), key=lambda index: -len(cells[index].numbers))
        threads = ThreadPoolExecutor(self._threads)
        try:
            futures = {index: threads.submit(self.relax, cells[index]) for index in order}
            for future in as_completed(futures.values()):
                future.result()
                progress.advance()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        return [futures[index].result() for index in range(len(cells))]

    def _result(
        self,
        kind: str,
        model: type[ResultT],
        cell: Cell,
        settings: Message,
        prepare: Callable[[Cell], Message],
        failure: Message,
    ) -> ResultT:
        # Not `cell.key`: the order of the sites changes the rounding, and so the result.
        key = digest([self._identity, settings, cell.model_dump()])
        with self._cache.claim(key):
            if stored := self._cache.get(kind, key, model):
                return stored
            reply = self.pool.ask({"kind": kind, "cell": prepare(cell), **settings})
            if "error" in reply:  # It may not happen on another machine, so it is not stored.
                return model.model_validate(failure | {"reason": reply["error"]})
            result = model.model_validate(reply["result"])
            self._cache.put(kind, key, result)
            return result
