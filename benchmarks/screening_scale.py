"""CPU time and memory of the stages that follow relaxation, against a whole table of references.

python benchmarks/screening_scale.py TABLE [--generated TABLE | --system A-B-C] [--counts N...]

With `--baseline DIR`, a checkout of release 0.3.0 runs on the same inputs, and the verdicts are
compared. No potential runs. Energies are synthetic, and rattled copies stand in for relaxed
references.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from ase.data import atomic_numbers
from pymatgen.core import Structure
from recognition import Table, disguised, substituted

from himatgen.config import RelaxationConfig
from himatgen.config.references import ReferencesConfig
from himatgen.crystals.cell import Cell
from himatgen.potentials.spec import Potential
from himatgen.references.collection import Collection
from himatgen.references.load import load_collection
from himatgen.screening.candidate import Candidate, read_candidates, write_candidates
from himatgen.screening.relaxed_references import ReferenceEnergy, RelaxedReferences

HERE = Path(__file__).resolve().parent
VERDICT = {"status", "duplicate_of", "novelty", "reference_match", "nearest_known", "space_group"}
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
        given = collection.get(name)
        symbols = [symbol for site in given.species for symbol in site]
        numbers = tuple(atomic_numbers[symbol] for symbol in symbols)
        relaxed = Cell(lattice=given.lattice, numbers=numbers, frac_coords=given.frac_coords)
        if listing.formula in formulas:
            relaxed = Cell.from_structure(nudged(relaxed.to_structure(), rng))
        energies[name] = ReferenceEnergy(
            formula=listing.formula,
            atoms=Counter(sorted(symbols)),
            status="converged",
            relaxed=relaxed,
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
    table, rng = args.table, np.random.default_rng(2)
    if args.system:
        structures = in_one_system(table, args.system.split("-"), count)
    else:
        structures = candidates(table, args.generated, count)
    for structure in structures:  # Matching ignores scale. At this one, nearly all are bound.
        structure.scale_lattice(12 * len(structure))
    rows = [
        Candidate(
            candidate_id=f"c{number:05}",
            structure_id=f"s{number:05}",
            source="benchmark",
            status="ok",
            formula=structure.reduced_formula,
            submitted=Cell.from_structure(structure),
            relaxed=Cell.from_structure(structure),
            energy_ev_per_atom=-5 - rng.random() / 2,
        )
        for number, structure in enumerate(structures)
    ]
    write_candidates(folder / "relaxed", rows)
    systems = {tuple(sorted(structure.chemical_system_set)) for structure in structures}
    collection = load_collection(ReferencesConfig(source="file", path=str(table)), systems, folder)
    collection.write(folder / "collection")
    synthetic_references(collection, {str(row.formula) for row in rows}).write(folder / "energies")
    for path in (folder / "relaxed", folder / "energies"):  # 0.3.0 refuses fields that it lacks.
        path.write_text(re.sub(r',\s*"\w+": null', "", path.read_text()))
    return (
        f"{count} candidates of {np.mean([len(s) for s in structures]):.0f} sites on average, in "
        f"{len(systems)} systems that hold {collection.info.references} references"
    )


def measured(stage: str, checkout: Path, *folders: Path) -> tuple[float, float]:
    """Seconds and peak memory in GB, in a fresh process."""
    command = [sys.executable, str(HERE / "screening_stage.py"), stage, *map(str, folders)]
    environment = os.environ | {
        "PYTHONPATH": str(checkout.absolute() / "workflow"),
        "OMP_NUM_THREADS": "1",
    }
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    seconds, peak = map(float, output.split())
    return seconds, peak


def screened(label: str, checkout: Path, inputs: Path, cache: Path) -> list[Candidate]:
    cold, folders = not cache.exists(), (inputs, inputs / label, cache)
    seconds, peak = measured("index", checkout, *folders)
    if cold:
        print(f"  {label}: first use of the collection {seconds:.1f} s, {peak:.2f} GB", flush=True)
    costs = {name: measured(name, checkout, *folders) for name in ("hull", "dedup", "novelty")}
    times, peaks = zip(*costs.values(), strict=True)
    parts = ", ".join(f"{name} {cost[0]:.2f}" for name, cost in costs.items())
    print(f"  {label}: screening {sum(times):.2f} s ({parts}), {max(peaks):.2f} GB", flush=True)
    return read_candidates(inputs / label / "novelty")


def run(args: argparse.Namespace, count: int, folder: Path) -> None:
    inputs = folder / str(count)
    print(prepare(args, count, inputs), flush=True)
    caches = args.cache or folder / "cache"
    rows = screened("now", HERE.parent, inputs, caches / "now")
    grades = Counter(row.novelty or row.status for row in rows)
    print(
        f"  {sum(bool(row.duplicate_of) for row in rows)} duplicates; {dict(grades.most_common())}"
    )
    if args.baseline:
        before = screened("0.3.0", args.baseline, inputs, caches / "0.3.0")
        pairs = list(zip(before, rows, strict=True))
        changed = {
            x: sum(getattr(a, x) != getattr(b, x) for a, b in pairs) for x in sorted(VERDICT)
        }
        print(f"  rows that differ: {changed}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--generated", type=Path, help="generated crystals, in the same columns")
    parser.add_argument("--system", help="put all candidates in one system, such as Li-Ti-O")
    parser.add_argument("--counts", type=int, nargs="+", default=[1, 1000, 10_000])
    parser.add_argument("--baseline", type=Path, help="a checkout of release 0.3.0")
    parser.add_argument("--cache", type=Path, help="keep the indexes here, and time them only once")
    args = parser.parse_args()
    print("Energies and relaxed references are synthetic: only time and memory mean anything.")
    with tempfile.TemporaryDirectory() as folder:
        for count in args.counts:
            run(args, count, Path(folder))


if __name__ == "__main__":
    main()
