"""Workers that start on demand, are shared between threads, and are replaced when they die."""

import queue
import threading
from collections.abc import Mapping, Sequence

from himatgen.errors import HimatgenError, LastingError, PassingError
from himatgen.potentials.process import Message, WorkerDied, WorkerProcess


class WorkerPool:
    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], setup: Message, size: int
    ) -> None:
        if size < 1:
            raise ValueError("A pool needs at least one worker.")
        self._command, self._environment, self._setup = command, environment, setup
        # None is a worker not yet started. Last in, first out, so that a warm one goes first.
        self._idle: queue.LifoQueue[WorkerProcess | None] = queue.LifoQueue()
        for _ in range(size):
            self._idle.put(None)
        self._running: set[WorkerProcess] = set()
        self._lock = threading.Lock()
        self._refusal: HimatgenError | None = None

    @property
    def pids(self) -> list[int]:
        with self._lock:
            return [worker.pid for worker in self._running]

    def ask(self, request: Message) -> Message:
        """The reply, or {"error": reason} if the request crashes two workers in a row."""
        worker = self._idle.get()
        deaths: list[WorkerDied] = []
        try:
            while len(deaths) < 2:
                worker = worker or self._start()
                try:
                    return worker.ask(request)
                except BaseException as error:
                    # Also after an interrupt: the next caller would get this request's reply.
                    self._stop(worker)
                    worker = None
                    if not isinstance(error, WorkerDied):
                        raise
                    deaths.append(error)
        finally:
            self._idle.put(worker)
        if all(death.crashed for death in deaths):
            return {"error": f"The potential crashed on this structure ({deaths[-1].how})."}
        raise PassingError(
            f"A worker of {self._setup['name']} was stopped twice. If it ran out of memory, give "
            f"the job more or lower `compute.workers`. Finished work is kept. Cause: {deaths[-1]}"
        )

    def start(self) -> None:
        """Start a worker now, or raise with the reason that none can."""
        worker = self._idle.get()
        try:
            worker = worker or self._start()
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        with self._lock:
            self._refusal = HimatgenError("The potential's workers were shut down.")
            running = list(self._running)
        for worker in running:
            self._stop(worker)

    def _start(self) -> WorkerProcess:
        kind: type[HimatgenError] = LastingError
        for deaths in (1, 2):
            with self._lock:
                if self._refusal:
                    raise self._refusal
                try:
                    worker = WorkerProcess(self._command, self._environment)
                except OSError as error:
                    cause = (
                        f"Cannot run {self._command[0]}: {error.strerror}. "
                        "Check `compute.launcher` and `environments`."
                    )
                    break
                self._running.add(worker)
            try:
                reply = worker.ask(self._setup)
            except WorkerDied as death:
                cause = str(death)
                self._stop(worker)
                if deaths == 2:
                    kind = PassingError
                continue
            if "error" not in reply:
                return worker
            cause = reply["error"]
            self._stop(worker)
            break
        self._refusal = self._refusal or kind(f"{self._setup['name']} could not start. {cause}")
        raise self._refusal

    def _stop(self, worker: WorkerProcess) -> None:
        worker.stop()
        with self._lock:
            self._running.discard(worker)
