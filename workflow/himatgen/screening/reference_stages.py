"""The stages that prepare references: choosing them, and relaxing those that the verdicts need."""

from collections.abc import Sequence
from pathlib import Path

from himatgen.config import RelaxationConfig
from himatgen.config.references import ReferencesConfig
from himatgen.errors import HimatgenError
from himatgen.potentials.spec import Potential
from himatgen.potentials.workers import Workers
from himatgen.references.collection import Collection
from himatgen.references.load import coverage_problem, load_collection
from himatgen.screening.candidate import read_candidates
from himatgen.screening.hull import Hull
from himatgen.screening.reference_selection import hull_energies, relax_named
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.screening.reliability import element_problem
from himatgen.storage import StrPath, read_json


def _uncovered(collection: Collection) -> dict[str, str]:
    problems = {s: coverage_problem(collection, s.split("-")) for s in collection.info.systems}
    return {system: problem for system, problem in problems.items() if problem}


def run_references(
    config: ReferencesConfig,
    systems: Sequence[Sequence[str]],
    cache: Path,
    output: StrPath,
    on_demand: bool = False,
) -> None:
    """Among many systems, one that is not covered costs only its candidates' rows."""
    collection = load_collection(config, systems, cache)
    uncovered = {} if on_demand else _uncovered(collection)
    if uncovered and len(uncovered) == len(collection.info.systems):
        raise HimatgenError(next(iter(uncovered.values())))
    collection.write(Path(output))


def run_relax_references(
    collection_file: StrPath,
    potential_file: StrPath,
    settings: RelaxationConfig,
    workers: Workers,
    output: StrPath,
    on_demand: bool = False,
    searched: Sequence[str] = (),
) -> None:
    """With `on_demand` nothing is relaxed yet: the agents' tools build each hull that they need.

    `searched` is the system that agents will search next. If it can get no verdict, this stops.
    """
    collection = Collection.read(Path(collection_file))
    potential = read_json(potential_file, "potential", Potential)
    if problem := element_problem(searched, potential):
        raise HimatgenError(f"{problem} Choose another task or another potential.")
    uncovered = {} if on_demand else _uncovered(collection)
    systems = [s.split("-") for s in collection.info.systems if not (on_demand or s in uncovered)]
    with workers.relaxer(potential, settings) as relaxer:
        energies = hull_energies(collection, systems, relaxer)
    if searched and (problem := Hull(energies, uncovered).problem(searched)):
        raise HimatgenError(problem)
    RelaxedReferences(
        collection=collection.info,
        potential=potential,
        settings=settings,
        energies=energies,
        uncovered=uncovered,
    ).write(output)


def run_relax_namesakes(
    candidates: StrPath,
    collection_file: StrPath,
    references_file: StrPath,
    workers: Workers,
    output: StrPath,
) -> None:
    """Relax the other references that share a candidate's formula. They serve novelty only."""
    collection = Collection.read(Path(collection_file))
    references = RelaxedReferences.read(references_file)
    formulas = sorted({str(x.formula) for x in read_candidates(candidates) if x.status == "ok"})
    done = {name for name, item in references.energies.items() if item.status != "single_point"}
    names = [n for formula in formulas for n in collection.with_formula(formula) if n not in done]
    with workers.relaxer(references.potential, references.settings) as relaxer:
        energies = relax_named(collection, names, relaxer)
    references.model_copy(update={"energies": energies}).write(output)
