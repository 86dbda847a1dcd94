"""Imports slow libraries once, and starts Python scripts as forks of itself.

A client sends its three standard descriptors, then a line of JSON with `argv`, `environment`,
`folder` and the `modules` to import first. It is told the process id, then the exit status.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
import threading
import traceback
from typing import Any, NoReturn


def _import(text: str) -> None:
    """A module's name, which may be followed by a function of it to call, and its arguments."""
    name, *call = text.split()
    with contextlib.suppress(Exception):  # The script meets the same fault, and reports it.
        module = importlib.import_module(name, __package__)
        if call:
            getattr(module, call[0])(*call[1:])
    gc.freeze()  # or each fork's collector would copy every page


def _reap(*_: object) -> None:
    """Ignoring the signal would do, but then `time` would not count the forks."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def main(descriptor: str, eager: str, *modules: str) -> None:
    """Serves the listening socket until standard input closes."""
    listener, later = socket.socket(fileno=int(descriptor)), list(modules)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, _reap)
    gc.disable()
    while later and eager == "True":
        _import(later.pop(0))
    while 0 not in (
        ready := select.select([0, listener.fileno()], [], [], 0 if later else None)[0]
    ):
        if not ready:
            _import(later.pop(0))
            continue
        client, _ = listener.accept()
        with client, client.makefile("rb") as lines:
            streams = socket.recv_fds(client, 1, 3)[1]
            if line := lines.readline():
                request = json.loads(line)
                for name in request["modules"]:
                    _import(name)
                if os.fork() == 0:
                    listener.close()
                    _watch(client, streams, request)
        for stream in streams:
            os.close(stream)
    os._exit(0)


def _watch(client: socket.socket, streams: list[int], request: dict[str, Any]) -> NoReturn:
    """Only a parent learns how a process ended."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        if (pid := os.fork()) == 0:
            client.close()
            os._exit(_run(streams, request))
        for stream in streams:
            os.close(stream)
        client.sendall(b"%d\n" % pid)
        client.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        os._exit(0)


def _run(streams: list[int], request: dict[str, Any]) -> int:
    for target, stream in enumerate(streams):
        os.dup2(stream, target)
        os.close(stream)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.enable()
    try:
        os.chdir(request["folder"])
        os.environ.clear()
        os.environ.update(request["environment"])
        sys.argv = request["argv"]
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        return int(bool(end.code))
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        # As at an interpreter's end, so that no pool of processes outlives its job.
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        with contextlib.suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
    return 0
