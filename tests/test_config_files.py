"""Config files as people save them."""

import subprocess
import sys
from pathlib import Path

import pytest

from himatgen import snakefile
from himatgen.config import load_config
from himatgen.config.files import read_config
from himatgen.errors import HimatgenError
from project import himatgen

TEXT = "run: Versuch_\u00e4  # 5 \u00c5\ntasks:\n  - al\u2013li\u2013v\nthresholds: [0.05]\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_from_windows_gives_the_same_settings(encoding, newline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    Path("my.yaml").write_text(mark + TEXT, encoding, newline=newline)
    clean = {"run": "Versuch_\u00e4", "tasks": ["Al-Li-V"], "thresholds": [0.05]}
    assert read_config([Path("my.yaml")]) == load_config(clean)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"seed: 1\r\ntasks: [Li\x96P\x96S]", r"my\.yaml .*\(line 2\)\. Save it as UTF-8"),
        (b"agents:\n\tbackend: rules", r"my\.yaml is not valid YAML \(line 2\)"),
        (b"- a list", "keys at top level"),
        (b"references: {extra: a}\nreferences: {}", r"\(line 2\): `references` is given twice"),
        (b"audit:\n  budget: 1\n  budget: 2", r"\(line 3\): `budget` is given twice"),
        pytest.param(b"a: " + b"[" * 5000 + b"]" * 5000, "my.yaml is nested too deeply", id="deep"),
        (b"a: &a [*a]", "nested too deeply"),
        (b"seed: 2027-13-45", "Put that value in quotes"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(data, words, tmp_path):
    (tmp_path / "my.yaml").write_bytes(data)
    with pytest.raises(HimatgenError, match=words):
        read_config([tmp_path / "my.yaml"])


def test_a_run_reads_both_of_its_files_from_notepad(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "config.yaml").write_text(TEXT, "utf-16", newline="\r\n")
    (tmp_path / "more.yaml").write_text("replicates: 2\n", "utf-16", newline="\r\n")
    done = himatgen("run", "--dry-run", "--configfile", "more.yaml", cwd=tmp_path)
    assert "results/Versuch_\u00e4/trajectories/Al-Li-V/himatgen/2/" in done.stdout


@pytest.mark.parametrize("name", ["1.10", "010", "yes", "1e3", "1_000", "2027-01-01"])
def test_a_name_stays_as_it_was_typed(name, tmp_path):
    path = tmp_path / "my.yaml"
    path.write_text(f"run: {name}\nseed: 010\nmethods: [{{name: {name}, method: single}}]")
    config = read_config([path])
    assert (config.run, config.methods[0].name, config.seed) == (name, name, 10)


def test_snakemake_itself_keeps_names_from_a_file_and_from_its_options(tmp_path):
    (tmp_path / "my.yaml").write_text("methods: [{name: 1.10, method: substitution}]")
    options = ["-n", "--configfile", "my.yaml", "--config", "run=010"]
    command = [sys.executable, "-m", "snakemake", "-s", snakefile(), *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "results/010/trajectories/Al-Li-V/1.10/1/" in done.stdout


def test_a_key_that_is_pasted_into_a_config_is_refused_and_copied_nowhere(tmp_path):
    (tmp_path / "my.yaml").write_text("agents: {api_key: sk-pasted}")
    done = himatgen("run", "-n", "--configfile", "my.yaml", cwd=tmp_path, check=False)
    assert (done.returncode, "sk-pasted" in done.stdout) == (1, False)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"sk-pasted" in path.read_bytes()] == ["my.yaml"]
