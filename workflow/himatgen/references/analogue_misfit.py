"""Analogues ranked again, by how well their sites suit the new elements."""

from typing import NamedTuple

from himatgen.crystals.compare.misfit import KnownEnvironments
from himatgen.crystals.symmetry import space_group
from himatgen.references.analogues import Analogue, Analogues

EXAMINED, KEPT = 1500, 500
# In units of misfit. A larger cell has more ways to relax.
PER_LOG_LIKELIHOOD, PER_SITE = -0.03, -0.007


class Fit(NamedTuple):
    analogue: Analogue
    space_group: str
    misfit: float


def best_fitting(analogues: Analogues, environments: KnownEnvironments) -> list[Fit]:
    found = analogues.likeliest(environments.elements, EXAMINED)
    misfits = [environments.misfit(analogues.built(item)) for item in found]
    costs = [
        misfit + PER_LOG_LIKELIHOOD * item.log_likelihood + PER_SITE * sum(item.atoms.values())
        for item, misfit in zip(found, misfits, strict=True)
    ]
    best = sorted(range(len(found)), key=costs.__getitem__)[:KEPT]
    return [Fit(found[i], space_group(analogues.built(found[i]))[0], misfits[i]) for i in best]
