"""How often known structures are recognised in disguise: see docs/reference/novelty.md.

python benchmarks/recognition.py TABLE [--check known|substituted|left-out] [--count N]
python benchmarks/recognition.py TABLE --write DIR --count 30
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from pymatgen.core import Structure
from pymatgen.core.structure_matcher import FrameworkComparator, StructureMatcher
from scipy.spatial.transform import Rotation

from himatgen.config.references import ReferencesConfig
from himatgen.crystals.geometry import ELECTRONEGATIVITY, geometry_problem
from himatgen.crystals.io.write import cif_text
from himatgen.references.collection import Collection
from himatgen.references.load import load_collection
from himatgen.references.table import COLUMNS
from himatgen.screening.novelty.form import Form
from himatgen.screening.novelty.grade import Grader
from himatgen.screening.novelty.index import TypeIndex, build_index
from himatgen.screening.novelty.sites import Sites
from himatgen.screening.novelty.verdict import KnownStructures

Sample = list[tuple[str, Structure]]
NO_REFERENCES = Collection.of("none", "file", [], [])
# Noble gases and the rarest radioactive elements are not put in.
USUAL = [z for z in range(1, 84) if z not in (2, 10, 18, 36, 43, 54, 61)]
MAX_TYPE_MEMBERS = 150  # pymatgen takes too long to find all members of a commoner type


class Table:
    def __init__(self, path: Path) -> None:
        self.path, self._rows = path, pq.read_table(path, columns=COLUMNS)
        self.ids: list[str] = self._rows["material_id"].to_pylist()

    def structure(self, row: int) -> Structure:
        lattice, species, coords = (self._rows[name][row].as_py() for name in COLUMNS[1:])
        return Structure(np.reshape(lattice, (3, 3)), species, np.reshape(coords, (-1, 3)))

    def shuffled(self, rng: np.random.Generator, max_sites: int) -> Iterator[tuple[str, Structure]]:
        for row in rng.permutation(len(self.ids)).tolist():
            if len(self._rows["species"][row]) <= max_sites:
                yield self.ids[row], self.structure(row)


def disguised(
    structure: Structure,
    rng: np.random.Generator,
    strain: float = 0.02,
    noise_angstrom: float = 0.02,
    cells: int = 2,
) -> Structure:
    """A skewed supercell, strained, rattled, rotated and shifted, with its sites shuffled.

    `strain` is the largest principal strain, and the noise is normal in each coordinate.
    """
    matrix = np.diag(rng.permutation([cells, 1, 1])) + np.triu(rng.integers(2, size=(3, 3)), 1)
    large = structure * matrix
    tensor = rng.normal(size=(3, 3))
    tensor = (tensor + tensor.T) * strain / np.linalg.norm(tensor + tensor.T, 2)
    change = (np.eye(3) + tensor) @ Rotation.random(rng=rng).as_matrix()
    positions = large.cart_coords @ change + rng.normal(0, noise_angstrom, (len(large), 3))
    order = rng.permutation(len(large))
    return Structure(
        large.lattice.matrix @ change,
        np.array(large.atomic_numbers)[order].tolist(),
        positions[order] + rng.normal(size=3),
        coords_are_cartesian=True,
        to_unit_cell=True,
    )


def substituted(structure: Structure, rng: np.random.Generator) -> Structure:
    """Each element gives way to another of about its electronegativity."""
    taken, swaps = set(structure.atomic_numbers), {}
    for old in sorted(taken):
        others = [z for z in USUAL if z not in taken]
        gaps = np.abs(ELECTRONEGATIVITY[others] - ELECTRONEGATIVITY[old])
        swaps[old] = others[rng.choice(np.argsort(gaps, kind="stable")[:6])]
        taken.add(swaps[old])
    numbers = [swaps[z] for z in structure.atomic_numbers]
    return Structure(structure.lattice, numbers, structure.frac_coords)


def check_known(table: Table, sample: Sample, rng: np.random.Generator, cache: Path) -> None:
    systems = [sorted(structure.chemical_system_set) for _, structure in sample]
    config = ReferencesConfig(source="file", path=str(table.path))
    known, outcomes = KnownStructures(load_collection(config, systems, cache), {}), Counter[str]()
    for name, structure in sample:
        match = known.match(disguised(structure, rng, cells=2 if len(structure) > 20 else 3))
        outcomes["itself" if match == name else "a twin" if match else "missed"] += 1
        if match is None:
            print(f"Missed {name}, {structure.composition.reduced_formula}, {len(structure)} sites")
    print(f"Known: {len(sample) - outcomes['missed']} of {len(sample)}; {dict(outcomes)}")


def check_substituted(index: TypeIndex, sample: Sample, rng: np.random.Generator) -> None:
    grader = Grader(NO_REFERENCES, {}, index)
    for strain, noise in ((0.02, 0.02), (0.05, 0.1), (0.1, 0.15)):
        changed = ((n, disguised(substituted(s, rng), rng, strain, noise)) for n, s in sample)
        new = [name for name, s in changed if grader.grade(s).novelty == "new_framework"]
        print(f"Strain {strain}, noise {noise} angstrom: {len(new)} of {len(sample)} new", *new)


def without_type(
    index: TypeIndex, structure: Structure, alike: Callable[[int], bool]
) -> tuple[str, set[str]]:
    """The grade once the type is gone, and its members.

    pymatgen cannot be run on a whole table. It judges the nearest references and the one that
    supports the grade, until none of these is of the type.
    """
    probe, members = Form(Sites.from_structure(structure)), set[str]()
    while len(members) <= MAX_TYPE_MEMBERS:
        rest = index.without(members)
        rows = np.concatenate(rest.nearest(probe.profile, probe.sites.numbers, 20)).tolist()
        if not (found := list(filter(alike, rows))):
            grade = Grader(NO_REFERENCES, {}, rest).grade(structure)
            if not (found := list(filter(alike, [index.rows[str(grade.nearest_known)]]))):
                return grade.novelty, members
        members |= {index.ids[row] for row in found}
    return "too common", members


def check_left_out(table: Table, index: TypeIndex, sample: Sample) -> None:
    anonymous = StructureMatcher(primitive_cell=False)
    blind = StructureMatcher(primitive_cell=False, comparator=FrameworkComparator())

    @cache
    def reduced(row: int) -> Structure:
        return table.structure(row).get_primitive_structure()

    def alike(ours: Structure, any_decoration: bool, row: int) -> bool:
        theirs = reduced(row)
        if len(ours) != len(theirs):
            return False
        if any_decoration:
            return bool(blind.fit(ours, theirs))
        formulas = {s.composition.anonymized_formula for s in (ours, theirs)}
        return len(formulas) == 1 and bool(anonymous.fit_anonymous(ours, theirs))

    outcomes = Counter[tuple[str, str]]()
    for name, structure in sample:
        for label, any_decoration in (("anonymous type", False), ("species-blind type", True)):
            judge = cache(partial(alike, reduced(index.rows[name]), any_decoration))
            grade, members = without_type(index, structure, judge)
            outcomes[f"Without its {label}", grade] += 1
            if not any_decoration:
                # Those of other elements are real, relaxed substitutions.
                formula = structure.composition.reduced_formula
                own = {n for n in members if reduced(index.rows[n]).reduced_formula == formula}
                if own != members:
                    rest = Grader(NO_REFERENCES, {}, index.without(own))
                    outcomes["With its type, in other elements", rest.grade(structure).novelty] += 1
    for (label, grade), count in sorted(outcomes.items()):
        print(f"{label}: {grade} {count}")


def write_disguised(table: Table, folder: Path, count: int, rng: np.random.Generator) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    small = (x for x in table.shuffled(rng, 8) if x[1].n_elems <= 3 and not geometry_problem(x[1]))
    for name, structure in islice(small, count):
        (folder / f"{name}.cif").write_text(cif_text(disguised(structure, rng), name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--check", choices=["known", "substituted", "left-out"], default="known")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--max-sites", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, default=Path("~/.cache/himatgen").expanduser())
    parser.add_argument("--write", type=Path, metavar="DIR", help="write disguised CIFs instead")
    args = parser.parse_args()

    table, rng, start = Table(args.table), np.random.default_rng(args.seed), time.process_time()
    if args.write:
        write_disguised(table, args.write, args.count, rng)
        return
    sample = list(islice(table.shuffled(rng, args.max_sites), args.count))
    if args.check == "known":
        check_known(table, sample, rng, args.cache)
    else:
        index = TypeIndex(build_index(args.table, args.cache, 1))
        if args.check == "substituted":
            check_substituted(index, sample, rng)
        else:
            check_left_out(table, index, sample)
    print(f"{time.process_time() - start:.0f} s of CPU")


if __name__ == "__main__":
    main()
