"""What goes wrong on real machines, in whole runs. Each must end as an undisturbed run does."""

import contextlib
import os
import shutil
import subprocess
import time

import pandas as pd
import psutil
import pytest

from project import HIMATGEN, Project, jobs

pytestmark = pytest.mark.long

SMALL = {"researchers": 10, "relaxation_budget": 20, "audit": {"budget": 1}}


@pytest.fixture(scope="module")
def make(mace_settings, tmp_path_factory):
    def project(folder=None, cache="cache"):
        folder = folder or tmp_path_factory.mktemp("mishap") / "project"
        return Project(folder, **mace_settings, **SMALL, compute={"cache": str(cache)})

    return project


def start(project):
    command = [HIMATGEN, *project.options(), "--cores", "1"]
    return subprocess.Popen(command, cwd=project.folder)


def processes_in(project):
    everyone = psutil.process_iter(["cwd", "cmdline"])
    return [p for p in everyone if p.info["cwd"] == str(project.folder)]


def assert_same(project, other):
    pd.testing.assert_frame_equal(project.candidates(), other.candidates(), check_exact=True)
    assert processes_in(project) == []
    assert list(project.folder.rglob(".*.tmp")) == []


@pytest.fixture(scope="module")
def calm(make):
    project = make()
    project.run("--cores", "1")
    assert (project.candidates().status == "ok").sum() >= 10
    return project


def test_a_worker_killed_at_work_in_every_job_changes_no_verdict(make, calm):
    project, struck, results = make(), set(), {}
    with start(project) as workflow:
        while workflow.poll() is None:
            stored = len(list((project.folder / "cache").rglob("*.json")))
            with contextlib.suppress(psutil.NoSuchProcess):
                for worker in psutil.Process(workflow.pid).children(recursive=True):
                    job = len(list(project.results.glob("logs/activity/*")))
                    # Once the job has stored a result, its worker is past starting.
                    family = [worker, *worker.parents()[:2]]  # It, its watcher and their server.
                    serving = all(".answers" in p.cmdline() for p in family) and job not in struck
                    if serving and results.setdefault(job, stored) < stored:
                        worker.kill()
                        struck.add(job)
            time.sleep(0.1)
    assert (workflow.returncode, len(struck) >= 4) == (0, True)
    assert_same(project, calm)


def test_two_runs_share_a_cache_whose_files_were_cut(make, calm, tmp_path):
    cache = shutil.copytree(calm.folder / "cache", tmp_path / "cache")
    files = sorted(cache.rglob("*.json"))
    whole = {path: path.read_bytes() for path in files}
    for index, path in enumerate(files):
        os.truncate(path, len(whole[path]) * (index % 4) // 3 if index % 4 < 3 else 1)
    one, two = make(cache=cache), make(cache=cache)
    with start(one) as first, start(two) as second:
        pass
    assert (first.returncode, second.returncode) == (0, 0)
    assert_same(one, calm)
    assert_same(two, calm)
    assert {path: path.read_bytes() for path in files} == whole


@pytest.fixture
def small_disk(tmp_path):
    """A file system of its own, and a function that sets how much room it has left."""
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk]).returncode:
        pytest.skip("needs the right to mount a tmpfs")

    def leave(kilobytes):
        size = shutil.disk_usage(disk).used + 1024 * kilobytes
        subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)

    yield disk, leave
    subprocess.run(["umount", disk], check=True)


def test_a_disk_that_fills_again_and_again_loses_no_finished_work(make, calm, small_disk):
    disk, leave = small_disk
    project, stops, kept = make(disk / "project"), 0, {}
    options = [*project.options(), "--cores", "1"]
    for room in [120, 160, 200, 240, 300, 400, 600, 100_000]:
        leave(room)
        done = subprocess.run(
            [HIMATGEN, *options], cwd=project.folder, capture_output=True, text=True
        )
        assert {path: path.stat().st_mtime_ns for path in kept} == kept
        if not done.returncode:
            break
        stops += 1
        print(done.stderr[-1500:])
        assert "No space left on device" in done.stderr
        assert processes_in(project) == []
        kept = {p: p.stat().st_mtime_ns for p in (project.folder / "cache").rglob("*.json")}
    assert stops >= 3
    assert_same(project, calm)
    assert jobs(project.run("--dry-run")) == {}
