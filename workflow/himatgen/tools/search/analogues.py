"""The search for structures of other chemistry that might carry over."""

from ase.data import chemical_symbols
from pydantic import Field

from himatgen.tools.base import Name, Tool
from himatgen.tools.budget import ToolError
from himatgen.tools.hosts import reduced_formula, whole_atoms
from himatgen.tools.joint_hull import placed
from himatgen.tools.workbench import Result, Workbench


class FindAnalogues(Tool):
    """List hosts of other chemistry that may carry over to these elements, or to this one formula,
    the likeliest first. Each gives a different structure, and none a known one."""

    name = "find_analogues"
    elements: list[Name] = Field(default_factory=list, max_length=6)
    formula: Name | None = None
    one_for_each_formula: bool = False
    skip: int = Field(0, ge=0, le=10_000)
    count: int = Field(10, ge=1, le=1000)

    def run(self, bench: Workbench) -> Result:
        atoms = whole_atoms(self.formula or "")
        if self.formula and not atoms:
            raise ToolError("Write the formula with whole amounts, as in Na3YCl6.")
        if len(elements := set(atoms or self.elements)) < 2:
            raise ToolError("Name at least two different elements, or a formula.")
        if problem := bench.lab.task.chemistry_problem(elements):
            raise ToolError(f"{problem} Name other elements, or use search_collection.")
        tried, rows = _tried(bench), []
        formulas = {reduced_formula(x["atoms"]) for x in placed(bench.calls).values()}
        listed = bench.lab.likeliest(
            elements, self.skip + self.count, atoms, self.one_for_each_formula
        )
        for item in listed[self.skip :]:
            spent = (item.reference_id, frozenset(item.substitute.items())) in tried
            other = not spent and reduced_formula(whole_atoms(item.gives) or {}) in formulas
            marks = {"tried": spent or None, "formula_tried": other or None}
            rows.append(item.model_copy(update=marks).model_dump(exclude_none=True))
        return {"analogues": rows}


def _tried(bench: Workbench) -> set[tuple[str, frozenset[tuple[str, str]]]]:
    """The hosts and substitutions that the budget was spent on."""
    found = set()
    for entry in bench.paid_entries():
        if entry.tool == "relax":
            continue
        root = bench.ancestry(entry)[0]
        # A substitution keeps the order of the sites, and so does the swelling that may follow.
        if len(root.cell.numbers) == len(entry.cell.numbers):
            pairs = set(zip(root.cell.numbers, entry.cell.numbers, strict=True))
            changes = ((chemical_symbols[a], chemical_symbols[b]) for a, b in pairs if a != b)
            found.add((entry.origin, frozenset(changes)))
    return found
