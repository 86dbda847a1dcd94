"""An open task with a predictor of its own, through the whole workflow, by two methods."""

import json

import pytest
from ase.build import bulk
from pymatgen.io.ase import AseAtomsAdaptor

from himatgen.crystals.io.write import cif_text
from project import Project, jobs
from toy import cubic

METALS = ["Al", "Cu", "Ag", "Au", "Ni", "Pd", "Pt", "Pb"]
TASK = f"""
goal: Find light alloys that are rich in aluminium.
elements: {METALS}
forbidden_elements: [Pb]
conditions:
  - {{property: aluminium, level: counted, min: 0.6}}
  - {{property: density, level: geometry, max: 20}}
"""
PREDICTOR = "def predict(s):\n    return s.composition.get_atomic_fraction('Al')\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(
        tmp_path_factory.mktemp("task") / "project",
        tasks=["alloys"],
        methods=["single", "substitution"],
        references={"source": "file", "path": "known"},
        predictors=[{"property": "aluminium", "level": "counted", "path": "own.py"}],
        relaxation_budget=6,
        thresholds=[1.0],
        audit={"budget": 0},
    )
    known = {e: AseAtomsAdaptor.get_structure(bulk(e)) for e in METALS}
    known |= {f"Al3{e}": cubic(3.9, [e, "Al", "Al", "Al"]) for e in ("Cu", "Pt")}
    known |= {f"Al{e}3": cubic(3.9, ["Al", e, e, e]) for e in METALS[1:]}
    for folder in ("known", "config/tasks"):
        (project.folder / folder).mkdir(exist_ok=True)
    for name, structure in known.items():
        (project.folder / "known" / f"{name}.cif").write_text(cif_text(structure, name))
    (project.folder / "config/tasks/alloys.yaml").write_text(TASK)
    (project.folder / "own.py").write_text(PREDICTOR)
    project.first = project.run("--cores", "2")
    return project


def test_each_method_has_hits_that_meet_every_condition(project):
    table, summary = project.candidates(), project.summary().set_index("method")
    assert not table.formula.str.contains("Pb").any()
    assert set(table.aluminium_counted_level.dropna()) == {"counted"}
    for method, own in table.groupby("method"):
        met = (own.aluminium_counted >= 0.6) & (own.density_g_cm3 <= 20)
        hits = own[met & (own.e_above_hull <= 1) & own.duplicate_of.isna()]
        assert summary.target_sun[method] == (hits.novelty != "known").sum() > 0
    assert list(summary.target_sun_across_intervals) == [0, 0]  # It gives no interval.
    assert "predicted to meet aluminium (counted) >= 0.6 and" in project.first.stdout


def test_only_the_systems_that_were_entered_have_a_hull(project):
    provenance = json.loads((project.results / "provenance.json").read_text())
    assert provenance["agents"]["alloys"]["references_relaxed"] == 0
    systems = provenance["screening"]["alloys"]["collection"]["systems"]
    assert systems
    assert all(system.count("-") < 6 for system in systems)


def test_the_tools_and_the_screening_give_one_hull_distance(project):
    path = project.results / "trajectories/alloys/single/1/representative_phase_3/ledger.json"
    calls = json.loads(path.read_text())["calls"]
    told = {
        c["structure_id"]: c["result"].get("e_above_hull") for c in calls if c["tool"] == "relax"
    }
    rows = project.candidates().query("method == 'single' and status == 'ok'")
    assert len(rows)
    assert list(rows.e_above_hull) == pytest.approx([told[n] for n in rows.structure_id], abs=0.005)


def test_what_an_edit_reruns(project):
    task = project.folder / "config/tasks/alloys.yaml"
    task.write_text("# A comment.\n" + TASK)
    (project.folder / "own.py").write_text("# A comment.\n" + PREDICTOR)
    ran = jobs(project.run("-n"))
    assert (ran["predict"], ran["representative_phase"], ran["relax"]) == (2, 0, 0)
    task.write_text(TASK.replace("0.6", "0.7"))
    assert jobs(project.run("-n"))["representative_phase"] == 4
    task.write_text(TASK.replace("max: 20", "min: 30, max: 20"))
    refused = project.run(check=False)
    assert (refused.returncode, jobs(refused)) == (1, {})
    assert "the bounds cross" in refused.stdout
