"""How well defects and solid solutions are told from real compounds: docs/reference/novelty.md.

python benchmarks/derivatives.py TABLE [--half held-out|tuning] [--count N] [--relax] [--skip A-B]

Energies are the table's DFT formation energies. A real compound, observed and stable, is graded
with every entry of its formula hidden. A constructed cell is strained, rattled and put on the hull,
so it tests the geometry alone. With --relax, SevenNet-l3i5 relaxes it and the phases that it
competes with instead, and that gives its height. Half of the constructed cells have their parents
hidden and submitted beside them. Chemical systems are split in two by a hash of their names, and
the thresholds were chosen on the tuning half.
"""

import argparse
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from ase.data import chemical_symbols
from pymatgen.core import Composition, Element, Structure
from recognition import Table, disguised

from himatgen.config import Config
from himatgen.config.references import ReferencesConfig
from himatgen.crystals.balance import charge_balanced
from himatgen.crystals.cell import Cell
from himatgen.crystals.chemistry import unlikeness
from himatgen.crystals.compare.match import same_structure
from himatgen.crystals.symmetry import primitive, space_group
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import resolve_potential
from himatgen.references.collection import Collection
from himatgen.references.load import load_collection
from himatgen.screening.candidate import Candidate
from himatgen.screening.hull import Hull, atoms_in
from himatgen.screening.novelty.finds import finds
from himatgen.screening.novelty.search import KnownForms
from himatgen.screening.relaxed_references import ReferenceEnergy

COLUMNS = ["material_id", "formula", "chemsys", "nsites", "theoretical"]
ENERGIES = ["formation_energy_per_atom", "energy_above_hull"]
MAX_SITES, MAX_PARENT_SITES, MAX_RELAXED_SITES = 80, 20, 32
DERIVED = ("defect", "solid_solution")


class Case(NamedTuple):
    structure: Structure
    sources: Sequence[Any]  # rows of the table: the compound itself, or the parents
    real: bool = False


class Cases:
    def __init__(self, table: Table, stable: pd.DataFrame, seed: int, max_parent: int) -> None:
        self.table, self.rng = table, np.random.default_rng(seed)
        self.rows: list[Any] = list(stable.sample(frac=1, random_state=seed).itertuples())
        self.parents = [row for row in self.rows if row.nsites <= max_parent]

    def real(self, amounts: Sequence[int] = (), groups: Sequence[int] = ()) -> Iterator[Case]:
        for row in self.rows:
            counts = sorted(Composition(row.formula).reduced_composition.values())
            if row.nsites <= MAX_SITES and (not amounts or counts == list(amounts)):
                structure = self.table.structure(row.Index)
                if not groups or space_group(structure)[1] in groups:
                    yield Case(structure, [row], real=True)

    def _supercell(self, structure: Structure) -> Structure:
        cell, wanted = primitive(structure), self.rng.choice([12, 16, 24])
        while len(cell) < wanted:
            cell.make_supercell(1 + np.eye(3, dtype=int)[np.argmin(cell.lattice.abc)])
        return cell

    def defects(self, change: Callable[[Structure, int], object]) -> Iterator[Case]:
        for index in self.rng.permutation(len(self.parents)):
            cell = self._supercell(self.table.structure(self.parents[index].Index))
            before, site = cell.copy(), int(self.rng.integers(len(cell)))
            if cell.composition[cell[site].specie] > 2:
                change(cell, site)
                if cell.composition != before.composition:
                    yield Case(cell, [self.parents[index]])

    def vacancy(self, cell: Structure, site: int) -> None:
        cell.remove_sites([site])

    def vacancy_in_salt(self, cell: Structure, site: int) -> None:
        if charge_balanced(cell):
            self.vacancy(cell, site)

    def antisite(self, cell: Structure, site: int) -> None:
        cell.replace(site, cell[int(self.rng.integers(len(cell)))].specie)

    def dopant(self, cell: Structure, site: int) -> None:
        old = cell[site].specie
        others = [x for x in chemical_symbols[3:84] if not Element(x).is_noble_gas]
        others = [x for x in others if x not in cell.chemical_system_set | {"Yb"}]
        alike = sorted(others, key=lambda new: unlikeness(old.symbol, new, "metal"))[:5]
        cell.replace(site, str(self.rng.choice(alike)))

    def interstitial(self, cell: Structure, site: int) -> None:
        """The smallest of its elements, in the largest hole."""
        points = self.rng.random((300, 3))
        room = cell.lattice.get_all_distances(points, cell.frac_coords).min(axis=1)
        cell.append(min(cell.elements, key=lambda x: x.atomic_radius or 9), points[room.argmax()])

    def solid_solutions(self) -> Iterator[Case]:
        """Between two stable phases of one type that differ in one element, of like size."""
        seen: dict[Any, list[tuple[Any, Element]]] = defaultdict(list)
        for row in self.parents:
            amounts = dict(Composition(row.formula).reduced_composition)
            for old, count in amounts.items():
                key = frozenset(amounts.items() - {(old, count)}), count
                for other, new in seen[key][-1:]:
                    if mixed := self._mixed(row, other, old, new):
                        yield Case(mixed, [row, other])
                seen[key].append((row, old))

    def _mixed(self, row: Any, other: Any, old: Element, new: Element) -> Structure | None:
        first, second = (self.table.structure(x.Index) for x in (row, other))
        if old == new or unlikeness(old.symbol, new.symbol, "metal") > 0.6:
            return None
        if not same_structure(first.copy().replace_species({old: new}), second):
            return None
        cell = self._supercell(first)
        sites = self.rng.permutation(cell.indices_from_symbol(old.symbol))
        for site in sites[: max(1, round(len(sites) * self.rng.uniform(0.25, 0.75)))]:
            cell.replace(int(site), new)
        return cell if len(sites) > 1 else None


