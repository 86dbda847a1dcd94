"""The structure search as a tool. It pays for all that the potential evaluates."""

import threading
from typing import TYPE_CHECKING

from pydantic import Field
from pymatgen.core import Structure

from himatgen.config.tasks.names import atoms_of, canonical_formula, lowest_terms
from himatgen.crystals.symmetry import space_group
from himatgen.references.analogues import MAX_HOST_SITES
from himatgen.screening.validate import composition_problem
from himatgen.structure_search.observations import Observation, Strategy
from himatgen.tools.base import Cause, Name, Tool
from himatgen.tools.budget import POINTS_PER_UNIT, ToolError
from himatgen.tools.compute.relaxing import Relax, Submit
from himatgen.tools.ledger import OriginKind, space_group_origin
from himatgen.tools.workbench import Result, Workbench

if TYPE_CHECKING:
    from himatgen.tools.compute.search_run import SearchRun

MAX_ELEMENTS = 5  # The surrogate's weights grow as the cube of the elements.
MAX_RIVALS = 100
UNITS_PER_RELAXATION, UNITS_PER_RELAXATION_OF_A_RACE = 8, 5
# Half of a search holds Python's lock, so more of them at once would only cost memory.
_AT_ONCE = threading.BoundedSemaphore(3)
SHOWN = (
    *("structure_id", "result_id", "formula", "atoms", "space_group", "status", "e_above_hull"),
    *("e_above_joint_hull", "reference_match", "charge_balanced", "predicted", "unmet"),
)
NO_GAIN = {
    "note": "Nothing was relaxed: no sample both beat its formula's best and came near the joint "
    "hull. The samples are kept, and one more unit with no rivals relaxes a formula's lowest."
}


class SearchFormula(Tool):
    """Search a formula's structures. Thousands of symmetric cells, rigid units, hosts and mutants
    are ranked by cheap single points; the best one or two are relaxed and submitted. Calls add up,
    across phases too. A formula needs 4 to 8 units, or 20 and more if it has over 12 atoms."""

    name = "search_formula"
    formula: Name
    rivals: list[Name] = Field(
        default_factory=list,
        max_length=MAX_RIVALS,
        description="More formulas, about one a unit. The units go to those nearest the hull.",
    )
    units: int = Field(6, ge=1, le=100_000)
    favour: Strategy | None = Field(None, description="Twice as many trials of this kind.")
    cause: Cause

    def run(self, bench: Workbench) -> Result:
        from himatgen.tools.compute.search_run import SearchRun  # Its compiler is slow to load.

        named = [_atoms(bench, formula) for formula in (self.formula, *self.rivals)]
        formulas = [atoms for index, atoms in enumerate(named) if atoms not in named[:index]]
        if any(atoms.keys() != formulas[0].keys() for atoms in formulas):
            raise ToolError(
                "Rivals must have the same elements. Search the others in another call."
            )
        if (units := min(self.units, bench.allowance.left)) < 1:
            raise ToolError("Your budget is spent for this phase: a search needs a whole unit.")
        each = UNITS_PER_RELAXATION if len(formulas) == 1 else UNITS_PER_RELAXATION_OF_A_RACE
        relaxations, end = max(1, int(units) // each), bench.allowance.left - units
        with _AT_ONCE:
            run, rows = SearchRun(bench, formulas, self.favour), list[Result]()
            points = taken = run.sample(round((units - relaxations) * POINTS_PER_UNIT))
            while (left := bench.allowance.left - end) > 0.95 and len(rows) < relaxations:
                if best := run.to_relax(not rows):
                    rows.append(self._relaxed(bench, run, *best))
                elif self.rivals and taken and left > 1.95:  # The race goes on with that unit.
                    points += (taken := run.sample(POINTS_PER_UNIT))
                else:
                    break
            heights = {"at_most_above_joint_hull": run.heights()} if self.rivals else {}
        return {"single_points": points, "structures": rows} | heights | ({} if rows else NO_GAIN)

    def _relaxed(
        self, bench: Workbench, run: "SearchRun", structure: Structure, host: str | None
    ) -> Result:
        origin = host or space_group_origin(space_group(structure)[1])
        kind: OriginKind = "reference" if host else "space_group"
        built = bench.step(
            self.name,
            self.model_dump_json(exclude_defaults=True),
            lambda: bench.add(structure, self.name, self.cause, origin, kind=kind),
        )
        found = Relax(structure_id=built["structure_id"]).step(bench)
        row = {key: found[key] for key in (*SHOWN, "error") if key in found}
        if found.get("status") != "converged":
            return row | {"submitted": False}
        name = found["structure_id"]
        run.race.learn([Observation(bench.entry(name).cell, found["energy_ev_per_atom"])])
        if found["reference_match"]:
            return row | {"submitted": False}
        why = f"Among the lowest that the structure search found for {found['formula']}."
        return row | {
            "submitted": "error" not in Submit(structure_id=name, rationale=why).step(bench)
        }


def _atoms(bench: Workbench, formula: str) -> dict[str, int]:
    try:
        atoms = lowest_terms(atoms_of(canonical_formula(formula)))
    except ValueError as error:
        raise ToolError(f"Bad formula: {error}. Write one such as Na3YCl6.") from None
    if len(atoms) > MAX_ELEMENTS or sum(atoms.values()) > MAX_HOST_SITES:
        raise ToolError(
            f"The search takes at most {MAX_ELEMENTS} elements, and {MAX_HOST_SITES} atoms in a "
            f"formula unit. Build {formula} from a host instead."
        )
    if problem := composition_problem(atoms, bench.lab.task) or bench.lab.coverage_problem(atoms):
        raise ToolError(f"{formula}: {problem} Name another formula; nothing was charged.")
    return atoms
