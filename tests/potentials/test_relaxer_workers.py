"""The cache and the life of worker processes."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from himatgen.config import RelaxationConfig
from himatgen.errors import HimatgenError

# A launcher that plays the worker. Each start takes the next entry of a plan.
STAND_IN = """
import json, os, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
folder = pathlib.Path(sys.argv[1])
start = len(list(folder.glob("start-*")))
(folder / f"start-{start}").write_text(json.dumps(dict(os.environ)))
fate = (sys.argv[2:-3] + ["work"] * 9)[start]
print("launcher: job is queued")
if fate == "stillborn":
    sys.exit("ImportError: no libfoo")
input()
print("0: himatgen-reply:{}", flush=True)
for line in sys.stdin:
    if fate != "work":
        os.kill(os.getpid(), int(fate))
    with (folder / "requests").open("a") as log:
        log.write(line)
    result = {"status": "converged", "force_calls": len(json.loads(line)["cell"]["numbers"])}
    print("0: himatgen-reply:" + json.dumps({"result": result}), flush=True)
"""


@pytest.fixture
def scripted(make_relaxer, tmp_path):
    def make(*plan, **options):
        fates = [str(fate) for fate in plan]
        return make_relaxer(launcher=[sys.executable, "-c", STAND_IN, tmp_path, *fates], **options)

    return make


def requests(folder):
    return [json.loads(line) for line in (folder / "requests").read_text().splitlines()]


def test_results_are_identical_whatever_the_workers_order_and_cache(make_relaxer, rattled):
    cells = [rattled(seed) for seed in range(6)]
    with make_relaxer(cache="one") as relaxer:
        serial = relaxer.relax_many(cells, "test")
    with make_relaxer(cache="two", workers=2) as relaxer, ThreadPoolExecutor(10) as threads:
        assert list(threads.map(relaxer.relax, cells[::-1] * 2)) == serial[::-1] * 2
        pids = relaxer.pool.pids
    assert len(pids) == 2
    assert not any(psutil.pid_exists(pid) for pid in pids)
    with make_relaxer(cache="one") as relaxer:
        assert relaxer.relax_many(cells, "test") == serial
        assert relaxer.pool.pids == []


def test_a_fresh_mace_worker_agrees_with_a_used_one(
    make_relaxer, tiny_potential, mace_interpreter, rattled
):
    request = {"kind": "relaxation", "cell": rattled().model_dump()} | dict(RelaxationConfig())
    second_head = tiny_potential.model_copy(update={"head": "second"})
    with make_relaxer(second_head, python=mace_interpreter) as relaxer:
        assert relaxer.pool.ask(request) == relaxer.pool.ask(request)
        # tiny_mace.py gives a lone atom -1 eV in the first head and -2 eV in the second.
        apart = rattled().model_copy(update={"lattice": ((40, 0, 0), (0, 40, 0), (0, 0, 40))})
        assert relaxer.evaluate(apart).energy_ev_per_atom == pytest.approx(-2)


def test_the_largest_go_first_and_results_keep_their_order(scripted, rattled, tmp_path):
    first = rattled()
    cells = [
        first.model_copy(
            update={"numbers": first.numbers[:n], "frac_coords": first.frac_coords[:n]}
        )
        for n in (2, 4, 3, 4)
    ]
    with scripted() as relaxer:
        assert [r.force_calls for r in relaxer.relax_many(cells, "test")] == [2, 4, 3, 4]
        assert relaxer.relax_many([], "test") == []
    assert [len(request["cell"]["numbers"]) for request in requests(tmp_path)] == [4, 3, 2]


def test_threads_that_ask_for_one_structure_compute_it_once(scripted, rattled, tmp_path):
    with scripted(workers=4) as relaxer, ThreadPoolExecutor(10) as threads:
        list(threads.map(relaxer.relax, [rattled()] * 10))
    assert len(requests(tmp_path)) == 1


def test_the_key_covers_weights_head_and_settings(scripted, sevennet_potential, rattled, tmp_path):
    def other(**changes):
        return {"potential": sevennet_potential.model_copy(update=changes)}

    for options, computed in [
        ({}, 1),
        (other(checkpoint="/moved/elsewhere"), 1),
        (other(sha256="0" * 64), 2),
        (other(head="other"), 3),
        ({"settings": RelaxationConfig(max_steps=7)}, 4),
        ({"settings": RelaxationConfig(fmax_ev_per_angstrom=0.01)}, 5),
    ]:
        with scripted(**options) as relaxer:
            relaxer.relax(rattled())
        assert len(requests(tmp_path)) == computed


@pytest.mark.parametrize("damage", [b"", b'{"format": "himatgen.rel', b"\0\xff\0", b"[]", b"{}"])
def test_a_damaged_cache_file_is_computed_again(scripted, rattled, tmp_path, damage):
    with scripted() as relaxer:
        result = relaxer.relax(rattled())
        (path,) = (tmp_path / "cache").rglob("*.json")
        path.write_bytes(damage)
        assert relaxer.relax(rattled()) == relaxer.relax(rattled()) == result
    assert len(requests(tmp_path)) == 2


def test_a_cache_that_cannot_be_written_is_a_clear_error(scripted, rattled, tmp_path):
    (tmp_path / "cache").touch()
    with scripted() as relaxer, pytest.raises(HimatgenError, match=r"compute\.cache"):
        relaxer.relax(rattled())


@pytest.mark.parametrize("fate", [signal.SIGKILL.value, signal.SIGSEGV.value, "stillborn"])
def test_one_death_is_retried(scripted, rattled, fate):
    with scripted(fate) as relaxer:
        assert relaxer.relax(rattled()).status == "converged"


def test_two_crashes_cost_one_result_which_is_not_stored(scripted, rattled):
    with scripted(signal.SIGSEGV.value, signal.SIGABRT.value) as relaxer:
        result = relaxer.relax(rattled())
        assert result.status == "failed"
        assert "crashed" in result.reason
        assert relaxer.relax(rattled()).status == "converged"


@pytest.mark.parametrize(
    ("fate", "words"),
    [(signal.SIGKILL.value, "stopped twice"), ("stillborn", "(?s)could not start.*no libfoo")],
)
def test_a_lost_worker_is_no_verdict_on_a_structure(scripted, rattled, tmp_path, fate, words):
    with scripted(fate, fate) as relaxer, pytest.raises(HimatgenError, match=words):
        relaxer.relax_many([rattled()], "test")
    assert not (tmp_path / "cache").exists()


def test_a_missing_launcher_is_named(make_relaxer, rattled, tmp_path):
    relaxer = make_relaxer(launcher=[str(tmp_path / "srun")])
    with relaxer, pytest.raises(HimatgenError, match=r"Cannot run .*srun"):
        relaxer.evaluate(rattled())


def test_keys_and_our_import_path_stay_out_of_a_worker(scripted, rattled, tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "HF_TOKEN", "MY_LLM", "PYTHONPATH", "SLURM_JOB_ID"):
        monkeypatch.setenv(name, "marker")
    with scripted(python=sys.executable, secrets=["MY_LLM"]) as relaxer:
        relaxer.relax(rattled())
    environment = json.loads((tmp_path / "start-0").read_text())
    assert [name for name, value in environment.items() if value == "marker"] == ["SLURM_JOB_ID"]


JOB = """
import sys, pathlib, threading, numpy as np
from himatgen.config import RelaxationConfig
from himatgen.crystals.cell import Cell
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import resolve_potential

cache = pathlib.Path(sys.argv[1])
endless = RelaxationConfig(fmax_ev_per_angstrom=1e-12, max_steps=100_000)
cell = Cell.model_validate_json(sys.argv[2])
with Relaxer(resolve_potential("sevennet-l3i5", {}, cache), endless, cache=cache, workers=1) as r:
    r.evaluate(cell)
    threading.Timer(0.5, lambda: print(*r.pool.pids, "torch" in sys.modules, flush=True)).start()
    r.relax(cell)
"""


def test_a_busy_worker_dies_with_a_killed_job_which_imported_no_torch(rattled, tmp_path):
    command = [sys.executable, "-c", JOB, tmp_path, rattled().model_dump_json()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        pid, imported_torch = job.stdout.readline().split()
        worker = psutil.Process(int(pid))
        os.kill(job.pid, signal.SIGKILL)
    assert imported_torch == "False"

    def alive():
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(600):
        if not alive():
            return
        time.sleep(0.1)
    worker.kill()
    pytest.fail("The worker outlived its job.")
