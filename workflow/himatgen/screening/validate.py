"""The first screening stage: which submissions count as proposed, dealt into shards."""

import math
from collections.abc import Sequence
from pathlib import Path

from pymatgen.core import Structure

from himatgen.crystals.cell import Cell
from himatgen.crystals.geometry import geometry_problem
from himatgen.crystals.read import parse_cif
from himatgen.errors import StructureError
from himatgen.screening.candidate import Candidate, Submission, write_candidates
from himatgen.storage import StrPath, read_jsonl
from himatgen.tasks import Task


def read_single(cif: str) -> Structure:
    structures = parse_cif(cif)
    if len(structures) != 1:
        raise StructureError(f"The CIF holds {len(structures)} structures; give exactly one.")
    return structures[0]


def validity_problem(structure: Structure, task: Task) -> str | None:
    foreign = sorted({e.symbol for e in structure.composition.elements} - set(task.elements))
    if foreign:
        return f"It holds {', '.join(foreign)}, outside the {task.system} system."
    return geometry_problem(structure)


def validate(submission: Submission, task: Task, prefix: str) -> Candidate:
    row = Candidate(
        candidate_id=f"{prefix}_{submission.structure_id}",
        structure_id=submission.structure_id,
        source=submission.source,
        status="invalid",
    )
    try:
        structure = read_single(submission.cif)
    except StructureError as error:
        return row.updated(reason=f"Unreadable: {error}")
    row = row.updated(formula=structure.composition.reduced_formula)
    if problem := validity_problem(structure, task):
        return row.updated(reason=problem)
    return row.updated(status="ok", submitted=Cell.from_structure(structure))


def deal(candidates: Sequence[Candidate], shard_size: int) -> list[list[Candidate]]:
    """Shards of about equal cost: the largest cell left goes to the lightest shard."""

    def atoms(row: Candidate) -> int:
        return len(row.submitted.numbers) if row.submitted else 0

    count = math.ceil(len(candidates) / shard_size)
    shards: list[list[Candidate]] = [[] for _ in range(count)]
    loads = [0] * count
    for row in sorted(candidates, key=lambda row: (-atoms(row), row.candidate_id)):
        lightest = loads.index(min(loads))
        shards[lightest].append(row)
        loads[lightest] += atoms(row)
    return shards


def run_validate(
    submissions: StrPath, task: Task, prefix: str, shard_size: int, folder: StrPath
) -> None:
    rows = [validate(s, task, prefix) for s in read_jsonl(submissions, "submissions", Submission)]
    write_candidates(Path(folder, "invalid.jsonl"), (r for r in rows if r.status == "invalid"))
    for index, shard in enumerate(deal([r for r in rows if r.status == "ok"], shard_size)):
        write_candidates(Path(folder, f"shard_{index}.jsonl"), shard)