class Judge:
    def __init__(self, table: Table, rows: pd.DataFrame, cases: Sequence[Case]) -> None:
        self.table, self.rows, self.rng = table, rows, np.random.default_rng(0)
        systems = [case.structure.chemical_system.split("-") for case in cases]
        setting = ReferencesConfig(source="file", path=str(table.path))
        self.collection: Collection = load_collection(setting, systems, Path())
        self.known = KnownForms(self.collection, {}, None)
        self.energy = dict(zip(rows.material_id, rows[ENERGIES[0]], strict=True))

    def _references(self, case: Case, hidden: Sequence[Any]) -> dict[str, ReferenceEnergy]:
        found = {}
        for name in self.collection.within(case.structure.chemical_system_set):
            listing, energy = self.collection.listings[name], self.energy[name]
            low = (listing.stored_e_above_hull or 0) <= 0.15  # as a run evaluates them
            if low and not np.isnan(energy) and listing.formula not in [x.formula for x in hidden]:
                atoms = {str(x): int(n) for x, n in Composition(listing.formula).items()}
                found[name] = ReferenceEnergy(
                    formula=listing.formula,
                    atoms=atoms,
                    status="single_point",
                    hull_energy_ev_per_atom=energy,
                )
        return found

    def _relaxed(self, case: Case, hull: Hull, relaxer: Relaxer) -> tuple[Structure, float] | None:
        phases = hull.locate(atoms_in(case.structure), 0).competing_phases
        cells = [primitive(self.collection.get(name).to_structure()) for name in phases]
        if max(map(len, [case.structure, *cells])) > MAX_RELAXED_SITES:
            return None
        start = case.structure.copy().perturb(0.03, min_distance=0, seed=0)
        own, *others = results = [relaxer.relax(Cell.from_structure(x)) for x in (start, *cells)]
        if own.cell is None or any(x.status != "converged" for x in results):
            return None
        energies = [x.energy_ev_per_atom or 0.0 for x in (own, *others)]
        return own.cell.to_structure(), float(np.dot(energies, [1, *-np.array([*phases.values()])]))

    def verdict(self, case: Case, hide: bool, relaxer: Relaxer | None) -> Candidate | None:
        """None if the table gives no hull there, or a relaxation is too large or fails."""
        whole = Hull(self._references(case, []))
        if whole.problem(case.structure.chemical_system_set):
            return None
        hidden = case.sources if hide or case.real else []
        references = self._references(case, hidden)
        hull = Hull(references)

        def row(name: str, structure: Structure, energy: float, start: Structure) -> Candidate:
            return Candidate(
                **dict.fromkeys(("candidate_id", "structure_id", "source"), name),
                **dict(hull.locate(atoms_in(structure), energy)),
                status="ok",
                formula=structure.reduced_formula,
                submitted=Cell.from_structure(start),
                relaxed=Cell.from_structure(structure),
                space_group_number=space_group(structure)[1],
                novelty="substitution",
            )

        sources = [(self.table.structure(x.Index), x.formation_energy_per_atom) for x in hidden]
        rows = [row(f"hidden-{k}", x, energy, x) for k, (x, energy) in enumerate(sources)]
        if not case.real:
            start, height = disguised(case.structure, self.rng, 0.04, 0.12, cells=1), 0.0
            structure, on_hull = start, -whole.locate(atoms_in(start), 0).e_above_hull
            if relaxer:
                if not (found := self._relaxed(case, whole, relaxer)):
                    return None
                start, (structure, height) = case.structure, found
            rows.append(row("built", structure, on_hull + height, start))
        return finds(rows, self.collection, self.known, references, {})[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--half", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--count", type=int, default=50, help="of each kind; six times for `real`")
    parser.add_argument("--relax", action="store_true", help="constructed cells only")
    parser.add_argument("--skip", nargs="*", default=[], help="chemical systems to leave out")
    options = parser.parse_args()
    table, rows = Table(options.table), pd.read_parquet(options.table, columns=COLUMNS + ENERGIES)
    half = rows.chemsys.map(lambda name: zlib.crc32(name.encode()) % 2) == (
        options.half == "tuning"
    )
    stable = rows.theoretical.eq(False) & (rows.energy_above_hull < 1e-6) & half
    stable &= rows.chemsys.str.contains("-") & ~rows.chemsys.isin(options.skip)
    cases = Cases(table, rows[stable.fillna(False)], 0, 12 if options.relax else MAX_PARENT_SITES)
    changes = (
        cases.vacancy,
        cases.vacancy_in_salt,
        cases.antisite,
        cases.dopant,
        cases.interstitial,
    )
    kinds = {change.__name__: cases.defects(change) for change in changes}
    kinds["solid solution"] = cases.solid_solutions()
    if not options.relax:
        kinds["real"], kinds["Heusler"] = cases.real(), cases.real([1, 1, 2], [225])
        kinds["double perovskite"] = cases.real([1, 1, 2, 6], [14, 87, 148, 225])
    counts = dict.fromkeys(kinds, options.count) | {"real": 6 * options.count}
    # More are built, as some cannot be judged.
    built = {
        kind: list(islice(more, (4 if options.relax else 2) * counts[kind]))
        for kind, more in kinds.items()
    }
    judge, config = Judge(table, rows, [x for some in built.values() for x in some]), Config()
    cache = config.compute.cache_folder
    potential = resolve_potential("sevennet-l3i5", {}, cache)
    with Relaxer(potential, config.relaxation, cache=cache, workers=1) as relaxer:
        for kind, some in built.items():
            began, used = time.process_time(), relaxer if options.relax else None
            verdicts = (judge.verdict(case, k % 2 == 1, used) for k, case in enumerate(some))
            judged = list(islice(filter(None, verdicts), counts[kind]))
            grades = Counter(x.novelty if x.novelty in DERIVED else "neither" for x in judged)
            unbalanced = sum(x.charge_balanced is False for x in judged)
            cpu = f"{time.process_time() - began:.0f} s"
            print(f"{kind}: {len(judged)} judged, {dict(grades)}, {unbalanced} unbalanced; {cpu}")
            for x in judged:
                if (x.novelty in DERIVED) == some[0].real:
                    print(f"  wrong: {x.formula} at {x.e_above_hull:.3f}. {x.description}")
            if some[0].real:
                print("  unbalanced:", *(x.formula for x in judged if x.charge_balanced is False))


if __name__ == "__main__":
    main()
