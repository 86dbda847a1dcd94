"""Relaxes one shard of candidates exactly as the references were relaxed."""

from pymatgen.core import Composition

from himatgen.potentials.results import Relaxation
from himatgen.potentials.spec import Potential
from himatgen.potentials.workers import Workers
from himatgen.screening.candidate import Candidate, read_candidates, write_candidates
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.screening.reliability import checked
from himatgen.storage import StrPath


def with_relaxation(row: Candidate, result: Relaxation, potential: Potential) -> Candidate:
    result = checked(result, potential)
    if result.status != "converged":
        return row.updated(status="unconverged", reason=result.reason)
    return row.updated(relaxed=result.cell, energy_ev_per_atom=result.energy_ev_per_atom)


def run_relax(shard: StrPath, references_file: StrPath, workers: Workers, output: StrPath) -> None:
    references = RelaxedReferences.read(references_file)
    rows, skipped = [], []
    for row in read_candidates(shard):
        if problem := references.uncovered.get(Composition(row.formula).chemical_system):
            skipped.append(row.updated(status="no_reference", reason=problem))
        else:
            rows.append(row)
    with workers.relaxer(references.potential, references.settings) as relaxer:
        results = relaxer.relax_many(
            [r.submitted for r in rows if r.submitted], "Relaxing candidates"
        )
    relaxed = [
        with_relaxation(row, result, references.potential)
        for row, result in zip(rows, results, strict=True)
    ]
    write_candidates(output, [*relaxed, *skipped])
