"""How many real compounds are found again once they are hidden? See docs/benchmarks.md.

Every structure that holds all the elements of a chosen system is taken out of the table. The
targets are the system's own phases that were observed, are stable and have at most 60 sites.
"""

import argparse
import math
import random
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from pymatgen.core import Structure
from pymatgen.core.structure_matcher import StructureMatcher

import himatgen
from himatgen.agents.messages import Message
from himatgen.agents.rules.backend import RulesBackend
from himatgen.agents.write_briefing import make_briefing
from himatgen.config import Config, load_config
from himatgen.config.tasks import load_task
from himatgen.crystals.build.edit import substitute
from himatgen.crystals.cell import Cell
from himatgen.crystals.chemistry import atoms_of
from himatgen.organisation.discussion import talk
from himatgen.organisation.phase import representative_phase
from himatgen.organisation.schedule import DESIGNS
from himatgen.organisation.stage import Stage
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import resolve_potential
from himatgen.potentials.workers import Workers
from himatgen.references.analogues import Analogues
from himatgen.references.hosts import STABLE
from himatgen.references.load import load_collection
from himatgen.runtime.agent_job import trajectory_seed
from himatgen.screening.energies import hull_energy_ev_per_atom
from himatgen.screening.hull import Hull, atoms_in
from himatgen.screening.reference_selection import hull_energies
from himatgen.screening.relaxed_references import ReferenceEnergy, RelaxedReferences
from himatgen.screening.reliability import checked
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.ledger import Ledger

MAX_TARGET_SITES = 60
FOUND_WITHIN_EV_PER_ATOM, ON_HULL_EV_PER_ATOM = 0.01, 0.001
HEAD = 3
DEPTHS = (10, 30, 150)
MATCHER = StructureMatcher()  # pymatgen's own, so that the search's matcher does not judge itself


def targets(made: pd.DataFrame, name: str) -> Iterator[Structure]:
    task = load_task(name)
    for row in made[made.chemsys == task.system].to_dict("records"):
        if task.composition_problem(atoms_of(row["formula"])):
            continue
        lattice, coords = row["lattice"].reshape(3, 3), row["frac_coords"].reshape(-1, 3)
        cell = lattice, row["species"].tolist(), coords
        if len(crystal := Structure(*cell).get_primitive_structure()) <= MAX_TARGET_SITES:
            yield crystal


def hide(table: pd.DataFrame, systems: list[str], path: Path) -> None:
    wanted = [set(load_task(system).elements) for system in systems]
    names = (
        name for name in table.chemsys.unique() if any(x <= {*name.split("-")} for x in wanted)
    )
    table[~table.chemsys.isin(list(names))].to_parquet(path)


