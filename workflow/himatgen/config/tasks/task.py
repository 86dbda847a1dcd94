"""A design goal: its text for the agents, and the explicit terms that code checks."""

import re
from collections.abc import Set

from ase.data import chemical_symbols

from himatgen.config.quantities import Quantity
from himatgen.config.tasks.families import FAMILIES
from himatgen.storage import Record

MAX_ELEMENTS = 6
STABILITY_GOAL_EV_PER_ATOM = 0.10


class Condition(Record):
    """Bounds on a quantity, in its own unit. Both are inclusive."""

    quantity: Quantity
    min: float | None = None
    max: float | None = None

    def holds(self, value: float | None) -> bool:
        if value is None:
            return False
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)

    def __str__(self) -> str:
        if self.min is not None and self.max is not None:
            bounds = f"from {self.min:g} to {self.max:g}"
        else:
            bounds = f">= {self.min:g}" if self.min is not None else f"<= {self.max:g}"
        return f"{self.quantity} {bounds} {self.quantity.unit}".strip()


class Task(Record):
    name: str
    goal: str
    elements: tuple[str, ...]  # all that are allowed
    # What agents are told to aim for. Reports count at `thresholds`, which agents never see.
    stability_goal_ev_per_atom: float = STABILITY_GOAL_EV_PER_ATOM
    families: tuple[str, ...] = ()
    max_elements: int = MAX_ELEMENTS
    conditions: tuple[Condition, ...] = ()

    @property
    def system(self) -> str:
        return "-".join(sorted(self.elements))

    @property
    def is_open(self) -> bool:
        """Too many elements for one hull: each system gets its own when a structure enters it."""
        return len(self.elements) > MAX_ELEMENTS

    @property
    def columns(self) -> list[str]:
        return [condition.quantity.column for condition in self.conditions]

    def chemistry_problem(self, elements: Set[str]) -> str | None:
        if foreign := ", ".join(sorted(elements - set(self.elements))):
            if self.is_open:
                return f"It holds {foreign}, which the task {self.name} does not allow."
            return f"It holds {foreign}, outside the {self.system} system."
        if len(elements) > self.max_elements:
            return f"It holds {len(elements)} elements, and the task allows {self.max_elements}."
        if self.families and not any(FAMILIES[name].holds(elements) for name in self.families):
            return f"It is no {self._families()}."
        return None

    def _families(self) -> str:
        return " or ".join(f"{name} ({FAMILIES[name]})" for name in self.families)

    def statement(self) -> str:
        """The whole task, as agents and readers are told it."""
        limit = f" At most {self.max_elements} in one crystal."
        lines = [
            self.goal,
            f"Allowed elements: {' '.join(self.elements)}."
            + (limit if self.max_elements < len(self.elements) else ""),
            f"Stability goal: at most {self.stability_goal_ev_per_atom:g} eV/atom above the hull.",
        ]
        if self.families:
            lines.append(f"Family: {self._families()}.")
        if self.conditions:
            terms = "; ".join(f"{c} [{c.quantity.column}]" for c in self.conditions)
            lines.append(
                f"One and the same relaxed structure must meet all of: {terms}. Where a predictor "
                "gives no value, the condition is not met."
            )
        return "\n".join(lines)


def element_symbol(text: str) -> str:
    if (symbol := text.strip().capitalize()) not in chemical_symbols[1:]:
        raise ValueError(f"{symbol!r} is not an element")
    return symbol


def canonical_system(text: str) -> str:
    """`li-p-s`, or the same with typographic dashes, as `Li-P-S`. The order is kept."""
    symbols = [element_symbol(part) for part in re.split("[-\u2010-\u2015\u2212]", text)]
    for symbol in symbols:
        if symbols.count(symbol) > 1:
            raise ValueError(f"{symbol} is named twice in {text}")
    if not 2 <= len(symbols) <= MAX_ELEMENTS:
        raise ValueError(f"a system has 2 to {MAX_ELEMENTS} elements")
    return "-".join(symbols)


def system_task(name: str) -> Task:
    elements = tuple(sorted(name.split("-")))
    goal = (
        f"Find crystals in the {'-'.join(elements)} system that are stable, distinct from one "
        "another and absent from the known structures. New compositions and new polymorphs both "
        "count. Use no other element."
    )
    return Task(name=name, goal=goal, elements=elements)
