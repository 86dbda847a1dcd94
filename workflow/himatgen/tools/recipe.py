"""A host with substitutions and edits, built by the ordinary tools, one step of the ledger each."""

from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from himatgen.config import describe_errors
from himatgen.crystals.build.edit import present_element, voids, within
from himatgen.screening.validate import validity_problem
from himatgen.tools.base import Tool
from himatgen.tools.budget import ToolError
from himatgen.tools.build.crystals import BuildFromReference
from himatgen.tools.edit import crystals as tools
from himatgen.tools.edit.partial import Edit
from himatgen.tools.joint_hull import placed
from himatgen.tools.look.checks import FindMatches
from himatgen.tools.substitution import Substitution
from himatgen.tools.workbench import Workbench

MAX_CELLS, MAX_INSERTED = 16, 24
RATTLE_ANGSTROM = 0.15
DOUBLED_UP_TO_SITES = 10  # before a rattle, so that neighbouring units can tilt against each other


class Recipe:
    """Each change makes a new structure, and `name` is the id of the latest."""

    def __init__(self, bench: Workbench, host: str, cause: str) -> None:
        self._bench, self._cause, self.name = bench, cause, host
        if host.startswith("s-"):
            bench.entry(host)
        else:
            self._take(BuildFromReference(reference_id=host[:100], cause=cause))

    def _take(self, tool: Tool) -> None:
        if "error" in (result := tool.step(self._bench)):
            raise ToolError(result["error"])
        self.name = result["structure_id"]

    def _edit(self, tool: type[tools.EditTool], **arguments: object) -> None:
        given = {"structure_id": self.name, "cause": self._cause, **arguments}
        try:
            checked = tool.model_validate(given)
        except ValidationError as error:
            raise ToolError(f"Put right: {'; '.join(describe_errors(error)[:3])}") from None
        self._take(checked)

    def change(self, mapping: Mapping[str, str], edits: Sequence[Edit]) -> None:
        if changes := [Substitution(old=a, new=b) for a, b in mapping.items() if a != b]:
            self._edit(tools.SubstituteElements, substitutions=changes)
        for edit in edits:
            {"order": self._order, "swap": self._swap, "insert": self._insert}[edit.action](edit)

    def _order(self, edit: Edit) -> None:
        amounts = {"count": edit.count, "cells": edit.cells}
        self._edit(tools.OrderSites, element=edit.element, replacement=edit.other, **amounts)

    def _swap(self, edit: Edit) -> None:
        structure = self._bench.structure(self.name)
        elements = (present_element(structure, text or "") for text in (edit.element, edit.other))
        first, second = (structure.atomic_numbers.index(element.Z) for element in elements)
        self._edit(tools.SwapSites, first=first, second=second)

    def _insert(self, edit: Edit) -> None:
        count = within(edit.count, "The number of inserted atoms", 1, MAX_INSERTED)
        cells = within(edit.cells, "The number of cells", 1, MAX_CELLS)
        for factor in range(2, cells + 1):
            while cells % factor == 0:
                cells //= factor
                self._lengthen(factor)
        for _ in range(count):
            [void] = voids(self._bench.structure(self.name), 1)
            self._edit(tools.AddSite, element=edit.element, frac_coords=void)

    def _lengthen(self, factor: int) -> None:
        lengths = self._bench.structure(self.name).lattice.abc
        repeats = [factor if axis == lengths.index(min(lengths)) else 1 for axis in range(3)]
        self._edit(tools.MakeSupercell, repeats=repeats)

    def rattle(self) -> None:
        while len(self._bench.entry(self.name).cell.numbers) <= DOUBLED_UP_TO_SITES:
            self._lengthen(2)
        self._edit(tools.ApplyStrain, strain=[0] * 6, rattle_angstrom=RATTLE_ANGSTROM)

    def require_valid_and_new(self) -> None:
        if problem := validity_problem(self._bench.structure(self.name), self._bench.lab.task):
            raise ToolError(f"{problem} Change the host, the substitution or the edits.")
        found = FindMatches(structure_id=self.name).step(self._bench)
        if known := found.get("reference_match"):
            raise ToolError(f"That is the known structure {known}. Try another.")
        if earlier := found.get("earlier_match"):
            relaxed = (x for x in self._bench.paid_entries() if x.parent == earlier)
            name = next((x.structure_id for x in relaxed if x.tool == "relax"), earlier)
            height = placed(self._bench.calls).get(name, {}).get("e_above_joint_hull")
            then = "" if height is None else f", which lay {height:.3f} above the joint hull"
            raise ToolError(f"That was already tried, as {name}{then}. Try another.")


def build(
    bench: Workbench, host: str, mapping: Mapping[str, str], edits: Sequence[Edit], cause: str = ""
) -> str:
    """The id of a structure that is worth a relaxation. A relaxed host with no change is rattled.

    Raises ToolError or StructureError for one that cannot be built, is known or was tried.
    """
    recipe = Recipe(bench, host, cause)
    recipe.change(mapping, edits)
    if bench.entry(recipe.name).tool == "relax":
        recipe.rattle()
    else:
        recipe.require_valid_and_new()
    return recipe.name
