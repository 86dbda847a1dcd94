"""Predicts every converged candidate's properties, and checks them against its task."""

from collections.abc import Iterable
from typing import Any

from himatgen.config.tasks import Task
from himatgen.progress import Progress
from himatgen.properties.conditions import met_across_intervals, unmet, values_of
from himatgen.properties.plugins import Predictors
from himatgen.properties.prediction import Prediction
from himatgen.screening.candidate import read_candidates
from himatgen.storage import Record, StrPath, read_jsonl, write_jsonl

BATCH = 200
CONDITION_COLUMNS = {
    "meets_conditions": "boolean",
    "meets_across_intervals": "boolean",
    "unmet_conditions": "string",
    "formula_in_training": "boolean",
}


class Properties(Record):
    """Of one relaxed structure. The verdicts are None where its task has no conditions."""

    candidate_id: str
    predictions: dict[str, Prediction]
    meets_conditions: bool | None = None
    meets_across_intervals: bool | None = None
    unmet_conditions: str | None = None
    formula_in_training: bool | None = None

    def row(self) -> dict[str, Any]:
        row = self.model_dump(include=set(CONDITION_COLUMNS))
        for column, found in self.predictions.items():
            values = (found.value, found.low, found.high, found.level)
            row |= dict(zip(columns([column]), values, strict=True))
        return row


def columns(quantities: Iterable[str]) -> dict[str, str]:
    ends = {"": "float64", "_low": "float64", "_high": "float64", "_level": "string"}
    return {name + end: kind for name in quantities for end, kind in ends.items()}


def judged(candidate_id: str, predictions: dict[str, Prediction], task: Task | None) -> Properties:
    if task is None or not task.conditions:
        return Properties(candidate_id=candidate_id, predictions=predictions)
    failed = unmet(task, values_of(predictions))
    causes = [
        f"{condition}: {found.reason if found.value is None else f'{found.value:.4g}'}"
        for condition in task.conditions
        if condition.quantity.column in failed
        for found in [predictions[condition.quantity.column]]
    ]
    return Properties(
        candidate_id=candidate_id,
        predictions=predictions,
        meets_conditions=not failed,
        meets_across_intervals=not failed and met_across_intervals(task, predictions),
        unmet_conditions="; ".join(causes) or None,
        formula_in_training=any(predictions[c].formula_in_training for c in task.columns),
    )


def run_predict(
    candidates: StrPath, task: Task | None, predictors: Predictors, output: StrPath
) -> None:
    cells = [(row.candidate_id, row.relaxed) for row in read_candidates(candidates) if row.relaxed]
    progress, rows = Progress("Predictions", len(cells)), []
    for start in range(0, len(cells), BATCH):
        batch = cells[start : start + BATCH]
        found = predictors.predict_many([cell.to_structure() for _, cell in batch])
        for (name, _), predictions in zip(batch, found, strict=True):
            rows.append(judged(name, predictions, task))
            progress.advance()
    write_jsonl(output, "predictions", rows)


def read_predictions(path: StrPath) -> dict[str, Properties]:
    return {row.candidate_id: row for row in read_jsonl(path, "predictions", Properties)}
