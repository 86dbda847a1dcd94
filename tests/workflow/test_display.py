from himatgen.runtime.activity import Activity, Reporter, read_activities
from himatgen.runtime.display import progress_lines
from project import himatgen


def test_the_display_gives_the_stage_the_relaxations_the_best_find_and_the_time_left(tmp_path):
    phase = Reporter(tmp_path, "representative_phase", "logs/Li-P-S/single/1/phase_1.log")
    for formula, distance in [("LiPS3", 0.02), ("Li3PS4", -0.05), ("LiP5S", 0.3)]:
        phase.relaxed()
        phase.found(formula, distance)
    phase.close()
    audit = Activity(rule="audit", log="logs/audit.log", label="Audit", done=1, total=4)
    unfinished = {"logs/audit.log": "audit", "logs/report.log": "report"}
    costs = {"representative_phase": 10, "audit": 8}
    assert progress_lines([*read_activities(tmp_path), audit], unfinished, costs, 60) == [
        "1/3 jobs, 3 relaxations, lowest Li3PS4 at -0.050 eV/atom, 01:00 gone, about 00:35 left",
        "audit: Audit 1/4",
    ]


def test_the_command_has_a_version_and_a_help_of_its_own(tmp_path):
    assert himatgen("--version", cwd=tmp_path).stdout.startswith("himatgen 0.")
    text = himatgen("run", "--help", cwd=tmp_path).stdout
    assert ("--profile slurm" in text, len(text.splitlines()) < 30) == (True, True)
