"""What all representatives share. Nothing in it changes with what they do, or when."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from pymatgen.core import Structure

from himatgen.config import Config
from himatgen.config.knowledge import KnowledgeConfig
from himatgen.config.tasks import Task
from himatgen.crystals.chemistry import MIXED_VALENCE, atoms_of, cell_formula, charge_imbalance
from himatgen.crystals.symmetry import primitive
from himatgen.potentials.relaxer import Relaxer
from himatgen.properties.plugins import Predictors
from himatgen.references.analogues import Analogues
from himatgen.references.collection import Collection
from himatgen.references.load import coverage_problem, open_collection
from himatgen.references.reference import system_name
from himatgen.screening.hull import Hull
from himatgen.screening.novelty.verdict import KnownStructures
from himatgen.screening.reference_selection import hull_energies
from himatgen.screening.relaxed_references import ReferenceEnergy, RelaxedReferences
from himatgen.screening.validate import composition_problem, read_single
from himatgen.storage import StrPath
from himatgen.tools.budget import ToolError
from himatgen.tools.substitution import Analogue


class Region(NamedTuple):
    """What a structure of one chemical system is judged against."""

    hull: Hull
    known: KnownStructures
    energies: Mapping[str, ReferenceEnergy]


class Laboratory:
    def __init__(
        self,
        task: Task,
        collection: Collection,
        references: RelaxedReferences,
        knowledge: KnowledgeConfig | None = None,
        predictors: Predictors | None = None,
    ) -> None:
        self.task, self.collection, self.references = task, collection, references
        self.knowledge = knowledge or KnowledgeConfig()
        self.predictors = predictors or Predictors()
        # In an open task these three know no relaxed reference; `region` does.
        self.hull = Hull(references.energies, references.uncovered)
        self.distances = self.hull.reference_distances()
        self.known = KnownStructures(collection, references.cells)
        self.analogues = Analogues(
            collection,
            self.known.match,
            lambda atoms: not composition_problem(atoms, task),
            atoms_of(task.formula) if task.formula else None,
        )
        self._regions: dict[str, Region] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    @classmethod
    def read(
        cls, task: Task, collection: StrPath, references: StrPath, config: Config
    ) -> "Laboratory":
        return cls(
            task,
            open_collection(collection, config.references, config.compute.cache_folder),
            RelaxedReferences.read(references),
            config.knowledge,
            Predictors(config.predictors),
        )

    def coverage_problem(self, elements: Iterable[str]) -> str | None:
        return coverage_problem(self.collection, elements) if self.task.is_open else None

    def region(self, elements: Iterable[str], relaxer: Relaxer) -> Region:
        """An open task's hulls are built on demand, each from its own system's references alone."""
        if not self.task.is_open:
            return Region(self.hull, self.known, self.references.energies)
        name = system_name(elements)
        with self._locks[name]:
            if name not in self._regions:
                energies = hull_energies(self.collection, [name.split("-")], relaxer)
                cells = {key: item.relaxed for key, item in energies.items() if item.relaxed}
                self._regions[name] = Region(
                    Hull(energies), KnownStructures(self.collection, cells), energies
                )
            return self._regions[name]

    def likeliest(
        self,
        elements: Iterable[str],
        count: int,
        formula: Mapping[str, int] | None = None,
        one_each: bool = False,
    ) -> list[Analogue]:
        return [
            Analogue(
                reference_id=guess.host,
                its_formula=cell_formula(guess.host_atoms),
                space_group=guess.space_group,
                observed=guess.observed or None,
                substitute={old: new for old, new in guess.mapping.items() if old != new},
                gives=cell_formula(guess.atoms),
                unbalanced=charge_imbalance(guess.atoms) > MIXED_VALENCE or None,
                log_likelihood=round(guess.log_likelihood, 2),
            )
            for guess in self.analogues.likeliest(elements, count, formula, one_each)
        ]

    @cached_property
    def lowest_first(self) -> list[str]:
        """All references, by the potential's hull distance or else by their source's."""

        def height(name: str) -> tuple[int, float]:
            if name in self.distances:
                return 0, self.distances[name]
            stored = self.collection.listings[name].stored_e_above_hull
            return (2, 0.0) if stored is None else (1, stored)

        return sorted(self.collection.listings, key=height)

    def reference_structure(self, reference_id: str) -> Structure:
        """As relaxed, if the hull needed that; otherwise the primitive cell of the one given."""
        for start in self.task.starts:
            if start.name == reference_id:
                return read_single(start.cif)
        listing = self.collection.listings.get(reference_id)
        if listing is None and (foreign := self.analogues.structure(reference_id)):
            return foreign
        if listing is None or not listing.ordered:
            raise ToolError(
                f"There is no ordered reference {reference_id!r}. look_up_references lists them."
            )
        found = self.references.energies.get(reference_id)
        if found and found.relaxed:
            return found.relaxed.to_structure()
        return primitive(self.collection.get(reference_id).to_structure())
