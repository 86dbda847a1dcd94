"""HiMatGen's relaxation beside the usual recipe. docs/reference/relaxation.md gives the method."""

import argparse
import contextlib
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

import psutil
from threadpoolctl import threadpool_limits
from workload import SEEDS, workload

from himatgen import progress
from himatgen.config import ComputeConfig, RelaxationConfig
from himatgen.config.potential import Family, MaceCheckpoint, PotentialName
from himatgen.crystals.cell import Cell
from himatgen.errors import HimatgenError
from himatgen.potentials.download import download_checkpoint, mace_mpa_0_path
from himatgen.potentials.pool import WorkerPool
from himatgen.potentials.process import worker_environment
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.results import Relaxation
from himatgen.potentials.spec import Potential, resolve_potential

SETTINGS = RelaxationConfig(fmax_ev_per_angstrom=0.05, max_steps=500)
AGREEMENT_EV_PER_ATOM = 0.005
SCALING_SEED = 3
PEER, OURS = "ASE FIRE", "HiMatGen"

Method = Callable[[Sequence[Cell]], list[Relaxation]]


@dataclass(frozen=True)
class Bench:
    potential: Potential
    python: str | None
    device: str
    workers: int

    def ours(self, cells: Sequence[Cell], batched: bool = False) -> list[Relaxation]:
        with (
            tempfile.TemporaryDirectory() as cold,
            Relaxer(
                self.potential,
                SETTINGS,
                cache=Path(cold),
                workers=self.workers,
                python=self.python,
                device=self.device,
                batched=batched,
            ) as relaxer,
        ):
            return relaxer.relax_many(cells, OURS)

    def peer(self, cells: Sequence[Cell]) -> list[Relaxation]:
        counter = progress.Progress(PEER, len(cells))

        def relax(cell: Cell) -> Relaxation:
            reply = pool.ask({"cell": cell.model_dump()} | SETTINGS.model_dump())
            counter.advance()
            return Relaxation(status="failed") if "error" in reply else Relaxation(**reply)

        with (
            ThreadPoolExecutor(self.workers) as threads,
            contextlib.closing(self._pool("peer.py", self.workers)) as pool,
        ):
            return list(threads.map(relax, cells))

    def torchsim(self, cells: Sequence[Cell]) -> list[Relaxation]:
        with contextlib.closing(self._pool("plain_torchsim.py", 1)) as pool:
            reply = pool.ask({"cells": [c.model_dump() for c in cells]} | SETTINGS.model_dump())
        if "error" in reply:
            raise HimatgenError(f"Plain TorchSim: {reply['error']}")
        return [Relaxation(**result) for result in reply["results"]]

    def _pool(self, script: str, size: int) -> WorkerPool:
        command = [self.python or sys.executable, str(Path(__file__).with_name(script))]
        setup = self.potential.model_dump() | {"device": self.device}
        return WorkerPool(command, worker_environment(self.python), setup, size)


@dataclass(frozen=True)
class Run:
    results: list[Relaxation]
    seconds: float
    cpu_seconds: float
    peak_gb: float


def measure(method: Method, cells: Sequence[Cell]) -> Run:
    """Times include starting the workers. Memory is that of this process and its workers."""
    me, done, peak = psutil.Process(), threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.2):
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [me, *me.children()]))

    threading.Thread(target=watch, daemon=True).start()
    start, cpu = time.perf_counter(), sum(me.cpu_times()[:4])
    results = method(cells)
    done.set()
    return Run(results, time.perf_counter() - start, sum(me.cpu_times()[:4]) - cpu, peak / 1e9)


def excess(result: Relaxation, peer: Relaxation) -> float:
    """How far above the peer a relaxation ended, in eV/atom."""
    if result.energy_ev_per_atom is None or result.status == "failed":
        return float("inf")
    if peer.energy_ev_per_atom is None:
        return float("-inf")
    return result.energy_ev_per_atom - peer.energy_ev_per_atom