def rank(config: Config, made: pd.DataFrame, systems: list[str]) -> None:
    """With no potential: a target counts only if a guess matches it as it was built."""
    collection = load_collection(config.references, [["H"]], config.compute.cache_folder)
    analogues, ranks, seconds = Analogues(collection, lambda _: None), list[float](), []
    for system in systems:
        start = time.process_time()
        guesses = analogues.likeliest(system.split("-"), max(DEPTHS))
        seconds.append(time.process_time() - start)
        for target in targets(made, system):
            atoms = atoms_of(target.reduced_formula)
            matching = (
                place
                for place, guess in enumerate(guesses, start=1)
                if {e: n // math.gcd(*guess.atoms.values()) for e, n in guess.atoms.items()}
                == atoms
                if (host := analogues.structure(guess.host))
                if MATCHER.fit(substitute(host, guess.mapping), target)
            )
            ranks.append(next(matching, math.inf))
            print(system, target.reduced_formula, ranks[-1], sep="\t", flush=True)
    counts = (f"{sum(x <= depth for x in ranks)} in the first {depth}" for depth in DEPTHS)
    print(f"Of {len(ranks)}: {', '.join(counts)}. Median {np.median(seconds):.1f} CPU seconds.")


def submitted(
    config: Config, method: str, lab: Laboratory, relaxer: Relaxer
) -> Iterator[list[Cell]]:
    """A trajectory in this process: after each phase, its submissions as they were built."""
    design, messages, ledger = DESIGNS[method], list[Message](), Ledger()
    briefing, backend = make_briefing(lab), RulesBackend(config.agents)
    researchers = config.researchers if "ideation" in design.stages else 0
    seed = trajectory_seed(config.seed, lab.task.name, replicate=1)  # as the workflow's first
    for name in design.stages:
        stage = Stage(name, briefing, messages, backend, researchers, seed, design)
        if name in design.phases:
            ledger = representative_phase(stage, config.relaxation_budget, lab, relaxer, ledger)
            chains = (ledger.lineage(item.structure_id) for item in ledger.submissions.values())
            yield [chain[-1 - (chain[-1].tool == "relax")].cell for chain in chains]
        else:
            talk(stage)
        messages += stage.sent


def relaxed(relaxer: Relaxer, cell: Cell) -> tuple[Structure, float] | None:
    found = checked(relaxer.relax(cell), relaxer.potential)
    if found.status != "converged" or not found.cell or found.energy_ev_per_atom is None:
        return None
    structure = found.cell.to_structure()
    energy = hull_energy_ev_per_atom(structure, found.energy_ev_per_atom, relaxer.potential)
    return structure, energy


def outcome(relaxer: Relaxer, target: Structure, cells: list[Cell]) -> tuple[bool, float]:
    """Whether a candidate matches the target, and how far above it the lowest one lies."""
    same = (x for x in cells if x.to_structure().reduced_formula == target.reduced_formula)
    tried = [found for cell in same if (found := relaxed(relaxer, cell))]
    if not tried:
        return False, math.inf
    form, energy = relaxed(relaxer, Cell.from_structure(target)) or (target, -math.inf)
    matched = any(MATCHER.fit(x, wanted) for x, _ in tried for wanted in (target, form))
    return matched, min(own for _, own in tried) - energy


def is_found(matched: bool, gap: float) -> bool:
    return matched or gap <= FOUND_WITHIN_EV_PER_ATOM


def laboratory(config: Config, name: str, relaxer: Relaxer) -> Laboratory:
    task = load_task(name)
    collection = load_collection(config.references, [task.elements], config.compute.cache_folder)
    references = RelaxedReferences(
        collection=collection.info,
        potential=relaxer.potential,
        settings=config.relaxation,
        energies=hull_energies(collection, [task.elements], relaxer),
        uncovered={},
    )
    return Laboratory(task, collection, references)


def search(config: Config, made: pd.DataFrame, tasks: list[str]) -> None:
    """No submission is ever withdrawn, so a search is stopped once it has found every target."""
    cache, found, total = config.compute.cache_folder, Counter[str](), Counter[str]()
    potential = resolve_potential(config.potential, config.environments, cache)
    with Workers(config, config.compute.workers).relaxer(potential, config.relaxation) as relaxer:
        for name in tasks:
            lab = laboratory(config, name, relaxer)
            wanted = list(targets(made, name))
            for method in (item.method for item in config.methods):
                for phase, cells in enumerate(submitted(config, method, lab, relaxer), start=1):
                    ends = [(*outcome(relaxer, target, cells), phase) for target in wanted]
                    hits = [is_found(matched, gap) for matched, gap, _ in ends]
                    if all(hits):
                        break
                found[method] += sum(hits)
                total[method] += len(hits)
                for target, (matched, gap, last) in zip(wanted, ends, strict=True):
                    row = name, method, target.reduced_formula, matched, f"{gap:.3f}", last
                    print(*row, sep="\t", flush=True)
    print("; ".join(f"{method}: {found[method]} of {total[method]}" for method in total))


def shortlists(config: Config, made: pd.DataFrame, systems: list[str]) -> None:
    """The whole workflow, and then each shortlist's head against the hidden compounds."""
    cache, verdicts = config.compute.cache_folder, Counter[str]()
    settings = config.model_dump(mode="json", exclude_defaults=True) | {"figures": False}
    run = himatgen.search(
        systems, out=cache.parent / "run", config=settings | {"audit": {"budget": 0}}
    )
    potential = resolve_potential(config.potential, config.environments, cache)
    with Workers(config, config.compute.workers).relaxer(potential, config.relaxation) as relaxer:
        for system in systems:
            hidden, phases = (
                list(targets(made, system)),
                laboratory(config, system, relaxer).references.energies,
            )
            for index, found in enumerate(relaxed(relaxer, Cell.from_structure(x)) for x in hidden):
                if found:
                    phases[str(index)] = ReferenceEnergy(
                        formula=found[0].reduced_formula,
                        atoms=atoms_in(found[0]),
                        status="converged",
                        hull_energy_ev_per_atom=found[1],
                    )
            rows = run.shortlist.query("task == @system and category == 'compound'")
            for name in rows.candidate_id[:HEAD]:
                cell = Cell.from_structure(run.structure(name))
                structure, energy = relaxed(relaxer, cell) or (cell.to_structure(), math.inf)
                height = Hull(phases).locate(atoms_in(structure), energy).e_above_hull
                real = any(is_found(*outcome(relaxer, target, [cell])) for target in hidden)
                verdict = (
                    "real" if real else "on the hull" if height <= ON_HULL_EV_PER_ATOM else "above"
                )
                verdicts[verdict] += 1
                print(system, structure.reduced_formula, verdict, f"{height:.3f}", sep="\t")
            own = run.candidates.query("task == @system and status == 'ok'").candidate_id
            cells = [Cell.from_structure(run.structure(name)) for name in own]
            missed = [
                x.reduced_formula for x in hidden if not is_found(*outcome(relaxer, x, cells))
            ]
            print(system, f"found {len(hidden) - len(missed)} of {len(hidden)}; missed", *missed)
    print(dict(verdicts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["rank", "search", "shortlists"])
    parser.add_argument("table", type=Path, help="with `chemsys`, `theoretical` and " + STABLE)
    parser.add_argument("folder", type=Path, help="for the table that is left, and the cache")
    parser.add_argument("systems", nargs="*", help="as in Ca-O-Te; for `search`, formulas too")
    parser.add_argument("--random", type=int, default=0, help="ternaries with 2 targets or more")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", default=["himatgen", "single", "substitution"])
    parser.add_argument("--budget", type=int, default=30)
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_intermixed_args()
    table = pd.read_parquet(given.table)
    made = table[table.theoretical.eq(False) & table[STABLE].notna()]
    counts = made.chemsys[made.chemsys.str.count("-") == 2].value_counts()
    drawn = random.Random(given.seed).sample(sorted(counts.index[counts > 1]), given.random)
    given.folder.mkdir(parents=True, exist_ok=True)
    hide(table, systems := [*given.systems, *drawn], path := given.folder / "hidden.parquet")
    settings = {
        "references": {"source": "file", "path": str(path)},
        "compute": {"cache": str(given.folder / "cache"), "workers": given.workers},
        "agents": {"concurrency": given.workers},
        "methods": given.methods,
        "relaxation_budget": given.budget,
        "seed": given.seed,
    }
    measure = {"rank": rank, "search": search, "shortlists": shortlists}[given.what]
    measure(load_config(settings), made, systems)


if __name__ == "__main__":
    main()
