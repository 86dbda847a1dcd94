"""Single requests of many threads become batches."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from himatgen.potentials.gathering import Gathering


@pytest.mark.parametrize("fails", [False, True])
def test_what_arrives_while_the_worker_is_busy_goes_together(fails):
    batches, busy, release = [], threading.Event(), threading.Event()

    def work(items):
        batches.append(sorted(items))
        busy.set()
        release.wait()
        if fails and len(items) > 1:
            raise MemoryError
        return [-item for item in items]

    gather = Gathering(work, workers=1)
    with ThreadPoolExecutor(6) as threads:
        first = threads.submit(gather, 9)
        busy.wait()
        others = [threads.submit(gather, item) for item in range(5)]
        while len(gather._waiting) < 5:
            time.sleep(0.001)
        release.set()
    assert batches == [[9], [0, 1, 2, 3, 4]]
    assert first.result() == -9
    if fails:
        assert {type(other.exception()) for other in others} == {MemoryError}
    else:
        assert [other.result() for other in others] == [0, -1, -2, -3, -4]
    assert gather(7) == -7
