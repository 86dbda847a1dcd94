"""The user's own structures. Code hands them in before the first phase, so no backend can skip one.

They are paid for like any other structure, and never join the references.
"""

from collections.abc import Mapping
from functools import partial
from itertools import islice, product

from pymatgen.core import Element

from himatgen.agents.builder import Builder
from himatgen.config.tasks.names import MAX_ELEMENTS
from himatgen.config.tasks.task import Start, Task
from himatgen.crystals.balance import formula_balances
from himatgen.crystals.chemistry import cell_formula, roles, unlikeness
from himatgen.crystals.collect import Found, collect
from himatgen.crystals.geometry import geometry_problem
from himatgen.crystals.io.write import cif_text
from himatgen.crystals.symmetry import manageable, primitive
from himatgen.errors import HimatgenError
from himatgen.potentials.relaxer import Relaxer
from himatgen.screening.hull import atoms_in
from himatgen.screening.imports import file_stem
from himatgen.screening.validate import composition_problem, read_single
from himatgen.tools.catalogue import call_tool
from himatgen.tools.compute.relaxing import Submit
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.ledger import Ledger
from himatgen.tools.workbench import Assignment, Workbench

USER = "user"
CAUSE = "briefing"
MAX_STARTS = 50  # Every prompt lists them.
NEAREST = 3  # allowed elements that are tried in place of a foreign one
# What each adds to the elements' unlikeness: two becoming one, unbalanced charges, another group.
MERGING, UNBALANCED, OTHER_GROUP = 1.0, 2.0, 0.5


def _start(found: Found, task: Task) -> Start:
    structure = found.structure and manageable(found.structure)
    if structure is None or (problem := geometry_problem(structure)):
        cause = found.problem if structure is None else problem
        raise HimatgenError(f"start_from of {task.name}: cannot use {found.source}. {cause}")
    structure = primitive(structure)
    return Start(
        name=f"{USER}-{file_stem(found.source)}",
        source=found.source,
        formula=cell_formula(atoms_in(structure)),
        cif=cif_text(structure, "start"),
    )


def with_starts(task: Task, budget: int) -> Task:
    """The task with the structures that its `start_from` names."""
    if not task.start_from:
        return task
    most = min(MAX_STARTS, budget)
    if len(found := list(islice(collect(task.start_from), most + 1))) > most:
        raise HimatgenError(
            f"start_from of {task.name} holds more than {most} structures. Each costs a unit of "
            f"the budget, and a task takes up to {MAX_STARTS}. `himatgen screen` takes any number."
        )
    return task.model_copy(update={"starts": tuple(_start(item, task) for item in found)})


def exchanges(atoms: Mapping[str, int], task: Task) -> dict[str, str] | None:
    """The likeliest allowed elements for the foreign ones. None if nothing meets the task."""
    role = roles(atoms)

    def apart(old: str, new: str) -> float:
        other_group = Element(old).group != Element(new).group
        return unlikeness(old, new, role[old]) + OTHER_GROUP * other_group

    def after(changes: Mapping[str, str]) -> dict[str, int]:
        found: dict[str, int] = {}
        for symbol, count in atoms.items():
            new = changes.get(symbol, symbol)
            found[new] = found.get(new, 0) + count
        return found

    def cost(changes: Mapping[str, str]) -> float:
        new, unlike = after(changes), sum(map(apart, changes, changes.values()))
        return unlike - MERGING * len(new) + UNBALANCED * (not formula_balances(new))

    if not len(task.required_elements) <= len(atoms) <= MAX_ELEMENTS:
        return None
    # A required element that it lacks may take the place of any other.
    lacking = set(task.required_elements) - atoms.keys()

    def choices(old: str) -> list[str]:
        nearest = sorted(task.elements, key=partial(apart, old))[:NEAREST]
        return sorted({*([old] if old in task.elements else nearest), *lacking})

    options = (zip(atoms, new, strict=True) for new in product(*map(choices, atoms)))
    ranked = sorted(({a: b for a, b in pairs if a != b} for pairs in options), key=cost)
    return next((x for x in ranked if composition_problem(after(x), task) is None), None)


class _SubmitStart(Submit):
    def check(self, cif: str, task: Task) -> None:
        """No one could mend it now, and the user is owed its row."""


def hand_in_starts(budget: int, lab: Laboratory, relaxer: Relaxer) -> Ledger:
    """The ledger with which a search begins."""
    bench = Workbench(lab, relaxer, Ledger(), Assignment(USER, USER, 0, budget, (CAUSE,), {}, ()))
    call = Builder(partial(call_tool, bench), 0).call
    for start in lab.task.starts:
        if (changes := exchanges(atoms_in(read_single(start.cif)), lab.task)) is None:
            continue
        built = call("build_from_reference", reference_id=start.name, cause=CAUSE)
        if pairs := [{"old": old, "new": new} for old, new in changes.items()]:
            name = built["structure_id"]
            built = call("substitute_elements", structure_id=name, substitutions=pairs, cause=CAUSE)
        if name := built.get("structure_id"):
            # One that does not relax is submitted too, so that its row gives the reason.
            name = call("relax", structure_id=name).get("structure_id", name)
            _SubmitStart(structure_id=name, rationale=f"From the user's {start.source}.").step(
                bench
            )
    return bench.ledger()
