"""The search for structures of other chemistry that might carry over."""

from typing import Literal

from pydantic import Field

from himatgen.crystals.chemistry import cell_formula
from himatgen.references.analogues import Analogue
from himatgen.tools.base import Name, Tool
from himatgen.tools.budget import ToolError
from himatgen.tools.workbench import Result, Workbench


class FindAnalogues(Tool):
    """List low-hull structures from the whole collection that would be charge-balanced with these
    elements, the likeliest first. Build one with build_from_reference, then substitute_elements."""

    name = "find_analogues"
    elements: list[Name] = Field(min_length=2, max_length=6)
    order: Literal["likelihood", "environments"] = Field(
        "likelihood",
        description="environments also weighs the environment_misfit, and finds far more that "
        "are stable. It needs the task to be one chemical system, and all its elements.",
    )
    skip: int = Field(0, ge=0, le=10_000)
    count: int = Field(10, ge=1, le=100)

    def run(self, bench: Workbench) -> Result:
        if len(elements := set(self.elements)) < 2:
            raise ToolError("Name at least two different elements.")
        if problem := bench.lab.task.chemistry_problem(elements):
            raise ToolError(problem)
        if self.order == "likelihood":
            found = bench.lab.analogues.likeliest(elements, self.skip + self.count)
            return {"analogues": [_row(item) for item in found[self.skip :]]}
        if bench.lab.task.is_open or elements != set(bench.lab.task.elements):
            raise ToolError("Only the task's own system has that order. Use likelihood.")
        fits = bench.lab.fitting_analogues()[self.skip : self.skip + self.count]
        return {
            "analogues": [
                _row(item) | {"space_group": group, "environment_misfit": misfit}
                for item, group, misfit in fits
            ]
        }


def _row(item: Analogue) -> Result:
    return {
        "reference_id": item.host.name,
        "its_formula": cell_formula(item.host.atoms),
        "substitute": {old: new for old, new in item.mapping.items() if old != new},
        "gives": cell_formula(item.atoms),
        "log_likelihood": round(item.log_likelihood, 1),
    }
