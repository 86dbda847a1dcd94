"""The real workflow, killed ten times while a scripted model answers it."""

import os
import random
import signal
import subprocess
import threading

import pytest

from himatgen.agents.billing.account import spent_so_far
from model_server import MODEL, ModelServer
from project import HIMATGEN, Project
from scripted_run import model, place

TARGET = ["--cores", "1", "--", "results/demo/candidates.parquet"]


@pytest.mark.long
def test_ten_kills_of_the_workflow_change_no_candidate(tmp_path, mace_settings):
    def project(name, server):
        agents = {"backend": "openai", "model": MODEL, "base_url": server.url, "concurrency": 4}
        agents |= {"max_output_tokens": 200, "cap": {"tokens": 10**8}}
        small = {"researchers": 10, "relaxation_budget": 9, "audit": {"budget": 0}}
        return Project(tmp_path / name, **mace_settings, **small, agents=agents)

    with ModelServer(model) as server:
        clean = project("clean", server)
        clean.run(*TARGET)
    moments = sorted(random.Random(0).sample(range(1, len(server.requests)), 10))
    running, repeated, ends, kept, lock = [], [], [], set(), threading.Lock()

    def killing(request):
        with lock:
            repeated.extend({place(request)} & kept)
            if moments and running and len(server.requests) >= moments[0]:
                moments.pop(0)
                os.killpg(running.pop().pid, signal.SIGKILL)
        return model(request)

    with ModelServer(killing) as server, (tmp_path / "log").open("w") as log:
        killed = project("killed", server)
        command, journal = [HIMATGEN, *killed.options(), *TARGET], killed.trajectory / "journal"
        while 0 not in ends:
            kept = {str(path.relative_to(journal)) for path in journal.glob("*/*/*.json")}
            workflow = subprocess.Popen(
                command, cwd=killed.folder, stdout=log, stderr=log, start_new_session=True
            )
            running[:] = [workflow]
            ends.append(workflow.wait())
            assert ends[-1] in (0, -signal.SIGKILL)
    assert (ends, repeated) == ([-signal.SIGKILL] * 10 + [0], [])
    assert (clean.candidates().status == "ok").sum() >= 3
    assert killed.candidates().equals(clean.candidates())
    assert spent_so_far(killed.results).tokens >= server.tokens
