"""Tools that ask the fitted predictors. They use no potential, and are free."""

from collections.abc import Mapping

from pydantic import Field
from pymatgen.core import Structure

from himatgen.crystals.geometry import geometry_problem
from himatgen.properties.conditions import unmet, values_of
from himatgen.properties.prediction import Prediction
from himatgen.tools.base import Name, Tool
from himatgen.tools.budget import ToolError
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.workbench import Result, Workbench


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


def _told(found: Prediction) -> Result:
    if found.value is None:
        return {"level": found.level, "value": None, "reason": found.reason}
    interval = [short(found.low), short(found.high)] if found.low is not None else None
    return {"level": found.level, "value": short(found.value), "interval_90": interval}


def _predict(bench: Workbench, structure_id: str, columns: list[str]) -> dict[str, Prediction]:
    structure = bench.structure(structure_id)
    if problem := geometry_problem(structure):
        raise ToolError(problem)
    return bench.lab.predictors.predict(structure, columns)


class PredictProperties(Tool):
    """Predict properties with fitted models, each at a named level of theory, and list the task's
    conditions that are unmet. Free. Only the relaxed structure counts, so before relax it is a
    guide."""

    name = "predict_properties"
    structure_id: Name
    columns: list[Name] = Field(
        default_factory=list, max_length=20, description="Empty: the task's, or else all."
    )

    def run(self, bench: Workbench) -> Result:
        lab = bench.lab
        asked = checked_columns(lab, self.columns) + lab.task.columns
        found = _predict(
            bench, self.structure_id, list(dict.fromkeys(asked or lab.predictors.quantities))
        )
        return {
            "structure_id": self.structure_id,
            "predictions": {column: _told(prediction) for column, prediction in found.items()},
            "unmet": list(unmet(lab.task, values_of(found))),
        }


class PredictSynthesizability(Tool):
    """Score from 0 to 1 how much a structure resembles those that have been made. It ranks, and is
    no probability of success. Free."""

    name = "predict_synthesizability"
    structure_id: Name

    def run(self, bench: Workbench) -> Result:
        found = _predict(bench, self.structure_id, ["synthesizability"])["synthesizability"]
        return {"structure_id": self.structure_id, "synthesizability": _told(found)}
