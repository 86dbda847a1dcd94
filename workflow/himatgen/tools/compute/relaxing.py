"""Tools that draw on the relaxation budget."""

from pymatgen.core import Structure

from himatgen.config.tasks import Task
from himatgen.crystals.balance import charge_balanced
from himatgen.crystals.io.write import cif_text
from himatgen.errors import StructureError
from himatgen.progress import report_find
from himatgen.screening.candidate import Submission
from himatgen.screening.hull import NoReferenceError
from himatgen.screening.neutral_atoms import unearned_ev_per_atom
from himatgen.screening.reliability import UnreliableError, checked, trusted_position
from himatgen.screening.validate import read_single, validity_problem
from himatgen.storage import digest
from himatgen.tools.base import CifText, Name, Prose, Tool
from himatgen.tools.budget import ToolError
from himatgen.tools.compute.window import with_window
from himatgen.tools.joint_hull import UNEARNED, placed
from himatgen.tools.predicting import against_conditions
from himatgen.tools.workbench import Result, Workbench

_GIVE_ANOTHER = "Mend the CIF, or give a structure_id in its place"


def _position(bench: Workbench, structure: Structure, energy_ev_per_atom: float) -> Result:
    result: Result = {"energy_ev_per_atom": round(energy_ev_per_atom, 4)}
    hull, potential = bench.region(structure).hull, bench.lab.references.potential
    try:
        position = trusted_position(structure, energy_ev_per_atom, hull, potential)
    except UnreliableError as error:
        return {"status": "unreliable", "reason": str(error)}
    except NoReferenceError as error:
        return result | {"reason": str(error)}
    if unearned := round(unearned_ev_per_atom(structure, potential), 4):
        result[UNEARNED] = unearned
    return result | {
        "e_above_hull": round(position.e_above_hull, 4),
        "formation_energy_ev_per_atom": round(position.formation_energy_ev_per_atom, 4),
        "decomposition": {formula: round(x, 2) for formula, x in position.decomposition.items()},
    }


class Evaluate(Tool):
    """Energy, largest force and pressure of a structure as it stands. Costs a tenth of a unit."""

    name = "evaluate"
    structure_id: Name

    def run(self, bench: Workbench) -> Result:
        entry = bench.entry(self.structure_id)
        found = bench.evaluate(entry)
        result = bench.describe(entry.structure_id)
        del result["sites"]
        if found.energy_ev_per_atom is None:
            return result | {"status": "failed", "reason": found.reason}
        return result | {
            "status": "single_point",
            "max_force_ev_per_angstrom": round(found.max_force_ev_per_angstrom or 0.0, 3),
            "pressure_gpa": round(found.pressure_gpa or 0.0, 2),
            **_position(bench, entry.cell.to_structure(), found.energy_ev_per_atom),
        }


class HullDistance(Evaluate):
    """Energy above the reference hull in eV/atom, and what the structure would decompose into. For
    an unrelaxed structure this is an upper bound. It is charged like evaluate."""

    name = "hull_distance"


class Relax(Tool):
    """Relax cell and positions. Returns the relaxed structure under a new structure_id, with its
    distance from the references' hull and from the joint hull, any known structure that it matches,
    its electrochemical window, and the task's conditions that are unmet. Costs one unit, unless it
    was already paid for."""

    name = "relax"
    structure_id: Name

    def run(self, bench: Workbench) -> Result:
        entry = bench.entry(self.structure_id)
        found = checked(bench.relax(entry), bench.lab.references.potential)
        outcome: Result = {"status": found.status, "reason": found.reason}
        if found.status != "converged" or found.cell is None or found.energy_ev_per_atom is None:
            return bench.describe(entry.structure_id) | outcome
        relaxed = found.cell.to_structure()
        result = bench.add(relaxed, self.name, bench.step_id("r"), entry, paid=True) | outcome
        result |= _position(bench, relaxed, found.energy_ev_per_atom)
        if result["status"] == "unreliable":
            return result
        if "e_above_hull" in result:
            name = result["structure_id"]
            joint = bench.joint_distances({**placed(bench.calls), name: result}, [name])
            result["e_above_joint_hull"] = joint[name]
            report_find(result["formula"], result["e_above_hull"])
        region = bench.region(relaxed)
        result["reference_match"] = region.known.match(relaxed)
        if charge_balanced(relaxed) is False:
            result["charge_balanced"] = False
        result |= against_conditions(bench.lab, relaxed)
        return with_window(result, region.hull, bench.lab.task)


class Submit(Tool):
    """Add a structure to the final portfolio, by structure_id or as CIF text. Only submitted
    structures are screened, and a submission is final. It is free for a structure that was already
    paid for and for its relaxed form; any other costs one unit. An invalid one is refused."""

    name = "submit"
    structure_id: Name | None = None
    cif: CifText | None = None
    rationale: Prose = ""

    def run(self, bench: Workbench) -> Result:
        root = None
        if self.structure_id is not None and self.cif is None:
            entry = bench.entry(self.structure_id)
            name, key = entry.structure_id, entry.charge_key
            cif = cif_text(entry.cell.to_structure(), "submitted")
            root = bench.root(entry)
        elif self.cif is not None and self.structure_id is None:
            name, key, cif = bench.step_id("cif"), digest(self.cif), self.cif
        else:
            raise ToolError("Give either structure_id or cif, and null for the other.")
        self.check(cif, bench.lab.task)
        bench.submit(
            Submission(
                structure_id=name,
                source=bench.assignment.agent,
                cif=cif,
                rationale=self.rationale,
                built_from=root,
            ),
            key,
        )
        return {"structure_id": self.structure_id, "submitted_as": name}

    def check(self, cif: str, task: Task) -> None:
        """The screening's own first test, so that no unit buys a row with no verdict."""
        try:
            problem = validity_problem(read_single(cif), task)
        except StructureError as error:
            problem = str(error)
        if problem:
            remedy = f"Edit {self.structure_id} first" if self.structure_id else _GIVE_ANOTHER
            raise ToolError(f"{problem} {remedy}; nothing was submitted or charged.")
