"""Runs a command, and measures the time and memory of all the processes that it starts."""

import os
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SAMPLE_S = 0.1
SAMPLES_PER_MEMORY_READING = 20
# A job's output goes to its log once its imports are done.
SEARCHING = re.compile(r"/(briefing|ideation|(pod|pi)_round_.|feedback_.|repr\w+)\.log$")


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    working_cpu_s: float  # in the potential's workers, and in the agents' stages
    peak_gb: float  # shared pages count once


def _is_working(process: psutil.Process) -> bool:
    command = process.cmdline()
    # A forked worker has the command of its server, which is its parent's too.
    forked_worker = ".answers" in command and ".answers" in process.parent().cmdline()
    output = str(Path(f"/proc/{process.pid}/fd/1").readlink())
    return command[-1:] == ["serve"] or forked_worker or bool(SEARCHING.search(output))


def _children_cpu_s() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(command: Sequence[object], folder: Path, environment: Mapping[str, str]) -> Usage:
    start, cpu_before = time.monotonic(), _children_cpu_s()
    seen: dict[int, float] = {}
    working = peak = samples = 0.0
    with tempfile.TemporaryFile() as log:
        root = psutil.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | dict(environment),
            stdout=log,
            stderr=log,
        )
        while root.poll() is None:
            memory, samples = 0, samples + 1
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error, OSError, AttributeError):
                    cpu_s = sum(process.cpu_times()[:2])
                    if (more := cpu_s - seen.get(process.pid, 0.0)) and _is_working(process):
                        working += more
                    seen[process.pid] = cpu_s
                    if samples % SAMPLES_PER_MEMORY_READING == 0:
                        memory += process.memory_full_info().pss
            peak = max(peak, memory)
            time.sleep(SAMPLE_S)
        if root.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(log.read().decode()[-3000:])
    return Usage(time.monotonic() - start, _children_cpu_s() - cpu_before, working, peak / 1e9)
