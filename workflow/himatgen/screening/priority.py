"""Which candidates come first. The shortlist and the audit both follow this order."""

import math

from pymatgen.core import Composition

from himatgen.screening.candidate import Category, Novelty

NEW_GRADES = ("substitution", "new_framework", "unmatched")
LISTED: tuple[Category, ...] = ("compound", "polymorph", "unbalanced")  # each has a list of its own
CATEGORIES: tuple[Category, ...] = (*LISTED, "derivative", "known")
# No potential resolves less than this, so within one such step `p_stable` decides.
STEP_EV_PER_ATOM = 0.01


def category(novelty: Novelty, balanced: bool | None, e_above_known_form: float | None) -> Category:
    if novelty == "known":
        return "known"
    if e_above_known_form is not None:
        # Even a mere distortion is news if it is the lowest form of its formula.
        lowest = e_above_known_form < -STEP_EV_PER_ATOM
        if novelty in NEW_GRADES or (lowest and novelty in ("distortion", "ordering")):
            return "polymorph"
    if novelty not in NEW_GRADES:
        return "derivative"
    return "unbalanced" if balanced is False else "compound"


def merit(
    formula: str, e_above_joint_hull: float, p_stable: float | None, e_above_hull: float
) -> tuple[float, ...]:
    """Lower is better: likelier than not to be stable, near the joint hull, likely, and deep.

    `p_stable` cannot lead, as it is near one for everything below the references' hull.
    Binary systems are the best explored, so a new binary is the likelier to be old or an error.
    """
    chance = 0.5 if p_stable is None else p_stable
    step = math.floor(e_above_joint_hull / STEP_EV_PER_ATOM)
    is_binary = len(Composition(formula)) < 3
    return chance < 0.5, step, is_binary, -round(chance, 2), e_above_joint_hull, e_above_hull
