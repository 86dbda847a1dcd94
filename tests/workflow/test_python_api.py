"""HiMatGen from a notebook, and from another Snakefile."""

import subprocess
import sys

import pandas as pd
import pytest
import yaml
from filelock import FileLock

import himatgen
from himatgen.runtime.activity import Reporter
from himatgen.runtime.records import Records
from himatgen.runtime.status import status_text
from toy import cubic

BCC = [[0, 0, 0], [0.5, 0.5, 0.5]]
MODULE = """
import himatgen

module search:
    snakefile: himatgen.snakefile()
    config: config["search"]

use rule * from search as search_*

rule mine:
    default_target: True
    input: config["wanted"]
    output: "mine.txt"
    shell: "wc -l < {input} > {output}"
"""


@pytest.fixture(scope="module")
def screened(tmp_path_factory, mace_settings):
    folder = tmp_path_factory.mktemp("notebook")
    structures = {
        "z/first": cubic(4.1, ["Li", "Al", "Al", "V"]),
        "overlapping": cubic(4, ["Al", "Li"], [[0, 0, 0], [0.02, 0, 0]]),
        "again": cubic(4.0, ["Al", "Al", "V", "Li"]),
    }
    options = {"config": mace_settings, "audit": False, "cores": 1}
    return himatgen.screen_structures(structures, folder / "my screen", **options)


def test_structures_come_back_in_their_order_with_their_verdicts(screened):
    table = screened.candidates
    assert list(table.name) == ["z/first", "overlapping", "again"]
    assert list(table.status) == ["ok", "invalid", "ok"]
    assert table.duplicate_of.notna().sum() == 1
    assert screened.structure(table.candidate_id[0]).reduced_formula == "LiAl2V"
    with pytest.raises(himatgen.HimatgenError, match="no relaxed candidate"):
        screened.structure(table.candidate_id[1])


def test_a_run_loads_as_data_frames(screened):
    run = himatgen.load_run(screened.folder)
    pd.testing.assert_frame_equal(run.summary, screened.summary)
    assert (list(run.summary.proposed), len(run.candidates)) == ([2, 2], 3)
    assert run.provenance["settings"]["thresholds"] == [0.1, 0.2]


def test_status_tells_a_finished_run_from_one_that_is_being_redone(screened):
    heading, _, _, row = status_text(screened.folder).splitlines()[:4]
    assert heading.endswith(": finished")
    assert row.split()[:6] == ["any/imported/1", "5/5", "finished", "-", "3", "2"]
    log = "logs/any/imported/1/dedup.log"
    Records(screened.folder).void(screened.folder / log)
    with FileLock(screened.folder / ".lock"):
        reporter = Reporter(screened.folder, "dedup", log)
        heading, _, _, row = status_text(screened.folder).splitlines()[:4]
        assert (heading.endswith("running dedup"), row.split()[1:3]) == (True, ["2/5", "dedup"])
    reporter.close()
    heading, _, _, row = status_text(screened.folder).splitlines()[:4]
    assert ("stopped" in heading, row.split()[1:3]) == (True, ["2/5", "dedup"])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda out: himatgen.screen_structures([], out), "at least one"),
        (lambda out: himatgen.screen_structures(["a.cif"], out), "Entry 0 is a str"),
        (lambda out: himatgen.screen_structures(cubic(4, ["Al"] * 4), out), "holds other files"),
        (himatgen.load_run, "has no candidates.parquet"),
        (status_text, "holds no run"),
    ],
)
def test_bad_input_is_named(call, words, tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(himatgen.HimatgenError, match=words):
        call(tmp_path)


def test_predictions_keep_the_order_of_the_structures():
    table = himatgen.predict_properties([cubic(5.35, ["K"] * 2, BCC), cubic(3.17, ["W"] * 2, BCC)])
    assert (list(table.name), list(table.formula)) == (["0", "1"], ["K", "W"])
    assert table.bulk_modulus_gpa[0] < 20 < 200 < table.bulk_modulus_gpa[1]


def test_importing_the_package_is_light():
    code = "import sys, himatgen; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "snakemake"} & set(loaded)


@pytest.mark.parametrize(
    "wanted",
    ["references/bundled/Al-Li-V.parquet", pytest.param("summary.csv", marks=pytest.mark.long)],
)
def test_another_snakefile_uses_the_workflow_as_a_module(wanted, mace_settings, tmp_path):
    search = {"run": "inner", "researchers": 10, "relaxation_budget": 10, "audit": {"budget": 0}}
    settings = {"search": search | mace_settings, "wanted": f"results/inner/{wanted}"}
    (tmp_path / "Snakefile").write_text('configfile: "config/config.yaml"\n' + MODULE)
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "config.yaml").write_text(yaml.safe_dump(settings))
    subprocess.run([sys.executable, "-m", "snakemake", "--cores=1"], cwd=tmp_path, check=True)
    assert int((tmp_path / "mine.txt").read_text()) >= 3
