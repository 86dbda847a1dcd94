"""Time and memory of the hull, dedup and novelty stages against a whole table of references.

python benchmarks/screening_scale.py TABLE [--generated TABLE | --system A-B-C] [--counts N...]

No potential runs. Energies are synthetic, and rattled copies stand in for relaxed references.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from pymatgen.core import Structure
from recognition import Table, disguised, substituted

from himatgen.config import RelaxationConfig
from himatgen.config.references import ReferencesConfig
from himatgen.crystals.cell import Cell
from himatgen.potentials.spec import Potential
from himatgen.references.collection import Collection
from himatgen.references.load import load_collection
from himatgen.screening.candidate import Candidate, read_candidates, write_candidates
from himatgen.screening.dedup import run_dedup
from himatgen.screening.hull import atoms_in
from himatgen.screening.hull_screen import run_hull_screen
from himatgen.screening.novelty.structure_types import run_structure_types
from himatgen.screening.novelty.verdict import run_novelty
from himatgen.screening.relaxed_references import ReferenceEnergy, RelaxedReferences

MAX_CANDIDATE_SITES = 40
# The share of each origin; the rest, and what `generated` cannot supply, are substitutions.
GENERATED, KNOWN, DUPLICATE = 0.19, 0.15, 0.15
POTENTIAL = Potential(
    name="synthetic", family="sevennet", checkpoint="", sha256="", corrections="mp2020", versions={}
)


def nudged(structure: Structure, rng: np.random.Generator, cells: int = 1) -> Structure:
    """As far off its ideal as a converged relaxation leaves a crystal."""
    return disguised(structure, rng, strain=0.01, noise_angstrom=0.01, cells=cells)


def candidates(table: Path, generated: Path | None, count: int) -> list[Structure]:
    rng = np.random.default_rng(0)
    known = (structure for _, structure in Table(table).shuffled(rng, MAX_CANDIDATE_SITES))
    fresh = (s for _, s in Table(generated).shuffled(rng, 200)) if generated else iter(())
    made: list[Structure] = []
    for draw in rng.random(count):
        if draw < DUPLICATE and made:
            original = made[rng.integers(len(made))]
            made.append(
                nudged(original, rng, cells=2 if 2 * len(original) <= MAX_CANDIDATE_SITES else 1)
            )
        elif draw < DUPLICATE + KNOWN:
            made.append(nudged(next(known), rng))
        elif draw < DUPLICATE + KNOWN + GENERATED and (structure := next(fresh, None)):
            made.append(structure)
        else:
            made.append(disguised(substituted(next(known), rng), rng, 0.05, 0.05, cells=1))
    return made


def in_one_system(table: Path, elements: list[str], count: int) -> list[Structure]:
    """As a generative model's output for one system: many candidates share each formula."""
    rng, made = np.random.default_rng(0), list[Structure]()
    for _, parent in Table(table).shuffled(rng, MAX_CANDIDATE_SITES // 2):
        if parent.n_elems == len(elements):
            swaps = dict(zip(parent.symbol_set, rng.permutation(elements).tolist(), strict=True))
            made.append(nudged(parent.replace_species(swaps), rng))
        if len(made) == count:
            break
    return made


def synthetic_references(collection: Collection, formulas: set[str]) -> RelaxedReferences:
    rng, energies = np.random.default_rng(1), {}
    for name, listing in collection.listings.items():
        structure = collection.get(name).to_structure()
        relaxed = nudged(structure, rng) if listing.formula in formulas else structure
        energies[name] = ReferenceEnergy(
            formula=listing.formula,
            atoms=atoms_in(structure),
            status="converged",
            relaxed=Cell.from_structure(relaxed),
            hull_energy_ev_per_atom=-5 - rng.random() * (1 - 1 / len(listing.elements)),
        )
    return RelaxedReferences(
        collection=collection.info,
        potential=POTENTIAL,
        settings=RelaxationConfig(),
        energies=energies,
        uncovered={},
    )


def prepare(args: argparse.Namespace, count: int, folder: Path) -> str:
    table, cache, rng = args.table, args.cache, np.random.default_rng(2)
    if args.system:
        structures = in_one_system(table, args.system.split("-"), count)
    else:
        structures = candidates(table, args.generated, count)
    rows = [
        Candidate(
            candidate_id=f"c{number:05}",
            structure_id=f"s{number:05}",
            source="benchmark",
            status="ok",
            formula=structure.reduced_formula,
            submitted=Cell.from_structure(structure),
            relaxed=Cell.from_structure(structure),
            energy_ev_per_atom=-5 - rng.random(),
        )
        for number, structure in enumerate(structures)
    ]
    write_candidates(folder / "relaxed", rows)
    systems = {tuple(sorted(structure.chemical_system_set)) for structure in structures}
    collection = load_collection(ReferencesConfig(source="file", path=str(table)), systems, cache)
    collection.write(folder / "collection")
    synthetic_references(collection, {str(row.formula) for row in rows}).write(folder / "energies")
    run_structure_types(folder / "collection", cache, 1, folder / "types")
    return (
        f"{count} candidates of {np.mean([len(s) for s in structures]):.0f} sites on average, in "
        f"{len(systems)} systems that hold {collection.info.references} references"
    )


def measured(stage: Callable[..., None], *arguments: Any) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and the process's peak memory in GB."""
    start, cpu = time.monotonic(), time.process_time()
    stage(*arguments)
    # Unlike getrusage's figure, this one is not inherited from the parent.
    peak_kb = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return time.monotonic() - start, time.process_time() - cpu, int(peak_kb) * 1024 / 1e9


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a fresh process, as each stage is in the workflow."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run(args: argparse.Namespace, count: int, folder: Path) -> None:
    print(alone(prepare, args, count, folder), flush=True)
    energies, hull, dedup, novelty = (folder / x for x in ("energies", "hull", "dedup", "novelty"))
    stages: dict[str, tuple[Any, ...]] = {
        "hull": (run_hull_screen, [folder / "relaxed"], energies, hull),
        "dedup": (run_dedup, hull, dedup),
        "novelty": (
            run_novelty,
            dedup,
            folder / "collection",
            [energies],
            folder / "types",
            novelty,
        ),
    }
    total = 0.0
    for name, call in stages.items():
        wall, cpu, peak = alone(measured, *call)
        total += wall
        print(f"  {name:8}{wall:7.1f} s ({cpu:.1f} s of CPU), peak {peak:.2f} GB", flush=True)
    rows = read_candidates(novelty)
    print(f"  in all  {total:7.1f} s, {1000 * total / count:.0f} ms for each candidate")
    print(f"  {sum(bool(row.duplicate_of) for row in rows)} duplicates;", end=" ")
    print(dict(Counter(row.novelty or row.status for row in rows).most_common()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--generated", type=Path, help="generated crystals, in the same columns")
    parser.add_argument("--system", help="put all candidates in one system, such as Li-Ti-O")
    parser.add_argument("--counts", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--cache", type=Path, default=Path("~/.cache/himatgen").expanduser())
    args = parser.parse_args()
    print("Energies and relaxed references are synthetic: only time and memory mean anything.")
    for count in args.counts:
        with tempfile.TemporaryDirectory() as folder:
            run(args, count, Path(folder))


if __name__ == "__main__":
    main()
