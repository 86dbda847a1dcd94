import os
import subprocess
import sys
import zipfile
from pathlib import Path

from project import jobs

ROOT = Path(__file__).resolve().parents[2]


def test_the_wheel_holds_the_whole_workflow(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    source = ROOT / "workflow"
    data = [p.relative_to(source) for p in source.rglob("*") if p.suffix in (".yaml", ".json")]
    assert data
    assert [path for path in data if not (site / path).exists()] == []

    def himatgen(*arguments):
        command = [sys.executable, "-c", "from himatgen.cli import main; main()", *arguments]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        env = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(command, cwd=tmp_path, env=env, check=True, **options)

    himatgen("init", ".")
    done = himatgen("run", "results/demo/references/bundled/Al-Li-V.parquet")
    assert jobs(done) == {"references": 1}
    assert str(site / "himatgen" / "_workflow" / "profiles") in done.stdout
