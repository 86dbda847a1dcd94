"""Turns an idea into tool calls, and works around what the tools object to."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any

from himatgen.agents.backend import CallTool
from himatgen.agents.messages import Edit, Idea
from himatgen.config.tasks import Task
from himatgen.crystals.chemistry import atoms_of
from himatgen.properties.conditions import shortfall
from himatgen.tools.substitution import Substitution

Result = dict[str, Any]
MAX_VARIANTS = 3
PAGE = 100
CROWDED_ATOMS = 5000  # The hull of Si-O alone, with 20,000, takes longer than a whole search.
# Relaxing changes a prediction, so a structure that misses a condition by less is still tried.
MAX_SHORTFALL = 0.08


def _is_new(matches: Result) -> bool:
    return not any(matches.get(key) for key in ("error", "reference_match", "earlier_match"))


class Builder:
    def __init__(self, call_tool: CallTool, seed: int) -> None:
        self._call_tool, self._seed = call_tool, seed

    def call(self, tool: str, **arguments: Any) -> Result:
        return self._call_tool(tool, json.dumps(arguments))

    def analogues(
        self, elements: Sequence[str], **order: str
    ) -> Iterator[tuple[Idea, Result, str]]:
        """Each as an idea, with its row and the id of the result that listed it."""
        for skip in itertools.count(0, PAGE):
            page = self.call("find_analogues", elements=elements, skip=skip, count=PAGE, **order)
            for row in (rows := page.get("analogues", ())):
                changes = tuple(Substitution(old=a, new=b) for a, b in row["substitute"].items())
                host, formula = row["reference_id"], row["gives"]
                idea = Idea(
                    formula=formula, start="reference", template=host, substitutions=changes
                )
                yield idea, row, page["result_id"]
            if len(rows) < PAGE:
                return

    def variants(self, idea: Idea, cause: str) -> Iterator[Result]:
        """What `check_geometry` says of each valid way to build this idea."""
        varies = bool(idea.edits) or idea.start == "space_group"
        for variant in range(MAX_VARIANTS if varies else 1):
            built = self._build(idea, cause, variant)
            if "error" in built or (check := self._made_valid(built["structure_id"])) is None:
                return
            yield check

    def is_new(self, name: str) -> bool:
        return _is_new(self.call("find_matches", structure_id=name))

    def build_new(self, idea: Idea, cause: str, shun_crowds: bool = False) -> str | None:
        """The id of a valid structure for this idea that is neither known nor already tried."""
        for check in self.variants(idea, cause):
            matches = self.call("find_matches", structure_id=check["structure_id"])
            if shun_crowds and matches.get("reference_atoms", 0) > CROWDED_ATOMS:
                return None
            if _is_new(matches):
                return str(check["structure_id"])
        return None

    def may_meet_conditions(self, name: str, task: Task) -> bool:
        """Predictions are free, and a relaxation is not."""
        if not task.conditions:
            return True
        found = self.call("predict_properties", structure_id=name).get("predictions", {})
        values = {column: prediction["value"] for column, prediction in found.items()}
        return shortfall(task, values) <= MAX_SHORTFALL

    def _made_valid(self, name: str) -> Result | None:
        check = self.call("check_geometry", structure_id=name)
        if check["problem"] is None:
            return check
        swollen = self.call(
            "apply_strain", structure_id=name, strain=[0.1] * 3 + [0] * 3, cause=check["result_id"]
        )
        if "error" in swollen:
            return None
        check = self.call("check_geometry", structure_id=swollen["structure_id"])
        return None if check["problem"] else check

    def _build(self, idea: Idea, cause: str, variant: int) -> Result:
        if idea.start == "space_group":
            return self.call(
                "symmetric_search",
                atoms=[{"element": e, "count": n} for e, n in atoms_of(idea.formula).items()],
                space_group=int(idea.template),
                seed=self._seed + variant,
                cause=cause,
            )
        if idea.start == "prototype":
            built = self.call("build_from_prototype", prototype=idea.template, cause=cause)
        elif idea.start == "reference":
            built = self.call("build_from_reference", reference_id=idea.template, cause=cause)
        else:
            built = self.call("check_geometry", structure_id=idea.template)
        if idea.substitutions and "error" not in built:
            built = self.call(
                "substitute_elements",
                structure_id=built["structure_id"],
                substitutions=[dict(item) for item in idea.substitutions],
                cause=cause,
            )
        for index, edit in enumerate(idea.edits):
            if "error" not in built:
                built = self._edit(built, edit, cause, variant if index == 0 else 0)
        return built

    def _edit(self, built: Result, edit: Edit, cause: str, variant: int) -> Result:
        name = built["structure_id"]
        if edit.action == "insert":
            return self._insert(built, edit, cause, variant)
        if edit.action == "order":
            return self.call(
                "order_sites",
                structure_id=name,
                element=edit.element,
                replacement=edit.other,
                count=edit.count,
                cells=edit.cells,
                variant=variant,
                cause=cause,
            )
        sites = ([s[0] for s in built["sites"] if s[1] == e] for e in (edit.element, edit.other))
        pairs = list(itertools.product(*sites))
        first, second = pairs[variant * len(pairs) // MAX_VARIANTS]
        return self.call("swap_sites", structure_id=name, first=first, second=second, cause=cause)

    def _insert(self, built: Result, edit: Edit, cause: str, variant: int) -> Result:
        if edit.cells > 1:
            lengths = built["lengths_angstrom"]
            repeats = [
                edit.cells if axis == lengths.index(min(lengths)) else 1 for axis in range(3)
            ]
            name = built["structure_id"]
            built = self.call("make_supercell", structure_id=name, repeats=repeats, cause=cause)
        for _ in range(edit.count):
            if "error" in built:
                break
            name = built["structure_id"]
            voids = self.call("check_geometry", structure_id=name, voids=variant + 1).get("voids")
            if not voids:
                return {"error": "There is no void."}
            built = self.call(
                "add_site",
                structure_id=name,
                element=edit.element,
                frac_coords=voids[-1],
                cause=cause,
            )
        return built
