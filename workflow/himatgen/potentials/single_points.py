"""Many single points at once, spread over a relaxer's workers."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from himatgen.crystals.cell import Cell
from himatgen.progress import Progress

T = TypeVar("T")
THREADS = 32  # They only wait; the pool of workers sets the pace.


def for_each(ask: Callable[[Cell], T], cells: Sequence[Cell], label: str) -> list[T]:
    progress = Progress(label, len(cells))

    def counted(cell: Cell) -> T:
        result = ask(cell)
        progress.advance()
        return result

    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(counted, cells))
