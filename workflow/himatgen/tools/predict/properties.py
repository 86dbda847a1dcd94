"""A structure's properties and its synthesizability."""

from pydantic import Field

from himatgen.properties.conditions import unmet, values_of
from himatgen.properties.prediction import Prediction
from himatgen.tools.base import Name, Tool
from himatgen.tools.predicting import checked_columns, short
from himatgen.tools.workbench import Result, Workbench


def _with_interval(found: Prediction) -> Result:
    if found.value is None:
        return {"level": found.level, "value": None, "reason": found.reason}
    interval = [short(found.low), short(found.high)] if found.low is not None else None
    return {"level": found.level, "value": short(found.value), "interval_90": interval}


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
        columns = list(dict.fromkeys(asked or lab.predictors.quantities))
        found = lab.predictors.predict(bench.sound_structure(self.structure_id), columns)
        return {
            "structure_id": self.structure_id,
            "predictions": {
                column: _with_interval(prediction) for column, prediction in found.items()
            },
            "unmet": list(unmet(lab.task, values_of(found))),
        }


class PredictSynthesizability(Tool):
    """Score from 0 to 1 how much a structure resembles those that have been made. It ranks, and is
    no probability of success. Free."""

    name = "predict_synthesizability"
    structure_id: Name

    def run(self, bench: Workbench) -> Result:
        structure = bench.sound_structure(self.structure_id)
        found = bench.lab.predictors.predict(structure, ["synthesizability"])["synthesizability"]
        return {"structure_id": self.structure_id, "synthesizability": _with_interval(found)}
