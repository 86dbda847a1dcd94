"""The few things that every rule's script needs from its `snakemake` object."""

import errno
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from himatgen import progress
from himatgen.config import load_config
from himatgen.errors import HimatgenError
from himatgen.runtime.activity import Reporter
from himatgen.runtime.cluster.placement import placed
from himatgen.runtime.failures import failure_path, read_failure, record_failure
from himatgen.runtime.launch import DISPLAY
from himatgen.runtime.plan import Plan
from himatgen.runtime.records import Records
from himatgen.storage import StrPath

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _write_line(descriptor: int, line: str) -> None:
    # A full disk or a closed terminal must not hide the message from the other, or end the job.
    with suppress(OSError):
        os.write(descriptor, f"{line}\n".encode(errors="replace"))


def _message(error: Exception, folder: str) -> str:
    if isinstance(error, HimatgenError):
        return f"Error: {error}"
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        return (
            f"Error: cannot write {error.filename or f'to {folder}'}: {os.strerror(error.errno)}. "
            "Make room, and give the same command again. Finished work is kept."
        )
    return traceback.format_exc()


@contextmanager
def logged(snakemake: Any, other_outputs: Iterable[StrPath] = ()) -> Iterator[Plan]:
    """Send all output to the rule's log. Messages and errors reach the terminal as well.

    From here on, `snakemake.config` names this job's own device and launcher. A job that
    ends well is recorded, with whatever `other_outputs` holds by then.
    """
    compute = placed(load_config(snakemake.config).compute, dict(snakemake.resources.items()))
    snakemake.config = {**snakemake.config, "compute": compute.model_dump()}
    plan, log = Plan(load_config(snakemake.config)), snakemake.log[0]
    records, terminal = Records(plan.folder), os.dup(2)
    progress.listeners.append(reporter := Reporter(plan.folder, snakemake.rule, records.name(log)))
    if DISPLAY not in os.environ:
        progress.add_sink(lambda line: _write_line(terminal, line))
    record = failure_path(plan.folder, snakemake.rule, snakemake.wildcards)
    is_retry = snakemake.resources.get("try_number", 1) > 1
    before = read_failure(record) if is_retry else None
    if before and before.lasting:
        progress.say(f"Not tried again, as it would end the same way. {before.message}")
        reporter.close()
        sys.exit(1)
    try:
        record.unlink(missing_ok=True)
        with Path(log).open("a" if is_retry else "w") as file:
            for descriptor in (1, 2):
                os.dup2(file.fileno(), descriptor)
        progress.add_sink(lambda line: _write_line(2, line))
        # The cores are for the workers. One thread also makes sums the same on any number of cores.
        threadpool_limits(1)
        records.void(log)
        yield plan
        outputs = [*snakemake.output, *other_outputs]
        records.write(log, dict(snakemake.params.items()), snakemake.input, outputs)
    except Exception as error:
        message = _message(error, plan.folder)
        progress.say(message)
        try:
            record_failure(record, error, message, str(Path(log).resolve()), before)
        except OSError:  # Then the display could not be told either.
            _write_line(terminal, message)
        sys.exit(1)
    finally:
        reporter.close()
