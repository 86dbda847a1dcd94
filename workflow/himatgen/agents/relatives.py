"""The ideas for an open task: a host's elements give way to their chemical relatives."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations

from pymatgen.core import Element

from himatgen.agents.briefing import Template
from himatgen.agents.messages import Edit, Idea, Start
from himatgen.config.tasks import Task
from himatgen.crystals.chemistry import cell_formula, charge_imbalance, roles, unlikeness
from himatgen.tools.substitution import Substitution

RELATIVES = 6
MAX_UNLIKENESS = 1.2
MAX_IDEA_SITES = 20
TWIN_UNLIKENESS = 0.5  # as of Cl and Br, or of K and Cs, but not of Na and K


@cache
def holds_twins(elements: frozenset[str]) -> bool:
    """Two close elements of one group share their sites, so that is seldom a new compound."""
    role = roles(elements)
    return any(
        role[a] == role[b]
        and Element(a).group == Element(b).group
        and unlikeness(a, b, role[a]) < TWIN_UNLIKENESS
        for a, b in combinations(elements, 2)
    )


@cache
def _relatives(old: str, role: str, host: frozenset[str], allowed: tuple[str, ...]) -> list[str]:
    same_role = [e for e in allowed if e != old and roles([*host | {e}])[e] == role]
    near = sorted((unlikeness(old, e, role), e) for e in same_role)
    return [element for distance, element in near if distance <= MAX_UNLIKENESS]


def _balanced(atoms: Mapping[str, int], host: Template) -> bool:
    return len(atoms) > 1 and charge_imbalance(atoms) <= charge_imbalance(host.atoms)


def _replaced(atoms: Mapping[str, int], old: str, new: str, count: int) -> Counter[str]:
    return Counter(atoms) - Counter({old: count}) + Counter({new: count})


def _whole(start: Start, host: Template, old: str, new: str) -> Iterator[Idea]:
    atoms = _replaced(host.atoms, old, new, host.atoms[old])
    if _balanced(atoms, host):
        changed = (Substitution(old=old, new=new),)
        yield Idea(
            formula=cell_formula(atoms), start=start, template=host.name, substitutions=changed
        )


def _partial(
    start: Start, host: Template, old: str, new: str, relatives: Mapping[str, list[str]]
) -> Iterator[Idea]:
    """One site of several, or half of them; a change of charge is made good on other sites."""
    cells = 2 if host.atoms[old] == 1 else 1
    full = {element: n * cells for element, n in host.atoms.items()}
    for count in sorted(
        {1, full[old] // 2} if full[old] <= 4 else {full[old] // 2, full[old] // 3}
    ):
        atoms = _replaced(full, old, new, count)
        edits = [Edit(action="order", element=old, other=new, count=count, cells=cells)]
        if not _balanced(atoms, host):
            mends = (
                (other, partner)
                for other in full
                for partner in relatives[other][:RELATIVES]
                if other != old and full[other] > count and partner != old
                if _balanced(_replaced(atoms, other, partner, count), host)
            )
            if (mend := next(mends, None)) is None:
                continue
            atoms = _replaced(atoms, *mend, count)
            edits.append(Edit(action="order", element=mend[0], other=mend[1], count=count))
        if atoms.total() <= MAX_IDEA_SITES:
            yield Idea(
                formula=cell_formula(atoms), start=start, template=host.name, edits=tuple(edits)
            )


def ideas_from(start: Start, host: Template, task: Task) -> Iterator[Idea]:
    role = roles(host.atoms)
    elements = frozenset(host.atoms)
    relatives = {e: _relatives(e, role[e], elements, task.elements) for e in host.atoms}
    for old in host.atoms:
        found = 0
        for new in relatives[old]:
            ideas = [*_whole(start, host, old, new), *_partial(start, host, old, new, relatives)]
            yield from ideas
            if (found := found + bool(ideas)) == RELATIVES:
                break
