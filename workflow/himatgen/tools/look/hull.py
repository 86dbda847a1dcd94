"""Where the trajectory's structures stand now. Each new find may push earlier ones off the hull."""

from pydantic import Field

from himatgen.tools.base import Tool
from himatgen.tools.joint_hull import placed
from himatgen.tools.workbench import Result, Workbench


class ShowJointHull(Tool):
    """List the lowest relaxed structure of each formula, nearest first, with its present distance
    from the joint hull: that of the references, the portfolio and your own results. `searched`
    gives the formulas that have raced in search_formula, with how low each had come by then."""

    name = "show_joint_hull"
    count: int = Field(20, ge=1, le=1000)

    def run(self, bench: Workbench) -> Result:
        results, lowest = placed(bench.calls), dict[str, str]()
        for name in sorted(results, key=lambda name: results[name]["e_above_hull"]):
            lowest.setdefault(results[name]["formula"], name)
        distances = bench.joint_distances(results, lowest.values())
        nearest = sorted(distances.items(), key=lambda item: item[1])[: self.count]
        raced = (call.result.get("at_most_above_joint_hull", {}) for call in bench.calls)
        searched = {formula: x for heights in raced for formula, x in heights.items()}
        return {
            "structures": [
                {"structure_id": name, "formula": results[name]["formula"], "e_above_joint_hull": x}
                for name, x in nearest
            ],
            "searched": dict(sorted(searched.items(), key=lambda item: item[1])[: self.count]),
        }
