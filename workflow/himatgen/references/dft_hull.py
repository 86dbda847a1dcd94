"""Distances from the hull of a source's own DFT energies. They only shortlist references."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linprog

from himatgen.references.reference import subsystems, system_name

ON_HULL_EV_PER_ATOM = 1e-6


def hull_distances(
    contents: Sequence[Mapping[str, int]], energies_ev_per_atom: Sequence[float]
) -> list[float]:
    """One small linear program to a composition; a convex hull in nine elements is far slower."""
    members = defaultdict(list)
    for index, atoms in enumerate(contents):
        members[system_name(atoms)].append(index)
    energies = np.array(energies_ev_per_atom)
    distances = np.zeros(len(contents))
    stable: dict[str, list[int]] = {}
    # Small systems first: of these, only the stable phases matter to the larger ones.
    for system in sorted(members, key=lambda name: name.count("-")):
        elements, own = system.split("-"), members[system]
        phases = own + [index for name in subsystems(elements) for index in stable.get(name, ())]
        counts = np.array([[contents[i].get(element, 0) for element in elements] for i in phases])
        fractions = counts / counts.sum(axis=1, keepdims=True)
        points, which = np.unique(fractions[: len(own)], axis=0, return_inverse=True)
        hull = [linprog(energies[phases], A_eq=fractions.T, b_eq=point).fun for point in points]
        distances[own] = (energies[own] - np.array(hull)[which]).clip(min=0).round(6)
        stable[system] = [index for index in own if distances[index] <= ON_HULL_EV_PER_ATOM]
    return distances.tolist()
