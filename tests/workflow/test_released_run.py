"""A whole project as release 0.3.0 stored it, with a scripted model's journal and its cache."""

import json
import tarfile
from pathlib import Path

import pytest
import yaml

from himatgen import load_run
from himatgen.report.results import Results
from himatgen.runtime.status import status_text
from project import Project, jobs

AGENTS = {"briefing", "ideation", "pod_round", "pi_round", "representative_phase", "feedback"}


@pytest.fixture
def project(tmp_path):
    with tarfile.open(Path(__file__).with_name("run_of_0_3_0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "project"
    # No server listens at the config's address, so a call would fail the run.
    return Project(folder, **yaml.safe_load((folder / "test.yaml").read_text()))


def agents_files(project):
    paths = (project.results / "trajectories" / "Al-Li" / "himatgen" / "1").glob("*/**/*.json*")
    return {p: p.read_bytes() for p in paths if not {"validate", "relax"} & set(p.parts)}


def test_it_opens_asks_no_agent_and_has_its_verdicts_corrected(project):
    before, bought = load_run(project.results).candidates.set_index("method"), agents_files(project)
    assert len(Results.read(project.results).lineages) == 1
    assert status_text(project.results).splitlines()[0].endswith(": finished")
    assert before.status["mine"] == "ok"  # one sheet of aluminium in a vacuum
    (project.folder / "known").rename(project.folder / "moved")
    moved = {"references": {"source": "file", "path": "moved"}}

    assert not AGENTS & set(jobs(project.run(**moved)))
    after = project.candidates().set_index("method")
    assert (after.status["mine"], agents_files(project)) == ("unreliable", bought)
    assert after.e_above_hull["himatgen"] == pytest.approx(
        before.e_above_hull["himatgen"], abs=1e-3
    )
    [kept] = (project.results / "earlier").iterdir()
    assert load_run(kept).candidates.set_index("method").equals(before)
    assert "Nothing to be done" in project.run(**moved).stdout


def test_an_unfinished_one_goes_on_from_its_journal(project):
    (project.results / "provenance.json").unlink()
    (project.results / "trajectories/Al-Li/himatgen/1/representative_phase_3/usage.json").unlink()
    ran = jobs(project.run("-n"))
    assert {rule: ran[rule] for rule in AGENTS if ran[rule]} == {"representative_phase": 1}


def test_rule_based_agents_under_other_settings_are_not_taken_over(project):
    stored = json.loads((path := project.results / "provenance.json").read_text())
    stored["settings"]["agents"] = {}
    path.write_text(json.dumps(stored))
    (project.results / "trajectories/Al-Li/himatgen/1/journal/settings.json").unlink()
    assert not AGENTS & set(jobs(project.run("-n", agents={"backend": "rules"})))
    assert "ideation" in jobs(project.run("-n", agents={"backend": "rules"}, seed=1))
