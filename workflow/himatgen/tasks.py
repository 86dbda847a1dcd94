"""What a run is asked to find."""

import re

from ase.data import chemical_symbols

from himatgen.storage import Record

MAX_ELEMENTS = 6
STABILITY_GOAL_EV_PER_ATOM = 0.10


class Task(Record):
    name: str
    goal: str
    elements: tuple[str, ...]
    # What agents are told to aim for. Reports count at `thresholds`, which agents never see.
    stability_goal_ev_per_atom: float = STABILITY_GOAL_EV_PER_ATOM

    @property
    def system(self) -> str:
        return "-".join(sorted(self.elements))


def canonical_system(text: str) -> str:
    """`li-p-s`, or the same with typographic dashes, as `Li-P-S`. The order is kept."""
    symbols = [part.strip().capitalize() for part in re.split("[-\u2010-\u2015\u2212]", text)]
    for symbol in symbols:
        if symbol not in chemical_symbols[1:]:
            raise ValueError(f"{symbol!r} is not an element; write a system as in Al-Li-V")
        if symbols.count(symbol) > 1:
            raise ValueError(f"{symbol} is named twice in {text}")
    if not 2 <= len(symbols) <= MAX_ELEMENTS:
        raise ValueError(f"a system has 2 to {MAX_ELEMENTS} elements, as in Al-Li-V")
    return "-".join(symbols)


def load_task(name: str) -> Task:
    elements = tuple(sorted(name.split("-")))
    goal = (
        f"Find crystals in the {'-'.join(elements)} system that are stable, distinct from one "
        "another and absent from the known structures. New compositions and new polymorphs both "
        "count. Use no other element."
    )
    return Task(name=name, goal=goal, elements=elements)
