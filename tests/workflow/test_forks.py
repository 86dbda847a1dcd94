import os
import signal
import sys

import pytest

from himatgen.potentials.forks import FOLDER_VARIABLE, ForkServers, fork


@pytest.fixture(scope="module")
def servers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(FOLDER_VARIABLE, "")
        servers = ForkServers()
        servers.start("test", sys.executable, os.environ, ["colorsys"], eager=True)
        yield servers


@pytest.mark.parametrize(
    ("code", "status", "printed"),
    [
        ("print('colorsys' in sys.modules, os.environ['WORD'], sys.argv[1])", 0, "True own a b"),
        ("sys.exit(1)", 1, ""),
        ("1 / 0", 1, "ZeroDivisionError"),
        ("os.kill(os.getpid(), 11)", -signal.SIGSEGV, ""),
    ],
)
def test_a_fork_ends_as_the_script_would(servers, tmp_path, code, status, printed):
    (script := tmp_path / "script.py").write_text(f"import os, sys; {code}")
    with (tmp_path / "out").open("w+") as out:
        process = fork("test", [str(script), "a b"], {"WORD": "own"}, [out.fileno()] * 3)
        assert process.wait() == status
    assert printed in (tmp_path / "out").read_text()


def test_no_other_user_can_reach_a_server_and_a_missing_one_is_no_fault(servers):
    assert os.stat(os.environ[FOLDER_VARIABLE]).st_mode & 0o077 == 0  # noqa: PTH116
    assert fork("absent", ["script.py"], {}, [0, 1, 2]) is None
