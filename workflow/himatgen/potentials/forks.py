"""Starts jobs and workers in milliseconds, as forks of a process that has done their imports.

Forks are a shortcut only. Where there is no server, as on a cluster's node, the caller starts an
interpreter of its own, and the result is the same.
"""

import atexit
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from himatgen.storage import digest

# Names the servers' folder, which only its owner can enter.
FOLDER_VARIABLE = "HIMATGEN_FORK_SERVERS"
START = str(Path(__file__).with_name("worker") / "start.py")


def _address(name: str) -> str:
    return str(Path(os.environ[FOLDER_VARIABLE], digest(name)[:8]))


class ForkServers:
    """They end with this process, however that ends."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="himatgen-")
        self._servers: list[subprocess.Popen[bytes]] = []
        os.environ[FOLDER_VARIABLE] = self._folder.name
        atexit.register(self._close)

    def start(
        self,
        name: str,
        python: str,
        environment: Mapping[str, str],
        modules: Sequence[str],
        eager: bool,
    ) -> None:
        """An eager server imports all its modules before it serves; another, when it is idle."""
        # The system libraries of macOS do not survive a fork.
        if sys.platform != "linux" or Path(_address(name)).exists():
            return
        with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
            listener.bind(_address(name))
            listener.listen(1024)
            server = subprocess.Popen(
                [python, START, "fork_server", str(listener.fileno()), str(eager), *modules],
                env=environment,
                pass_fds=[listener.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            self._servers.append(server)

    def _close(self) -> None:
        for server in self._servers:
            server.kill()
            server.communicate()
        self._folder.cleanup()


class Fork:
    """As much of `subprocess.Popen` as jobs and workers need."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.returncode: int | None = None
        self.pid = self._number()

    def _number(self) -> int:
        line = b""
        while not line.endswith(b"\n"):
            if not (byte := self._connection.recv(1)):
                raise ConnectionError("The fork server has ended.")
            line += byte
        return int(line)

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None:
            self._connection.settimeout(timeout)
            try:
                self.returncode = self._number()
            except TimeoutError:
                raise subprocess.TimeoutExpired("fork", timeout or 0) from None
            except OSError:
                self.kill()
                self.returncode = -signal.SIGKILL
            self._connection.close()
        return self.returncode

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)

    terminate = kill


def fork(
    name: str,
    argv: Sequence[str],
    environment: Mapping[str, str],
    streams: Sequence[int],
    modules: Sequence[str] = (),
) -> Fork | None:
    """`python *argv` from the server of that name, or None if there is none."""
    if FOLDER_VARIABLE not in os.environ:
        return None
    request = {"argv": argv, "environment": dict(environment), "modules": modules}
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(_address(name))
        socket.send_fds(connection, [b"\0"], streams)
        connection.sendall(json.dumps(request | {"folder": str(Path.cwd())}).encode() + b"\n")
        return Fork(connection)
    except OSError:
        connection.close()
        return None
