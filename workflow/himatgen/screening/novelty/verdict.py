"""Tells known structures from the rest, against one named collection, and grades the rest."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pymatgen.core import Structure

from himatgen.crystals.cell import Cell
from himatgen.crystals.compare.match import Matchable
from himatgen.progress import Progress
from himatgen.references.collection import Collection
from himatgen.screening.candidate import Candidate, read_candidates, write_candidates
from himatgen.screening.novelty.finds import finds
from himatgen.screening.novelty.grade import Grader
from himatgen.screening.novelty.index import stoichiometry
from himatgen.screening.novelty.structure_types import open_index
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath

ROWS_WORTH_A_PROCESS = 250
GROUPS_IN_A_RUN = 50


class KnownStructures:
    """Every reference, as given and as relaxed: a potential may move a phase off its record."""

    def __init__(self, collection: Collection, relaxed: Mapping[str, Cell]) -> None:
        self._collection, self._relaxed = collection, relaxed
        self._disordered = [x for x in collection.listings.values() if not x.ordered]
        self._forms = lru_cache(maxsize=2000)(self._prepare)

    def _prepare(self, name: str) -> list[Matchable]:
        forms = (self._collection.get(name), self._relaxed.get(name))
        return [Matchable(form.to_structure()) for form in forms if form is not None]

    def match(self, structure: Structure) -> str | None:
        """The id of a reference that is this structure; an ordered one if there is one."""
        composition = structure.composition
        elements = composition.chemical_system_set
        names = [
            *self._collection.with_formula(composition.reduced_formula),
            *(x.reference_id for x in self._disordered if elements <= x.elements),
        ]
        if not names:
            return None
        probe = Matchable(structure)
        return next((n for n in names if any(map(probe.matches, self._forms(n)))), None)


def _verdicts(
    group: Sequence[Candidate], known: KnownStructures, grader: Grader
) -> list[Candidate]:
    """A group has one verdict: `known` if any member is, or else the grade of its lowest member."""
    structures = [row.relaxed.to_structure() for row in group if row.relaxed]
    # A known phase on a saddle point slides off it at the least noise. That is no discovery.
    submitted = (row.submitted.to_structure() for row in group if row.submitted)
    match = next(filter(None, map(known.match, itertools.chain(structures, submitted))), None)
    if match is None:
        starts = (cell for row in group for cell in (row.built_from, row.submitted) if cell)
        grade = dict(grader.grade(structures[0], map(Cell.to_structure, starts)))
        return [row.updated(**grade) for row in group]
    return [
        row.updated(
            novelty="known",
            reference_match=match,
            nearest_known=match,
            nearest_distance=grader.distance(structure, match),
        )
        for row, structure in zip(group, structures, strict=True)
    ]


def _turn(row: Candidate) -> tuple[int, str, bool, str]:
    """Candidates that meet the same references follow each other, while those are still at hand."""
    kind = stoichiometry(np.array(row.relaxed.numbers)) if row.relaxed else 0
    return kind, str(row.formula), bool(row.duplicate_of), row.candidate_id


def _groups(rows: Sequence[Candidate]) -> list[list[Candidate]]:
    """With no hull there is no verdict: the collection does not cover that candidate's system."""
    groups = defaultdict(list)
    for row in sorted(rows, key=_turn):
        if row.status == "ok":
            groups[row.duplicate_of or row.candidate_id].append(row)
    return list(groups.values())


def novelty(rows: Sequence[Candidate], known: KnownStructures, grader: Grader) -> list[Candidate]:
    groups = _groups(rows)
    progress = Progress("Novelty", len(groups))
    judged: dict[str, Candidate] = {}
    for group in groups:
        judged |= {row.candidate_id: row for row in _verdicts(group, known, grader)}
        progress.advance()
    return [judged.get(row.candidate_id, row) for row in rows]


def _share(
    rows: Sequence[Candidate], collection: Collection, relaxed: Mapping[str, Cell], cache: Path
) -> list[Candidate]:
    grader = Grader(collection, relaxed, open_index(collection, cache))
    return novelty(rows, KnownStructures(collection, relaxed), grader)


def _in_processes(rows: Sequence[Candidate], count: int, *basis: Any) -> list[Candidate]:
    """Each takes runs of neighbouring groups, dealt in turn so that all end at about one time."""
    from sklearn.utils.parallel import Parallel, delayed

    shares: list[list[Candidate]] = [[] for _ in range(count)]
    for place, group in enumerate(_groups(rows)):
        shares[place // GROUPS_IN_A_RUN % count] += group
    done = Parallel(n_jobs=count)(delayed(_share)(share, *basis) for share in shares)
    judged = {row.candidate_id: row for share in done for row in share}
    return [judged.get(row.candidate_id, row) for row in rows]


def run_novelty(
    grouped: StrPath,
    collection: Collection,
    relaxed_files: Sequence[StrPath],
    cache: Path,
    output: StrPath,
    workers: int = 1,
) -> None:
    """`relaxed_files` are the hull's references, and then the namesakes.

    `collection` must say where its whole table lies now: see `load.open_collection`.
    """
    references, *others = stored = list(map(RelaxedReferences.read, relaxed_files))
    relaxed = {name: cell for part in stored for name, cell in part.cells.items()}
    namesakes = {name: item for part in others for name, item in part.energies.items()}
    grader = Grader(collection, relaxed, open_index(collection, cache))
    rows = read_candidates(grouped)
    if (count := min(workers, len(rows) // ROWS_WORTH_A_PROCESS)) > 1:
        rows = _in_processes(rows, count, collection, relaxed, cache)
    else:
        rows = novelty(rows, KnownStructures(collection, relaxed), grader)
    write_candidates(output, finds(rows, collection, grader.known, references.energies, namesakes))