def compare(name: str, cells: dict[str, Cell], methods: dict[str, Method]) -> list[str]:
    # The largest first, so that the peer's workers are balanced as well as ours.
    labels = sorted(cells, key=lambda label: -len(cells[label].numbers))
    ordered = [cells[label] for label in labels]
    sizes = [len(cell.numbers) for cell in ordered]
    lines = [
        f"{name} set: {len(sizes)} structures of {min(sizes)} to {max(sizes)} atoms",
        f"  {'':18}  ratio  by CPU time  per minute  force calls  converged  agree  peak GB",
    ]
    progress.say(lines[0])
    runs = {title: measure(method, ordered) for title, method in methods.items()}
    peer, others = runs[PEER], []
    for title, run in runs.items():
        gaps = [excess(*pair) for pair in zip(run.results, peer.results, strict=True)]
        lines.append(
            f"  {title:18}{peer.seconds / run.seconds:7.1f}"
            f"{peer.cpu_seconds / run.cpu_seconds:13.1f}{60 * len(sizes) / run.seconds:12.1f}"
            f"{sum(r.force_calls for r in run.results):13}"
            f"{sum(r.status == 'converged' for r in run.results) / len(sizes):11.0%}"
            f"{sum(gap <= AGREEMENT_EV_PER_ATOM for gap in gaps) / len(sizes):7.0%}"
            f"{run.peak_gb:9.2f}"
        )
        others += [
            f"  {title}: {label} is {result.status}, {1000 * gap:+.1f} meV/atom from the peer"
            for label, result, gap in zip(labels, run.results, gaps, strict=True)
            if gap > AGREEMENT_EV_PER_ATOM or result.status != "converged"
        ]
    return lines + others


def scaling(method: Method, count: int) -> list[str]:
    cells = list(workload(SCALING_SEED, 10 * count).values())
    few, many = measure(method, cells[:count]), measure(method, cells)
    return [
        f"scaling: {count} structures take {few.seconds:.0f} s and {few.peak_gb:.2f} GB; "
        f"{len(cells)} take {many.seconds:.0f} s ({many.seconds / few.seconds:.1f} times) and "
        f"{many.peak_gb:.2f} GB"
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--potential", default="sevennet-l3i5", help="a name, or the path of a MACE checkpoint")
    add("--head", help="the MACE checkpoint's head")
    add("--python", help="the interpreter that has the potential's package")
    add("--cache", type=Path, default=ComputeConfig().cache_folder, help="that holds mace-mpa-0")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--torchsim", action="store_true", help="add both batched methods; needs MACE")
    add("--workers", type=int, default=2, help="processes on each side")
    add("--sets", nargs="*", choices=SEEDS, default=list(SEEDS))
    add("--count", type=int, default=50, help="structures in each set")
    add("--scaling", type=int, default=28, help="relax this many, then ten times more; 0 skips")
    options = parser.parse_args()

    threadpool_limits(1)  # The cores are for the workers.
    choice = options.potential
    if choice not in get_args(PotentialName):
        choice = MaceCheckpoint(path=choice, head=options.head, corrections="none")
    environments = dict.fromkeys(get_args(Family), options.python) if options.python else {}
    if choice == "mace-mpa-0" and not mace_mpa_0_path(options.cache).exists():
        download_checkpoint(mace_mpa_0_path(options.cache))
    potential = resolve_potential(choice, environments, options.cache)
    bench = Bench(potential, options.python, options.device, options.workers)
    methods: dict[str, Method] = {PEER: bench.peer, OURS: bench.ours}
    if options.torchsim:
        if potential.family != "mace":
            parser.error("--torchsim needs a MACE potential")
        methods["TorchSim FIRE"] = bench.torchsim
        methods[f"{OURS} batched"] = partial(bench.ours, batched=True)

    progress.add_sink(lambda line: print(line, file=sys.stderr, flush=True))
    lines = [f"{potential.name} on {options.device}, {options.workers} processes on each side"]
    for name in options.sets:
        lines += compare(name, workload(SEEDS[name], options.count), methods)
    if options.scaling:
        lines += scaling(bench.ours, options.scaling)
    print(*lines, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except HimatgenError as error:
        sys.exit(str(error))
