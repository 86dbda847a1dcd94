"""One row for every submitted structure, and CIFs of those that converged and of their rivals."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from himatgen.config.quantities import BUILT_IN
from himatgen.crystals.cell import Cell
from himatgen.crystals.io.write import cif_text
from himatgen.organisation.stage import Usage
from himatgen.report.layout import Layout
from himatgen.screening import predict
from himatgen.screening.candidate import Candidate, read_candidates
from himatgen.screening.imports import file_stem
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath, read_json, write_csv, write_table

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
    "nearest_known": "string",
    "nearest_distance": "float64",
    "space_group": "string",
    "space_group_number": "Int64",
    "phonon_stable": "boolean",
    "min_frequency_thz": "float64",
    "second_e_above_hull": "float64",
    "audit_note": "string",
    "elements": "Int64",
    "sites": "Int64",
    "formation_energy_ev_per_atom": "float64",
    "decomposition": "string",
    "cif": "string",
    "competing_phases": "string",
    "structure_id": "string",
    "backend": "string",
    "model": "string",
    "potential": "string",
    "collection": "string",
}


def _save(cell: Cell, folder: Path, name: str) -> str:
    if not (path := folder / f"{name}.cif").exists():
        path.write_text(cif_text(cell.to_structure(), name), encoding="utf-8")
    return f"{folder.name}/{path.name}"


def _row(
    candidate: Candidate, references: RelaxedReferences, structures: Path, rivals: Path
) -> dict[str, Any]:
    row = dict(candidate) | {"reason": candidate.reason or None}
    if cell := candidate.relaxed:
        row["cif"] = _save(cell, structures, candidate.candidate_id)
        row |= {"sites": len(cell.numbers), "elements": len(set(cell.numbers))}
    if candidate.competing_phases:
        terms, files = [], []
        for name, share in candidate.competing_phases.items():
            phase = references.energies[name]
            terms.append(f"{share:.3f} {phase.formula}")
            if phase.relaxed:
                files.append(_save(phase.relaxed, rivals, file_stem(f"{phase.formula} {name}")))
        row |= {"decomposition": " + ".join(terms), "competing_phases": json.dumps(files)}
    return row


def run_candidates(
    layout: Layout, parquet: StrPath, csv: StrPath, structures: StrPath, competing_phases: StrPath
) -> None:
    folders = Path(structures), Path(competing_phases)
    for folder in folders:
        folder.mkdir(parents=True)
    judged = {s: RelaxedReferences.read(layout.references("screening", s)) for s in layout.scopes}
    rows = []
    for trajectory in layout.trajectories:
        references = judged[trajectory.scope]
        context = trajectory._asdict()
        context |= {
            "potential": references.potential.name,
            "collection": references.collection.name,
        }
        for path in layout.stage_files(trajectory, "usage.json")[-1:]:
            context |= read_json(path, "usage", Usage).model_dump(include={"backend", "model"})
        predicted = predict.read_predictions(layout.predictions(trajectory))
        for row in read_candidates(layout.verdicts(trajectory)):
            properties = predicted[row.candidate_id].row() if row.relaxed else {}
            rows.append(properties | _row(row, references, *folders) | context)
    quantities = [*BUILT_IN, *(own.quantity().column for own in layout.config.predictors)]
    columns = COLUMNS | predict.CONDITION_COLUMNS | predict.columns(quantities)
    table = pd.DataFrame(rows, columns=list(columns)).astype(columns)
    write_table(parquet, "candidates", table)
    write_csv(csv, table)
