"""HiMatGen's relaxation beside the usual recipe. docs/reference/relaxation.md gives the method."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from threadpoolctl import threadpool_limits
from workload import SEEDS, workload

from himatgen import progress
from himatgen.config import ComputeConfig, RelaxationConfig
from himatgen.config.potential import MaceCheckpoint
from himatgen.crystals.cell import Cell
from himatgen.errors import HimatgenError, plain_errors
from himatgen.potentials.choices import family_of, potential_names
from himatgen.potentials.download import download_checkpoint, download_paths
from himatgen.potentials.pool import WorkerPool
from himatgen.potentials.process import worker_environment
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.results import Relaxation
from himatgen.potentials.spec import Potential, resolve_potential
from himatgen.potentials.symmetry import primitive_with_symmetry

SETTINGS = RelaxationConfig(fmax_ev_per_angstrom=0.05, max_steps=500)
# What a peer does to each structure where only the cost of its force calls is wanted.
SAMPLE = RelaxationConfig(fmax_ev_per_angstrom=1e-12, max_steps=2)
AGREEMENT_EV_PER_ATOM = 0.005
SCALING_SEED = 3
SHORT_COUNT = 14
PEER, OURS, TORCHSIM = "ASE FIRE", "HiMatGen", "TorchSim FIRE"
HERE = Path(__file__).parent

Work = Callable[[Sequence[Cell]], list[Relaxation]]
# Entering it starts the workers.
Method = Callable[[], contextlib.AbstractContextManager[Work]]


@dataclass(frozen=True)
class Bench:
    potential: Potential
    python: str | None
    device: str
    workers: int
    settings: RelaxationConfig = SETTINGS

    @contextlib.contextmanager
    def ours(self, batched: bool = False) -> Iterator[Work]:
        with self._relaxer(batched) as relaxer:
            yield lambda cells: relaxer.relax_many(cells, OURS)

    @contextlib.contextmanager
    def ours_in_place(self, calls: dict[Cell, int]) -> Iterator[Work]:
        """So many steps from each structure as it is, and the last call that checks them."""

        def repeat(cell: Cell) -> Relaxation:
            request = {"cell": primitive_with_symmetry(cell)} | SAMPLE.model_dump()
            for _ in range(calls[cell]):
                relaxer.pool.ask(request | {"kind": "relaxation", "max_steps": 0})
            if reason := relaxer.evaluate(cell).reason:
                raise HimatgenError(reason)
            return Relaxation(status="converged", force_calls=calls[cell] + 1)

        with self._relaxer(False) as relaxer, ThreadPoolExecutor(self.workers) as threads:
            yield lambda cells: list(threads.map(repeat, cells))

    @contextlib.contextmanager
    def peer(self) -> Iterator[Work]:
        def relax(cell: Cell) -> Relaxation:
            reply = pool.ask({"cell": cell.model_dump()} | self.settings.model_dump())
            return Relaxation(status="failed") if "error" in reply else Relaxation(**reply)

        with self._pool("peer.py", self.workers) as pool, ThreadPoolExecutor(self.workers) as each:
            yield lambda cells: list(each.map(relax, cells))

    @contextlib.contextmanager
    def torchsim(self) -> Iterator[Work]:
        """One batch for each core, or one for the GPU."""
        size = self.workers if self.device == "cpu" else 1

        def relax(cells: Sequence[Cell]) -> list[Relaxation]:
            request = {"cells": [cell.model_dump() for cell in cells]}
            reply = pool.ask(request | self.settings.model_dump())
            if "error" in reply:
                raise HimatgenError(f"Plain TorchSim: {reply['error']}")
            return [Relaxation(**result) for result in reply["results"]]

        def work(cells: Sequence[Cell]) -> list[Relaxation]:
            parts = list(threads.map(relax, [cells[first::size] for first in range(size)]))
            return [parts[index % size][index // size] for index in range(len(cells))]

        with self._pool("plain_torchsim.py", size) as pool, ThreadPoolExecutor(size) as threads:
            yield work

    @contextlib.contextmanager
    def _relaxer(self, batched: bool) -> Iterator[Relaxer]:
        options: dict[str, Any] = {
            "workers": self.workers,
            "python": self.python,
            "device": self.device,
        }
        with (
            tempfile.TemporaryDirectory() as cold,
            Relaxer(self.potential, SETTINGS, cache=Path(cold), batched=batched, **options) as ours,
        ):
            _start(ours.pool, self.workers)
            yield ours

    @contextlib.contextmanager
    def _pool(self, script: str, size: int) -> Iterator[WorkerPool]:
        command = [self.python or sys.executable, str(HERE / script)]
        setup = self.potential.model_dump() | {"device": self.device}
        pool = WorkerPool(command, worker_environment(self.python), setup, size)
        with contextlib.closing(pool):
            _start(pool, size)
            yield pool


def _start(pool: WorkerPool, size: int) -> None:
    with ThreadPoolExecutor(size) as threads:
        list(threads.map(lambda _: pool.start(), range(size)))


@dataclass(frozen=True)
class Run:
    results: list[Relaxation]
    start: np.ndarray  # seconds, by the wall and of CPU time
    work: np.ndarray
    peak_gb: float

    @property
    def total(self) -> np.ndarray:
        return self.start + self.work


def measure(method: Method, cells: Sequence[Cell]) -> Run:
    """CPU time and memory are those of this process and its workers."""
    me, done, peak = psutil.Process(), threading.Event(), 0

    def clock() -> np.ndarray:
        cpu = sum(sum(process.cpu_times()[:4]) for process in [me, *me.children()])
        return np.array([time.perf_counter(), cpu])

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.5):
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [me, *me.children()]))

    threading.Thread(target=watch, daemon=True).start()
    before = clock()
    with method() as work:
        ready = clock()
        results = work(cells)
        after = clock()
    done.set()
    return Run(results, ready - before, after - ready, peak / 1e9)


def table(title: str, runs: dict[str, Run]) -> None:
    print(f"{title}\n{'':20}ratio  by CPU  less start  CPU s  start s  force calls  peak GB")
    for name, run in runs.items():
        wall, cpu = runs[PEER].total / run.total
        print(
            f"  {name:16}{wall:7.1f}{cpu:8.1f}{runs[PEER].work[1] / run.work[1]:12.1f}"
            f"{run.total[1]:7.0f}{run.start[1]:9.1f}"
            f"{sum(result.force_calls for result in run.results):13}{run.peak_gb:9.2f}",
            flush=True,
        )


def excess(result: Relaxation, peer: Relaxation) -> float:
    """How far above the peer a relaxation ended, in eV/atom."""
    if result.energy_ev_per_atom is None or result.status == "failed":
        return float("inf")
    if peer.energy_ev_per_atom is None:
        return float("-inf")
    return result.energy_ev_per_atom - peer.energy_ev_per_atom


def compare(title: str, cells: dict[str, Cell], methods: dict[str, Method]) -> dict[str, Run]:
    runs = {name: measure(method, list(cells.values())) for name, method in methods.items()}
    table(title, runs)
    for name, run in runs.items():
        gaps = [excess(*pair) for pair in zip(run.results, runs[PEER].results, strict=True)]
        converged = sum(result.status == "converged" for result in run.results)
        agree = sum(gap <= AGREEMENT_EV_PER_ATOM for gap in gaps)
        print(f"  {name}: {converged} converged, {agree} agree with the peer")
        for label, result, gap in zip(cells, run.results, gaps, strict=True):
            if gap > AGREEMENT_EV_PER_ATOM or result.status != "converged":
                print(f"    {label} is {result.status}, {1000 * gap:+.1f} meV/atom from the peer")
    return runs


def random_mace(
    cells: list[Cell], real: dict[str, Run], pythons: dict[str, str], workers: int
) -> None:
    """Random weights have no minima to find, so the numbers of force calls are those of `real`."""

    def bench(python: str) -> Bench:
        potential = resolve_potential(choice, {"mace": python}, Path(folder))
        return Bench(potential, python, "cpu", workers, SAMPLE)

    def scaled(method: Method) -> Run:
        sample, sizes = measure(method, cells), [len(cell.numbers) for cell in cells]
        made, needed = ([r.force_calls for r in run.results] for run in (sample, real[PEER]))
        work = sample.work * np.dot(needed, sizes) / np.dot(made, sizes)
        return replace(sample, results=real[PEER].results, work=work)

    with tempfile.TemporaryDirectory() as folder:
        choice = MaceCheckpoint(path=f"{folder}/random.model", corrections="none")
        build = [pythons[OURS], str(HERE / "random_mace.py"), choice.path]
        subprocess.run(build, check=True, capture_output=True)
        runs = {PEER: scaled(bench(pythons[OURS]).peer)}
        if TORCHSIM in pythons:
            runs[TORCHSIM] = scaled(bench(pythons[TORCHSIM]).torchsim)
        calls = {c: r.force_calls for c, r in zip(cells, real[OURS].results, strict=True)}
        runs[OURS] = measure(partial(bench(pythons[OURS]).ours_in_place, calls), cells)
    table("MACE-MPA-0's architecture with random weights, at the force calls above", runs)
    if TORCHSIM not in pythons:
        print("  TorchSim was not measured: give --torchsim-python.")


def scaling(method: Method, count: int) -> None:
    cells = list(workload(SCALING_SEED, 10 * count).values())
    for part in (cells[:count], cells):
        run = measure(method, part)
        print(f"scaling: {len(part)} structures take {run.total[0]:.0f} s, {run.peak_gb:.2f} GB")


def parse() -> argparse.Namespace:
    def present(name: str) -> str | None:
        python = HERE.parent / f".venv-{name}" / "bin" / "python"
        return str(python) if python.exists() else None

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--short", action="store_true", help=f"{SHORT_COUNT} structures and no scaling")
    add("--potential", default="sevennet-l3i5", help="a name, or the path of a MACE checkpoint")
    add("--head", help="the MACE checkpoint's head")
    add("--python", help="the interpreter that has the potential's package")
    add("--cache", type=Path, default=ComputeConfig().cache_folder, help="that holds downloads")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--torchsim", action="store_true", help="add both batched methods; needs MACE")
    add("--mace-python", default=present("mace"), help="for the MACE with random weights")
    add("--torchsim-python", default=present("torchsim"), help="for TorchSim on that MACE")
    add("--workers", type=int, default=2, help="processes on each side")
    add("--sets", nargs="*", choices=SEEDS, default=["held-out"])
    add("--count", type=int, default=50, help="structures in each set")
    add("--scaling", type=int, default=28, help="relax this many, then ten times more; 0 skips")
    options = parser.parse_args()
    if options.short:
        options.count, options.scaling = SHORT_COUNT, 0
    return options


def main(options: argparse.Namespace) -> None:
    threadpool_limits(1)  # The cores are for the workers.
    progress.add_sink(lambda line: print(line, file=sys.stderr, flush=True))
    choice = options.potential
    if choice not in potential_names():
        choice = MaceCheckpoint(path=choice, head=options.head, corrections="none")
    elif target := download_paths(options.cache).get(choice):
        download_checkpoint(target)
    environments = {family_of(choice): options.python} if options.python else {}
    potential = resolve_potential(choice, environments, options.cache)
    bench = Bench(potential, options.python, options.device, options.workers)
    methods: dict[str, Method] = {PEER: bench.peer, OURS: bench.ours}
    if options.torchsim:
        methods[TORCHSIM] = bench.torchsim
        methods[f"{OURS} batched"] = partial(bench.ours, batched=True)
    pythons = {OURS: options.mace_python, TORCHSIM: options.torchsim_python}

    for name in options.sets:
        # The largest first, so that the peer's workers are balanced as well as ours.
        made = workload(SEEDS[name], options.count)
        cells = dict(sorted(made.items(), key=lambda item: -len(item[1].numbers)))
        sizes = [len(cell.numbers) for cell in cells.values()]
        title = (
            f"{potential.name} on {options.device}, {options.workers} processes on each side; "
            f"{name} set, {len(sizes)} structures of {min(sizes)} to {max(sizes)} atoms"
        )
        runs = compare(title, cells, methods)
        if options.mace_python and potential.family != "mace":
            given = {side: python for side, python in pythons.items() if python}
            random_mace(list(cells.values()), runs, given, options.workers)
    if options.scaling:
        scaling(bench.ours, options.scaling)


if __name__ == "__main__":
    with plain_errors():
        main(parse())
