"""Real installs into empty environments: `make test-install`. They need a package index."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pytest
import yaml

from project import jobs

pytestmark = pytest.mark.install

ROOT = Path(__file__).resolve().parents[2]


def call(*command, cwd):
    done = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, done.stdout[-6000:]
    return done


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_empty_environment_finishes_the_demo_and_a_reinstall_reruns_nothing(
    source, wheel, tmp_path
):
    folder = tmp_path / "my project"
    folder.mkdir()
    call(sys.executable, "-m", "venv", "my env", cwd=folder)
    pip, himatgen = (folder / "my env" / "bin" / name for name in ("pip", "himatgen"))
    # An older pip takes a git address only with a host.
    address = wheel.as_uri() if source == "wheel" else f"git+file://localhost{quote(str(ROOT))}"
    install = [pip, "install", "--no-compile", f"himatgen[sevennet] @ {address}"]
    call(*install, "--constraint", ROOT / "envs" / "sevennet.txt", cwd=folder)
    call(himatgen, "init", ".", cwd=folder)
    call(himatgen, "doctor", cwd=folder)
    done = call(himatgen, "run", cwd=folder)
    assert str(ROOT) not in done.stdout
    summary = pd.read_csv(folder / "results" / "demo" / "summary.csv")
    assert (summary.researchers == 100).all() and (summary.sun > 0).all()
    call(*install, "--force-reinstall", "--no-deps", cwd=folder)
    assert jobs(call(himatgen, "run", "--verbose", cwd=folder)) == {}
    assert "results/demo: finished" in call(himatgen, "status", cwd=folder).stdout
    shutil.rmtree(folder / "my env")


@pytest.mark.parametrize("source", ["checkout", "wheel"])
def test_under_conda_mace_relaxes_and_sevennet_audits(
    source, wheel, mace_settings, tmp_path, tmp_path_factory, monkeypatch
):
    if not shutil.which("conda"):
        pytest.skip("needs conda")
    if source == "wheel":
        shutil.unpack_archive(wheel, tmp_path / "site", "zip")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    folder = tmp_path / "project"
    himatgen = [sys.executable, "-c", "from himatgen.cli import main; main()"]
    call(*himatgen, "init", folder, cwd=tmp_path)
    settings = {
        "researchers": 10,
        "relaxation_budget": 10,
        "potential": mace_settings["potential"],
        "tasks": ["Al-Li-V"],
        "audit": {"budget": 1, "max_e_above_hull": 1, "second_potential": "sevennet-l3i5"},
    }
    (folder / "config" / "config.yaml").write_text(yaml.safe_dump(settings))
    envs = os.environ.get("SNAKEMAKE_CONDA_PREFIX", tmp_path_factory.getbasetemp() / "conda")
    conda = ["--software-deployment-method", "conda", "--conda-prefix", envs]
    done = call(*himatgen, "run", *conda, cwd=folder)
    assert (str(tmp_path / "site") in done.stdout) == (source == "wheel")

    results = folder / "results" / "demo"
    provenance = json.loads((results / "provenance.json").read_text())
    first, second = provenance["screening"]["Al-Li-V"]["potential"], provenance["second_potential"]
    for potential in (first, second):
        listed = (results / "environment" / f"{potential['family']}.txt").read_text()
        assert re.search(rf"^e3nn=={potential['versions']['e3nn']}$", listed, re.MULTILINE)
    assert (first["family"], Path(second["checkpoint"]).is_relative_to(envs)) == ("mace", True)
    assert pd.read_parquet(results / "candidates.parquet").second_e_above_hull.notna().sum() == 1
    assert jobs(call(*himatgen, "run", "--dry-run", cwd=folder)) == {}
