"""One row for every submitted structure, and a CIF for each that converged."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from himatgen.crystals.write import cif_text
from himatgen.organisation.stage import Usage
from himatgen.plan import Trajectory
from himatgen.report.tables import write_csv
from himatgen.screening.candidate import Candidate, read_candidates
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath, read_json, write_table, write_text

COLUMNS = {
    "candidate_id": "string",
    "task": "string",
    "method": "string",
    "replicate": "Int64",
    "source": "string",
    "formula": "string",
    "status": "string",
    "reason": "string",
    "e_above_hull": "float64",
    "duplicate_of": "string",
    "reference_match": "string",
    "novelty": "string",
    "space_group": "string",
    "space_group_number": "Int64",
    "elements": "Int64",
    "sites": "Int64",
    "formation_energy_ev_per_atom": "float64",
    "decomposition": "string",
    "cif": "string",
    "structure_id": "string",
    "backend": "string",
    "model": "string",
    "potential": "string",
    "collection": "string",
}


def _row(candidate: Candidate, structures: Path) -> dict[str, Any]:
    row = dict(candidate) | {"reason": candidate.reason or None}
    if candidate.decomposition:
        shares = candidate.decomposition.items()
        row["decomposition"] = " + ".join(f"{share:.2f} {formula}" for formula, share in shares)
    if cell := candidate.relaxed:
        name = f"{candidate.candidate_id}.cif"
        write_text(structures / name, cif_text(cell.to_structure(), candidate.candidate_id))
        row |= {
            "cif": f"{structures.name}/{name}",
            "sites": len(cell.numbers),
            "elements": len(set(cell.numbers)),
        }
    return row


def run_candidates(
    trajectories: Sequence[Trajectory],
    verdicts: Sequence[StrPath],
    usages: Sequence[StrPath],
    references: Sequence[StrPath],
    parquet: StrPath,
    csv: StrPath,
    structures: StrPath,
) -> None:
    """The three sequences of files hold one entry for each trajectory."""
    Path(structures).mkdir(parents=True, exist_ok=True)
    judged = {path: RelaxedReferences.read(path) for path in dict.fromkeys(references)}
    rows = []
    for trajectory, verdict, usage_file, path in zip(
        trajectories, verdicts, usages, references, strict=True
    ):
        usage = read_json(usage_file, "usage", Usage)
        context = trajectory._asdict() | {
            "backend": usage.backend,
            "model": usage.model,
            "potential": judged[path].potential.name,
            "collection": judged[path].collection.name,
        }
        rows += [_row(row, Path(structures)) | context for row in read_candidates(verdict)]
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    write_table(parquet, "candidates", table)
    write_csv(csv, table)
