"""The ideas that rules can have: substitution, ordering, insertion and symmetric search."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from himatgen.agents.briefing import Template
from himatgen.agents.messages import Edit, Idea, Start
from himatgen.crystals.chemistry import (
    MIXED_VALENCE,
    anions,
    cell_formula,
    charge_imbalance,
    electronegativity,
    roles,
)
from himatgen.tools.substitution import Substitution

MAX_METAL_SITES = 16
MAX_IONIC_SITES = 30  # Open ionic frameworks cost a potential less per atom.
MAX_SEARCH_SITES = 12
MAX_IMBALANCE = 0.15  # Beyond it, an idea is not worth a pod's time.
# Groups in which inorganic crystals often form, from monoclinic to cubic.
SEARCH_GROUPS = (12, 14, 62, 63, 71, 123, 129, 139, 148, 164, 166, 187, 191, 194, 216, 221, 225)


def _max_sites(elements: Sequence[str]) -> int:
    return MAX_IONIC_SITES if anions(elements) else MAX_METAL_SITES


def _worth_saying(atoms: Mapping[str, int], elements: Sequence[str]) -> bool:
    """Subsystems are the best explored, so an idea uses three elements, or both of a binary."""
    return (
        len(atoms) >= min(3, len(elements))
        and sum(atoms.values()) <= _max_sites(elements)
        and charge_imbalance(atoms) <= MAX_IMBALANCE
    )


def substitutions(start: Start, host: Template, elements: Sequence[str]) -> Iterator[Idea]:
    """Every way to give a structure type the system's elements, anions staying anions."""
    old_roles, new_roles = roles(host.atoms), roles(elements)
    options = [[e for e in elements if new_roles[e] == old_roles[old]] for old in host.atoms]
    for choice in itertools.product(*options):
        pairs = list(zip(host.atoms, choice, strict=True))
        atoms: Counter[str] = Counter()
        for old, new in pairs:
            atoms[new] += host.atoms[old]
        changed = tuple(Substitution(old=old, new=new) for old, new in pairs if old != new)
        if changed and _worth_saying(atoms, elements):
            yield Idea(
                formula=cell_formula(atoms), start=start, template=host.name, substitutions=changed
            )


def _compensated(
    atoms: Counter[str], edit: Edit
) -> Iterator[tuple[Counter[str], tuple[Edit, ...]]]:
    """The atoms as they are and, if their charge is off, with the fewest vacancies that mend it."""
    yield atoms, ()
    if charge_imbalance(atoms) == 0:
        return
    # Not the sites that the edit has just filled or emptied.
    for element in (e for e in atoms if e != (edit.other or edit.element)):
        present = atoms[element]
        for count in range(1, min(present // 2, 4) + 1):
            if charge_imbalance(mended := atoms - Counter({element: count})) == 0:
                yield mended, (Edit(action="order", element=element, other=None, count=count),)
                break


def site_orderings(start: Start, host: Template, elements: Sequence[str]) -> Iterator[Idea]:
    """Part of one sublattice given to a like element or, in an ionic host, left vacant."""
    role = roles(elements)
    for cells in range(1, min(_max_sites(elements) // sum(host.atoms.values()), 8) + 1):
        full = Counter({element: n * cells for element, n in host.atoms.items()})
        for element, present in full.items():
            others: list[str | None] = [e for e in elements if e != element]
            others = [e for e in others if e and role[e] == role[element]]
            if role[element] != "metal":
                others.append(None)
            for other, count in itertools.product(others, range(1, min(present // 2, 4) + 1)):
                edit = Edit(action="order", element=element, other=other, count=count, cells=cells)
                changed = (
                    full - Counter({element: count}) + Counter({other: count} if other else {})
                )
                for atoms, vacancies in _compensated(changed, edit):
                    if _worth_saying(atoms, elements):
                        yield Idea(
                            formula=cell_formula(atoms),
                            start=start,
                            template=host.name,
                            edits=(edit, *vacancies),
                        )


def searches(elements: Sequence[str]) -> Iterator[Idea]:
    """Simple charge-neutral formulas, each in the common space groups."""
    for subset in itertools.combinations(elements, min(3, len(elements))):
        for counts in itertools.product(range(1, 8), repeat=len(subset)):
            atoms = dict(zip(subset, counts, strict=True))
            simple = sum(counts) <= (MAX_SEARCH_SITES if anions(subset) else 6)
            if simple and math.gcd(*counts) == 1 and charge_imbalance(atoms) == 0:
                times = 2 if 2 * sum(counts) <= MAX_SEARCH_SITES else 1
                formula = cell_formula({element: n * times for element, n in atoms.items()})
                for group in SEARCH_GROUPS:
                    yield Idea(formula=formula, start="space_group", template=str(group))


def insertions(start: Start, host: Template, elements: Sequence[str]) -> Iterator[Idea]:
    """The most mobile cation put into an ionic host's voids, where the charges can follow."""
    cations = [element for element, role in roles(elements).items() if role == "cation"]
    if not cations or not anions(host.atoms):
        return
    guest = min(cations, key=electronegativity)
    for cells, count in ((1, 1), (1, 2), (2, 1), (2, 3)):
        atoms = Counter({e: n * cells for e, n in host.atoms.items()}) + Counter({guest: count})
        if _worth_saying(atoms, elements) and charge_imbalance(atoms) <= MIXED_VALENCE:
            edit = Edit(action="insert", element=guest, other=None, count=count, cells=cells)
            yield Idea(formula=cell_formula(atoms), start=start, template=host.name, edits=(edit,))


def swaps(host: Template) -> Iterator[Idea]:
    """Another order of a relaxed structure's like elements."""
    role = roles(host.atoms)
    for first, second in itertools.combinations(host.atoms, 2):
        # With one site each, a swap would be the exchange that `substitutions` gives.
        if role[first] == role[second] and host.atoms[first] + host.atoms[second] > 2:
            yield Idea(
                formula=cell_formula(host.atoms),
                start="structure",
                template=host.name,
                edits=(Edit(action="swap", element=first, other=second),),
            )
