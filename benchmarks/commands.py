"""Time and memory of whole commands, beside release 0.3.0 and a bare ASE script.

python benchmarks/commands.py TABLE [--rows screen demo search] [--baseline FOLDER]

Both releases run in this interpreter's environment, each with a cache of its own.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from process_tree import Usage, measure
from pymatgen.core import Lattice, Structure

ROOT = Path(__file__).resolve().parents[1]
HIMATGEN = Path(sys.executable).with_name("himatgen")
REPEATS = 3
SYSTEMS = [f"{a}-{b}-{c}" for a in ("Ag", "Au") for b in ("In", "Pb") for c in ("Pd", "Pt")]
FROM_PYTHON = (
    "import sys, himatgen; from pymatgen.core import Structure; himatgen.screen_structures("
    "Structure.from_file(sys.argv[1]), sys.argv[2], references=sys.argv[3], audit=False)"
)


class Version:
    def __init__(self, name: str, source: Path, folder: Path) -> None:
        self.name, self.source, self.folder = name, source, folder
        self.cache = folder / "cache"
        folder.mkdir()
        self.run(HIMATGEN, "init", ".")

    def run(self, *command: object) -> Usage:
        variables = {"PYTHONPATH": str(self.source / "workflow"), "XDG_CACHE_HOME": str(self.cache)}
        return measure(command, self.folder, variables)

    def workflow(self, *options: str) -> Usage:
        return self.run(HIMATGEN, "run", "--cores", "2", *options)


def show(row: str, who: str, *repeats: Usage) -> None:
    usage = Usage(*map(median, zip(*repeats, strict=True)))
    cells = f"{usage.wall_s:8.1f} s {usage.cpu_s:8.1f} CPU s {usage.peak_gb:6.2f} GB"
    print(f"{row:<28}{who:<10}{cells}", flush=True)


def heusler(folder: Path, number: int) -> Path:
    """Each is another structure to the cache, so each is really relaxed."""
    corners = [[0.25] * 3, [0.75] * 3, [0, 0, 0], [0.5, 0.5, 0.52]]
    lattice = Lattice.rhombohedral(4.7 + 0.01 * number, 60)
    Structure(lattice, ["Pd", "Pd", "In", "Ag"], corners).to(path := folder / f"{number}.cif")
    return path


def screen(versions: list[Version], table: Path) -> None:
    files = iter([heusler(versions[0].folder, number) for number in range(20)])
    for version in versions:
        repeats = range(REPEATS if version is versions[0] else 1)

        def by_command(file: Path, version: Version = version) -> Usage:
            options = ["--out", file.stem, "--references", table, "--no-audit"]
            return version.run(HIMATGEN, "screen", file, *options)

        by_command(next(files))  # fills the cache with the references and the index
        show("screen, one file", version.name, *(by_command(next(files)) for _ in repeats))
        calls = ((sys.executable, "-c", FROM_PYTHON, f, f.stem, table) for f in files)
        show("screen_structures, one", version.name, *(version.run(*next(calls)) for _ in repeats))
    bare = [sys.executable, Path(__file__).with_name("bare_ase.py")]
    runs = [versions[0].run(*bare, next(files)) for _ in range(REPEATS)]
    show("only relaxing that file", "ASE", *runs)


def demo(versions: list[Version]) -> None:
    """Each release's own demo, and then this one on the system of the earlier demo."""
    for version in versions:
        show(
            "the demo, cold cache",
            version.name,
            version.workflow("--config", "compute={cache: cold}"),
        )
        options = ["--config", "compute={cache: cold}", "thresholds=[0.03]"]
        show("the demo, new threshold", version.name, version.workflow(*options))
    options = ["--config", "compute={cache: colder}", "run=same", "tasks=[Al-Li-V]"]
    show("the demo in Al-Li-V", versions[0].name, versions[0].workflow(*options))


def search(versions: list[Version], table: Path, budget: int) -> None:
    settings = {
        "run": "eight",
        "tasks": SYSTEMS,
        "methods": ["himatgen", "substitution"],
        "references": {"source": "file", "path": str(table)},
        "relaxation_budget": budget,
        "audit": {"budget": 0},
    }
    for version in versions:
        (version.folder / "eight.yaml").write_text(json.dumps(settings))
        usage = version.workflow("--configfile", "eight.yaml")
        show(f"eight systems, budget {budget}", version.name, usage)
        outside = usage.cpu_s - usage.working_cpu_s
        share = outside / usage.cpu_s
        print(f"  outside the potential and the search: {outside:.0f} CPU s, {share:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=lambda text: Path(text).absolute())
    parser.add_argument("--rows", nargs="+", default=["screen", "demo", "search"])
    parser.add_argument("--budget", type=int, default=20, help="of the search")
    parser.add_argument("--cache", type=Path, help="start from a copy of this XDG_CACHE_HOME")
    parser.add_argument("--baseline", type=Path, help="a checkout of release 0.3.0")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        versions = [Version("now", ROOT, Path(scratch, "now"))]
        if options.baseline:
            versions.append(Version("0.3.0", options.baseline.absolute(), Path(scratch, "release")))
        for version in versions if options.cache else ():
            shutil.copytree(options.cache, version.cache)
        if "screen" in options.rows:
            screen(versions, options.table)
        if "demo" in options.rows:
            demo(versions)
        if "search" in options.rows:
            search(versions, options.table, options.budget)


if __name__ == "__main__":
    main()
