"""Binary compounds that the references may lack.

Where one is missing, every ternary near it seems stable. The Materials Project has no Eu4P3 and
no Ca5P3, which lie 0.3 eV/atom below its hull, so the likeliest such binaries are tried as well.
"""

import itertools
import math
from collections.abc import Iterator, Mapping

from pymatgen.core import Element

from himatgen.agents.briefing import Briefing
from himatgen.agents.builder import Builder, idea_of
from himatgen.agents.rules.formulas import holds_free_element
from himatgen.agents.rules.options import LONG_SHOT, Option, reduced_formula
from himatgen.crystals.balance import HALOGENS, formula_balances
from himatgen.crystals.chemistry import atoms_of

RESULTS_FOR_EACH = 5  # so that these checks never take more than a fifth of the relaxations
FORMULAS = 6  # of each pair of elements
FORMULAS_IF_UNMIXED = 1  # Two elements with no known compound seldom have one.
ON_HULL_EV_PER_ATOM = 0.01
FIRST = 100.0  # Those that are due go before any other option.


def _share(atoms: Mapping[str, int], element: str) -> float:
    return atoms.get(element, 0) / sum(atoms.values())


def _is_credible(formula: str) -> bool:
    """Chalcogens and pnictogens mend a balance with bonds of their own; halogens seldom do. With no
    metal there is no anion, and yet the correction for one, so SI2 lies far too low."""
    atoms = atoms_of(formula)
    balances = atoms.keys().isdisjoint(("F", *HALOGENS)) or formula_balances(atoms)
    has_metal = any(Element(symbol).is_metal for symbol in atoms)
    return has_metal and balances and not holds_free_element(formula)


def _of_pair(tools: Builder, briefing: Briefing, pair: tuple[str, str]) -> Iterator[Option]:
    """A missing phase can lie the deeper, the farther its formula is from those on the hull."""
    on_hull = (x.atoms for x in briefing.references if x.height_ev_per_atom <= ON_HULL_EV_PER_ATOM)
    places = {0.0, 1.0, *(_share(atoms, pair[0]) for atoms in on_hull if atoms.keys() == {*pair})}
    count = FORMULAS if len(places) > 2 else FORMULAS_IF_UNMIXED
    for analogue, cause in tools.analogues(pair, count, one_for_each_formula=True):
        formula = reduced_formula(atoms := atoms_of(analogue.gives))
        gap = min(abs(_share(atoms, pair[0]) - place) for place in places)
        if gap and analogue.log_likelihood > LONG_SHOT and _is_credible(formula):
            idea = None if analogue.tried or analogue.formula_tried else idea_of(analogue)
            yield Option(idea, formula, FIRST + analogue.log_likelihood + math.log(gap), cause)


def competitors(tools: Builder, briefing: Briefing, results: int) -> list[Option]:
    """Those that are due after so many results, and are still untried."""
    due, elements = results // RESULTS_FOR_EACH, briefing.task.elements
    if not due or briefing.task.is_open or len(elements) < 3:
        return []
    found = (
        x for two in itertools.combinations(elements, 2) for x in _of_pair(tools, briefing, two)
    )
    return [x for x in sorted(found, key=lambda x: -x.log_likelihood)[:due] if x.idea]
