"""One crystal, with what comparisons need of it worked out once and only when asked for."""

from functools import cache, cached_property

import numpy as np
from pymatgen.core import Element
from scipy.sparse.csgraph import connected_components

from himatgen.crystals.geometry import ELECTRONEGATIVITY, Floats, Ints
from himatgen.screening.novelty.network import nets
from himatgen.screening.novelty.overlay import Pattern
from himatgen.screening.novelty.profile import profile
from himatgen.screening.novelty.sites import Sites

# MatterGen's rule for elements that may share a site.
SIMILAR_RADIUS = 0.3
SIMILAR_ELECTRONEGATIVITY = 1.0


@cache
def families(elements: frozenset[int]) -> Ints:
    """By atomic number, a label that is shared along any chain of similar elements."""
    numbers = sorted(elements)
    radii = np.array([Element.from_Z(z).atomic_radius or np.nan for z in numbers], dtype=float)
    values = ELECTRONEGATIVITY[numbers]
    similar = (np.abs(radii - radii[:, None]) <= SIMILAR_RADIUS * (radii + radii[:, None]) / 2) & (
        np.abs(values - values[:, None]) <= SIMILAR_ELECTRONEGATIVITY + 1e-9
    )
    labels = np.full(len(ELECTRONEGATIVITY), len(numbers))
    labels[numbers] = connected_components(similar, directed=False)[1]
    return labels


class Form:
    def __init__(self, sites: Sites) -> None:
        self.sites = sites

    @cached_property
    def profile(self) -> Floats:
        return profile(self.sites)

    @cached_property
    def bare(self) -> Pattern:
        return Pattern(self.sites)

    @cached_property
    def by_element(self) -> Pattern:
        return Pattern(self.sites, self.sites.numbers)

    def by_family(self, elements: frozenset[int]) -> Pattern:
        return Pattern(self.sites, families(elements)[self.sites.numbers])

    @cached_property
    def nets(self) -> set[frozenset[tuple[int, ...]]]:
        return nets(self.sites)

    def distance(self, other: "Form") -> float:
        return float(np.linalg.norm(self.profile - other.profile))
