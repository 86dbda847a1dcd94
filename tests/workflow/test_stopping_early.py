"""What stops a run before it has cost anything."""

import pytest
from filelock import FileLock

from project import Project, himatgen, jobs


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


def test_an_unknown_key_is_named(project):
    done = project.run(agents={"modle": "x"}, check=False)
    assert (done.returncode, jobs(done)) == (1, {})
    assert "agents.modle: unknown key" in done.stdout
    assert "Traceback" not in done.stdout


def test_a_system_that_the_collection_lacks_gives_the_remedy(project):
    done = project.run(tasks=["Li-P-S"], check=False)
    assert done.returncode == 1
    assert "source: file" in done.stdout
    assert set(jobs(done)) <= {"references", "potential"}


def test_a_second_workflow_in_one_run_is_refused(project):
    with FileLock(project.results / ".lock"):
        done = project.run(check=False)
    assert (done.returncode, jobs(done)) == (1, {})
    assert "Another workflow is writing" in done.stdout


def test_mace_mpa_0_is_downloaded_by_a_rule_and_relaxation_can_ask_for_a_gpu(project):
    done = project.run("-n", potential="mace-mpa-0", compute={"device": "cuda"})
    assert jobs(done)["download_mace"] == 1
    asking = {block.split(":")[0] for block in done.stdout.split("rule ") if "gpu=1" in block}
    assert asking == {
        "relax_references",
        "representative_phase",
        "relax_namesakes",
        "predict",
        "audit",
    }


def test_init_overwrites_nothing_and_run_needs_a_project(project, tmp_path):
    config = project.folder / "config" / "config.yaml"
    config.write_text("run: mine\n")
    himatgen("init", ".", cwd=project.folder)
    assert config.read_text() == "run: mine\n"
    assert "himatgen init" in himatgen("run", cwd=tmp_path, check=False).stdout
