"""Runs one stage for screening_scale.py, with this release or with 0.3.0, whichever is imported.

It prints the stage's seconds, without imports, and its main process's peak memory in GB.
"""

import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from himatgen.references.collection import Collection
from himatgen.screening.dedup import run_dedup
from himatgen.screening.hull_screen import run_hull_screen

CORES = 2


def main(stage: str, inputs: Path, out: Path, cache: Path) -> None:
    earlier = find_spec("himatgen.screening.structure_types") is not None
    types, verdicts = (
        import_module(f"himatgen.screening.{name}")
        for name in (
            ("structure_types", "novelty")
            if earlier
            else ("novelty.structure_types", "novelty.verdict")
        )
    )
    start, energies = time.monotonic(), inputs / "energies"
    if stage == "hull":
        run_hull_screen([inputs / "relaxed"], energies, out / "hull")
    elif stage == "dedup":
        run_dedup(out / "hull", out / "dedup")
    else:
        known = inputs / "collection" if earlier else Collection.read(inputs / "collection")
        if stage == "index":
            types.run_structure_types(known, cache, CORES, out / "types")
        else:
            where, cores = (out / "types", []) if earlier else (cache, [CORES])
            verdicts.run_novelty(out / "dedup", known, [energies], where, out / "novelty", *cores)
    # Unlike getrusage's figure, this one is not inherited from the parent.
    peak_kb = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(time.monotonic() - start, int(peak_kb) * 1024 / 1e9)


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
