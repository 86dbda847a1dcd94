"""From hosts and substitutions to relaxed and submitted structures, in one call."""

import re

from pydantic import Field

from himatgen.crystals.chemistry import cell_formula
from himatgen.errors import StructureError
from himatgen.storage import Record
from himatgen.tools.base import Cause, Name, Tool
from himatgen.tools.budget import ToolError
from himatgen.tools.compute.relaxing import Relax, Submit
from himatgen.tools.edit.partial import Edit
from himatgen.tools.joint_hull import placed
from himatgen.tools.recipe import build
from himatgen.tools.workbench import Result, Workbench

MAX_TRIALS, MAX_RATIONALE = 100, 2000
_PAIR = re.compile(r"([A-Za-z]+)\s*(?::|=|-?>|→)\s*([A-Za-z]+)")
_COPIED = ("structure_id", "space_group", "e_above_hull", "charge_balanced", "predicted", "unmet")


class Trial(Record):
    host: Name
    substitute: Name = Field("", description="old:new, as in `Rb:K Se:S`")
    edits: list[Edit] = Field(default_factory=list, max_length=4)

    def mapping(self) -> dict[str, str]:
        pairs = _PAIR.findall(self.substitute)
        if _PAIR.sub("", self.substitute).strip(" ,;") or len(dict(pairs)) < len(pairs):
            raise ToolError(
                "Write `substitute` as old:new, as in `Rb:K Se:S`, and replace each element once. "
                "To split an element's sites, add an `order` edit."
            )
        return dict(pairs)


class TryStructures(Tool):
    """Build, relax and submit structures in order, at one unit each, until the budget ends. One
    that is invalid, known or already tried costs nothing, so list a few spare. A host is a
    reference_id, any known compound's formula (`TiO2`, `TiO2 136`), a structure type (`spinel`) or
    a structure_id. A relaxed one with no change is rattled, to let it lower its symmetry."""

    name = "try_structures"
    trials: list[Trial] = Field(min_length=1, max_length=MAX_TRIALS)
    rationale: str = ""
    cause: Cause

    def run(self, bench: Workbench) -> Result:
        rows: list[Result] = []
        for trial in self.trials:
            if bench.allowance.left < 1:
                break
            try:
                rows.append({"host": trial.host} | self._tried(bench, trial))
            except (ToolError, StructureError) as error:
                rows.append({"host": trial.host, "note": str(error)})
        if not rows:
            raise ToolError("Your budget is spent for this phase. Report what you found.")
        # Only now, as a later find of the batch may have pushed an earlier one off the hull.
        names = [row["structure_id"] for row in rows if "e_above_hull" in row]
        joint = bench.joint_distances(placed(bench.calls), names)
        for row in rows:
            if "e_above_hull" in row:
                row["e_above_joint_hull"] = joint[row["structure_id"]]
        left_out = len(self.trials) - len(rows)
        return {"relaxed": rows} | ({"not_reached": left_out} if left_out else {})

    def _tried(self, bench: Workbench, trial: Trial) -> Result:
        name = build(bench, trial.host, trial.mapping(), trial.edits, self.cause)
        found = Relax(structure_id=name).step(bench)
        if "error" in found:
            raise ToolError(found["error"])
        row = {"formula": cell_formula(found["atoms"])}
        row |= {key: found[key] for key in _COPIED if key in found}
        if found["status"] != "converged":
            return row | {"note": f"Not submitted, as it is {found['status']}. {found['reason']}"}
        if known := found["reference_match"]:
            return row | {"note": f"Not submitted, as it became the known structure {known}."}
        why = f"{trial.host} {trial.substitute}".strip() + f". {self.rationale[:MAX_RATIONALE]}"
        submitted = Submit(structure_id=found["structure_id"], rationale=why.strip()).step(bench)
        note = submitted.get("error") or found["reason"]
        return row | ({"note": note} if note else {})
