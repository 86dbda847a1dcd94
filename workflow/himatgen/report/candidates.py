"""One row for every submitted structure, and CIFs of those that converged and of their rivals."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from himatgen.agents.usage import Usage
from himatgen.config.quantities import BUILT_IN
from himatgen.crystals.cell import Cell
from himatgen.crystals.io.write import cif_text
from himatgen.dft.collected import Collected
from himatgen.dft.forms import FORMS, reference_name, write_forms
from himatgen.references.collection import Collection
from himatgen.report.layout import Layout
from himatgen.report.reported import reported
from himatgen.screening import predict
from himatgen.screening.candidate import Candidate, read_candidates
from himatgen.screening.joint_hull import JointHull
from himatgen.screening.relaxed_references import ReferenceEnergy, RelaxedReferences
from himatgen.storage import StrPath, read_json, write_csv, write_table, write_text

DFT_COLUMNS = {
    "dft_e_above_hull": "float64",
    "dft_e_above_joint_hull": "float64",
    **dict.fromkeys(("dft_status", "dft_note", "dft_method", "dft_calculation"), "string"),
}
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
    "e_above_joint_hull": "float64",
    "p_stable": "float64",
    **DFT_COLUMNS,
    "category": "string",
    "description": "string",
    "charge_balanced": "boolean",
    "reported": "string",
    "duplicate_of": "string",
    "reference_match": "string",
    "novelty": "string",
    "nearest_known": "string",
    "nearest_distance": "float64",
    "parent": "string",
    "parent_formula": "string",
    "best_known_form": "string",
    "e_above_known_form": "float64",
    "e_above_own_hull": "float64",
    "unearned_ev_per_atom": "float64",
    "space_group": "string",
    "space_group_number": "Int64",
    "phonon_stable": "boolean",
    "min_frequency_thz": "float64",
    "elastic_stable": "boolean",
    "second_e_above_hull": "float64",
    "audit_note": "string",
    "elements": "Int64",
    "sites": "Int64",
    "formation_energy_ev_per_atom": "float64",
    "decomposition": "string",
    "cif": "string",
    "competing_phases": "string",
    "joint_phases": "string",
    "structure_id": "string",
    "backend": "string",
    "model": "string",
    "potential": "string",
    "collection": "string",
}


class Cifs(dict[str, Cell]):
    """The structures to write, by their paths within the run's folder."""

    def __init__(self) -> None:
        self.reference_formulas: set[str] = set()

    def add(self, cell: Cell, folder: str, name: str) -> str:
        self[path := f"{folder}/{name}.cif"] = cell
        return path

    def of_references(self, phases: Mapping[str, ReferenceEnergy]) -> list[str]:
        self.reference_formulas.update(phase.formula for phase in phases.values())
        return [
            self.add(phase.relaxed, "competing_phases", reference_name(phase.formula, name))
            for name, phase in phases.items()
            if phase.relaxed
        ]


def _row(candidate: Candidate, references: RelaxedReferences, cifs: Cifs) -> dict[str, Any]:
    row = dict(candidate) | {"reason": candidate.reason or None}
    if cell := candidate.relaxed:
        row["cif"] = cifs.add(cell, "structures", candidate.candidate_id)
        row |= {"sites": len(cell.numbers), "elements": len(set(cell.numbers))}
    if candidate.competing_phases:
        phases = {name: references.energies[name] for name in candidate.competing_phases}
        terms = (
            f"{x:.3f} {phases[name].formula}" for name, x in candidate.competing_phases.items()
        )
        files = cifs.of_references(phases)
        row |= {"decomposition": " + ".join(terms), "competing_phases": json.dumps(files)}
    return row


def joint_phases(candidate: Candidate, joint: JointHull, cifs: Cifs) -> str | None:
    """The CIFs of what lies under it on the joint hull, if another find is among them."""
    names = joint.beneath(candidate.candidate_id)
    own = (candidate.candidate_id, candidate.duplicate_of)
    if not (finds := [name for name in names if name in joint.below and name not in own]):
        return None
    references = {name: joint.phases[name] for name in names if name not in joint.below}
    return json.dumps([*(f"structures/{x}.cif" for x in finds), *cifs.of_references(references)])


def with_dft(table: pd.DataFrame, collected: Collected, folder: Path) -> pd.DataFrame:
    """The table with the verdicts of these calculations. It reads the CIFs in `folder`."""
    from himatgen.dft.verdicts import dft_columns  # Here, as few runs need pymatgen's VASP code.

    found = dft_columns(table, collected, folder).reindex(table.index, columns=list(DFT_COLUMNS))
    return table.assign(**dict(found.astype(DFT_COLUMNS)))


def run_candidates(layout: Layout, parquet: StrPath, csv: StrPath) -> list[Path]:
    """Returns the other files that it wrote. Their folders may hold the user's own files too."""
    cifs = Cifs()
    judged = {s: RelaxedReferences.read(layout.references("screening", s)) for s in layout.scopes}
    verdicts = {t: read_candidates(layout.verdicts(t)) for t in layout.trajectories}
    everything = [row for own in verdicts.values() for row in own]
    energies = {name: item for scope in judged.values() for name, item in scope.energies.items()}
    joint = JointHull(energies, everything)
    collections = [Collection.read(layout.collection("screening", s)) for s in layout.scopes]
    on_record = reported(
        (str(x.formula) for x in everything if x.relaxed), collections, layout.config
    )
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
        task = layout.tasks.get(trajectory.task)
        for row in verdicts[trajectory]:
            before = predicted.get(row.candidate_id)
            properties = predict.after_audit(before, row, task).row() if before else {}
            if row.status == "ok":
                properties["e_above_joint_hull"] = joint.distance(row.candidate_id)
                properties["joint_phases"] = joint_phases(row, joint, cifs)
            properties["reported"] = on_record.get(str(row.formula))
            rows.append(properties | _row(row, references, cifs) | context)
    quantities = [*BUILT_IN, *(own.quantity().column for own in layout.config.predictors)]
    quantities += predict.computed_in(rows, layout.tasks.values())
    columns = COLUMNS | predict.CONDITION_COLUMNS | predict.columns(quantities)
    table = pd.DataFrame(rows, columns=list(columns)).astype(columns)
    paths = [Path(layout.folder, name) for name in cifs]
    for file, cell in zip(paths, cifs.values(), strict=True):
        write_text(file, cif_text(cell.to_structure(), file.stem))
    formulas = {*table.formula.dropna(), *cifs.reference_formulas}
    forms = Path(layout.folder, FORMS)
    write_forms(forms, formulas, collections, energies, layout.config.screening_references)
    if (collected := Collected.read(Path(layout.folder))).calculations:
        table = with_dft(table, collected, Path(layout.folder))
    write_table(parquet, "candidates", table)
    write_csv(csv, table)
    return [*paths, forms]
