"""Groups candidates that relaxed to the same structure. The lowest energy stands for a group."""

from collections import Counter
from collections.abc import Sequence

from himatgen.crystals.compare.match import Matchable, groups
from himatgen.screening.candidate import Candidate, read_candidates, write_candidates
from himatgen.storage import StrPath


def _rank(row: Candidate) -> tuple[float | None, str]:
    # A group has one formula, so either all its members have a hull distance or none has.
    energy = row.energy_ev_per_atom if row.e_above_hull is None else row.e_above_hull
    return energy, row.candidate_id


def dedup(rows: Sequence[Candidate]) -> list[Candidate]:
    # What has no trusted energy must not stand for a group, nor join two.
    trusted = [row for row in rows if row.status != "unreliable"]
    formulas = Counter(row.formula for row in trusted)
    converged = [
        (row, Matchable(row.relaxed.to_structure()))
        for row in trusted
        if row.relaxed and formulas[row.formula] > 1
    ]
    duplicate_of: dict[str, str] = {}
    for group in groups([matchable for _, matchable in converged]):
        best, *others = sorted((converged[index][0] for index in group), key=_rank)
        duplicate_of |= {row.candidate_id: best.candidate_id for row in others}
    return [row.updated(duplicate_of=duplicate_of.get(row.candidate_id)) for row in rows]


def run_dedup(screened: StrPath, output: StrPath) -> None:
    write_candidates(output, dedup(read_candidates(screened)))
