"""Runs the real workflow in a scratch project, as a user would."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import yaml

HIMATGEN = str(Path(sys.executable).with_name("himatgen"))
BUNDLED = {"tasks": ["Al-Li-V"], "references": {"source": "bundled"}}


def himatgen(*arguments, cwd, check=True):
    command = [HIMATGEN, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=1500
    )
    if check:
        assert done.returncode == 0, done.stdout[-6000:]
    return done


def jobs(done):
    """How many jobs of each rule ran, or would run."""
    return Counter(re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):", done.stdout, re.MULTILINE))


class Project:
    def __init__(self, folder, **settings):
        self.folder, self.settings = folder, settings
        self.results = folder / "results" / "demo"
        self.trajectory = self.results / "trajectories" / "Al-Li-V" / "himatgen" / "1"
        himatgen("init", folder, cwd=folder.parent)

    def options(self, **changes):
        (self.folder / "test.yaml").write_text(yaml.safe_dump(BUNDLED | self.settings | changes))
        return ["run", "--configfile", "test.yaml"]

    def run(self, *options, check=True, **changes):
        return himatgen(
            *self.options(**changes), "--verbose", *options, cwd=self.folder, check=check
        )

    def candidates(self):
        return pd.read_parquet(self.results / "candidates.parquet")

    def summary(self):
        return pd.read_csv(self.results / "summary.csv")
