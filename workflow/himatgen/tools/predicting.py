"""Predictions as several tools show them."""

from collections.abc import Mapping

from pymatgen.core import Structure

from himatgen.properties.conditions import unmet, values_of
from himatgen.properties.prediction import Prediction
from himatgen.tools.budget import ToolError
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.workbench import Result


def short(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.4g}")


def shown(predictions: Mapping[str, Prediction]) -> dict[str, float | None]:
    return {column: short(found.value) for column, found in predictions.items()}


def against_conditions(lab: Laboratory, structure: Structure) -> Result:
    """Nothing, for a task with no conditions."""
    if not lab.task.conditions:
        return {}
    found = lab.predictors.predict(structure, lab.task.columns)
    return {"predicted": shown(found), "unmet": list(unmet(lab.task, values_of(found)))}


def checked_columns(lab: Laboratory, columns: list[str]) -> list[str]:
    if unknown := [column for column in columns if column not in lab.predictors.quantities]:
        raise ToolError(
            f"Nothing predicts {unknown[0]!r}. Choose from: {', '.join(lab.predictors.quantities)}."
        )
    return columns
