"""Relaxes one shard of candidates exactly as the references were relaxed."""

from himatgen.crystals.geometry import geometry_problem
from himatgen.potentials.results import Relaxation
from himatgen.screening.candidate import Candidate, read_candidates, write_candidates
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath
from himatgen.workers import Workers


def checked(result: Relaxation) -> Relaxation:
    """A potential can come to rest on a geometry that is no crystal. Its energy means nothing."""
    if result.cell is not None and (problem := geometry_problem(result.cell.to_structure())):
        reason = result.reason or f"It collapsed or fell apart while relaxing. {problem}"
        return Relaxation(status="failed", reason=reason, force_calls=result.force_calls)
    return result


def with_relaxation(row: Candidate, result: Relaxation) -> Candidate:
    result = checked(result)
    if result.status != "converged":
        return row.updated(status="unconverged", reason=result.reason)
    return row.updated(relaxed=result.cell, energy_ev_per_atom=result.energy_ev_per_atom)


def run_relax(shard: StrPath, references_file: StrPath, workers: Workers, output: StrPath) -> None:
    rows = read_candidates(shard)
    references = RelaxedReferences.read(references_file)
    cells = [row.submitted for row in rows if row.submitted]
    with workers.relaxer(references.potential, references.settings) as relaxer:
        results = relaxer.relax_many(cells, "candidates")
    write_candidates(output, [with_relaxation(*pair) for pair in zip(rows, results, strict=True)])
