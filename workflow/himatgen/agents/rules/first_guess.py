"""A first guess at what an idea would give, from the briefing alone.

The coefficients are rules of thumb, fitted to nothing. They only decide what is computed first.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from himatgen.agents import relatives
from himatgen.agents.briefing import Briefing, Template
from himatgen.agents.messages import Idea, Start
from himatgen.agents.rules import routes
from himatgen.crystals import chemistry
from himatgen.properties.conditions import shortfall

MAX_HOST_EV_PER_ATOM = 0.10
# A value that clears its bound by less than this share of it may not survive a change.
MARGIN = 0.1
DENSITY = "density_g_cm3"  # the one property that follows from the masses
UNKNOWN_SHORTFALL = 0.3  # for each condition, where no host gives a hint


@dataclass(frozen=True)
class Assessment:
    atoms: dict[str, int]
    host: Template | None
    size_misfit: float  # in units of log radius
    bond_misfit: float  # in units of electronegativity
    imbalance: float
    changed_share: float
    gap: float  # composition distance to the nearest known phase
    guess_ev_per_atom: float
    guess_shortfall: float  # from the task's conditions


def _misfit(pairs: list[tuple[str, str]], old: dict[str, str], new: dict[str, str]) -> np.ndarray:
    """For each pair, the change in log radius and in electronegativity."""
    return np.array(
        [
            (
                math.log(chemistry.radius(b, new[b]) / chemistry.radius(a, old[a])),
                chemistry.electronegativity(b) - chemistry.electronegativity(a),
            )
            for a, b in pairs
        ]
    )


def _mean_mass(atoms: dict[str, int]) -> float:
    return sum(chemistry.mass(element) * n for element, n in atoms.items()) / sum(atoms.values())


class IdeaPool:
    """What follows from a briefing alone, and so is the same for every agent."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing, self.task = briefing, briefing.task
        self.templates = {("prototype", t.name): t for t in briefing.prototypes}
        self.templates |= {("reference", t.name): t for t in briefing.references}
        self._known = np.array([self.shares(t.atoms) for t in briefing.references])
        self._gaps: dict[str, float] = {}
        self.assessments = {
            idea: self.assess(idea, self.templates.get((idea.start, idea.template)))
            for idea in self._first_ideas()
            if self.allows(idea)
        }

    def _first_ideas(self) -> Iterator[Idea]:
        if not self.task.is_open:
            yield from routes.searches(self.task.elements)
            for template in self.briefing.prototypes:
                yield from routes.substitutions("prototype", template, self.task.elements)
        for template in self.briefing.references:
            if template.height_ev_per_atom <= MAX_HOST_EV_PER_ATOM:
                yield from self.ideas_from("reference", template)

    def ideas_from(self, start: Start, host: Template) -> Iterator[Idea]:
        if self.task.is_open:
            yield from relatives.ideas_from(start, host, self.task)
        else:
            yield from routes.substitutions(start, host, self.task.elements)
            yield from routes.site_orderings(start, host, self.task.elements)
            yield from routes.insertions(start, host, self.task.elements)
        if start == "structure":
            yield from routes.swaps(host)

    def allows(self, idea: Idea) -> bool:
        return self.task.chemistry_problem(chemistry.atoms_of(idea.formula).keys()) is None

    def shares(self, atoms: dict[str, int]) -> np.ndarray:
        return np.array([atoms.get(e, 0) for e in self.task.elements]) / sum(atoms.values())

    def _distances(self, formula: str) -> np.ndarray:
        """In composition, from each briefed phase."""
        own = self.shares(chemistry.atoms_of(formula))
        return np.asarray(abs(self._known.reshape(-1, len(own)) - own).sum(axis=1) / 2).round(9)

    def known_forms(self, formula: str) -> int:
        return int((self._distances(formula) == 0).sum())

    def _gap(self, formula: str) -> float:
        if formula not in self._gaps:
            self._gaps[formula] = float(self._distances(formula).min(initial=1.0))
        return self._gaps[formula]

    def assess(self, idea: Idea, host: Template | None) -> Assessment:
        atoms = chemistry.atoms_of(idea.formula)
        role = chemistry.roles(atoms if self.task.is_open else self.task.elements)
        size = bond = 0.0
        share, guess = 1.0, 0.15  # A random structure seldom does better.
        base = host.height_ev_per_atom if host else 0.0
        if host and idea.substitutions:
            new = {item.old: item.new for item in idea.substitutions}
            pairs = [(old, new.get(old, old)) for old in host.atoms]
            # A cell can swell as a whole, so only the spread of the changes counts.
            size, bond = _misfit(pairs, chemistry.roles(host.atoms), role).std(axis=0)
            guess = base + (0.01 if self.task.is_open else 0.06) + 0.3 * size + 0.1 * bond
        elif host and idea.edits:
            edit = idea.edits[0]
            sites = sum(host.atoms.values()) * edit.cells
            if edit.other:
                size, bond = abs(_misfit([(edit.element, edit.other)], role, role)[0])
            share = sum(e.count * (2 if e.action == "swap" else 1) for e in idea.edits) / sites
            vacant = sum(e.count for e in idea.edits if e.other is None) / sites
            guess = base + share * (0.2 + 0.5 * size + 0.2 * bond) + 0.2 * vacant
            if edit.action == "swap":
                guess = base + 0.02  # Another order may lie on either side of this one.
            rare = min(host.atoms, key=lambda element: host.atoms[element])
            left = (atoms.get(rare, 0) / sum(atoms.values())) / (
                host.atoms[rare] * edit.cells / sites
            )
            if idea.start == "structure" and edit.element == rare and left < 1:
                # The lever rule: less of the rarest element, less of the energy that it brought.
                guess = min(guess, base * left + 0.02)
        imbalance = chemistry.charge_imbalance(atoms)
        guess += 1.5 * imbalance + 0.02 * (not chemistry.has_usual_charges(atoms))
        short = UNKNOWN_SHORTFALL * len(self.task.conditions)
        if host and host.predicted:
            values = dict(host.predicted)
            if density := values.get(DENSITY):
                values[DENSITY] = density * _mean_mass(atoms) / _mean_mass(host.atoms)
            short = shortfall(self.task, values, MARGIN) + 0.2 * share * (size + bond)
        gap = self._gap(idea.formula)
        return Assessment(atoms, host, size, bond, imbalance, share, gap, guess, short)
