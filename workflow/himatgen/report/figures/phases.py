"""The phase diagrams of a run, as plain data that the figures and the page both draw."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from pymatgen.core import Composition, Element
from scipy.spatial import ConvexHull

from himatgen.screening.relaxed_references import RelaxedReferences

ENERGY = "formation_energy_ev_per_atom"
COLUMNS = ["id", "kind", "formula", ENERGY, "shares"]
VERDICTS = {"e_above_hull": "float64", "e_above_joint_hull": "float64", "novelty": "string"}

Lines = list[tuple[str, str]]
# Each facet's formation energy at the pure elements. The hull is the highest of these planes.
Planes = list[list[float]]


class Diagram(NamedTuple):
    """Tie lines are pairs of ids, and their ends are the phases on that hull."""

    elements: tuple[str, ...]
    phases: pd.DataFrame
    reference_lines: Lines
    joint_lines: Lines
    reference_planes: Planes
    joint_planes: Planes


def _shares(amounts: dict[str, int] | dict[str, float]) -> dict[str, float]:
    return {element: amount / sum(amounts.values()) for element, amount in amounts.items()}


def phase_table(references: RelaxedReferences, candidates: pd.DataFrame) -> pd.DataFrame:
    """Every reference with a formation energy, and every trusted candidate that is no duplicate."""
    known = [
        (name, item.formula, energy, _shares(item.atoms))
        for name, item in references.energies.items()
        if (energy := item.hull_energy_ev_per_atom) is not None
    ]
    pure: dict[str, float] = {}
    for _, _, energy, (element, *others) in known:
        if not others:
            pure[element] = min(energy, pure.get(element, energy))
    rows = []
    for name, formula, energy, shares in known:
        if shares.keys() <= pure.keys():
            formation = energy - sum(pure[element] * share for element, share in shares.items())
            rows.append((name, "reference", formula, round(formation, 6), shares))
    unique = candidates[(candidates.status == "ok") & candidates.duplicate_of.isna()]
    parsed = {f: _shares(Composition(f).get_el_amt_dict()) for f in unique.formula.unique()}
    unique = unique.assign(
        id=unique.candidate_id, kind="candidate", shares=unique.formula.astype(object).map(parsed)
    )
    parts = [pd.DataFrame(rows, columns=COLUMNS), unique[[*COLUMNS, *VERDICTS]]]
    table = pd.concat(parts, ignore_index=True).astype(VERDICTS | {ENERGY: "float64"})
    return table.assign(system=["-".join(sorted(shares)) for shares in table.shares])


def shares_in(phases: pd.DataFrame, elements: Sequence[str]) -> np.ndarray:
    return np.array([[own.get(element, 0.0) for element in elements] for own in phases.shares])


def _lower_hull(phases: pd.DataFrame, elements: Sequence[str]) -> tuple[Lines, Planes]:
    # Of equal energies the reference stays, as it comes first.
    lowest = phases[phases[ENERGY] <= 0].sort_values(ENERGY, kind="stable")
    shares = shares_in(lowest, elements)
    kept = np.unique(shares.round(9), axis=0, return_index=True)[1]
    points = np.column_stack([shares[kept, 1:], lowest[ENERGY].to_numpy()[kept]])
    # A point high above the middle closes the hull, even of elements that form no compound.
    lid = [*[1 / len(elements)] * (len(elements) - 1), 10.0]
    hull, names = ConvexHull([*points, lid]), lowest.id.to_numpy()[kept]
    lower = hull.equations[:, -2] < -1e-9
    lines = {line for own in hull.simplices[lower] for line in combinations(sorted(names[own]), 2)}
    facets = hull.equations[lower]
    planes = -(np.pad(facets[:, :-2], ((0, 0), (1, 0))) + facets[:, -1:]) / facets[:, -2:-1]
    return sorted(lines), np.unique(planes.round(7), axis=0).tolist()


def diagram_of(phases: pd.DataFrame, elements: Sequence[str]) -> Diagram | None:
    """None if an element has no reference."""
    systems = [name for name in phases.system.unique() if set(name.split("-")) <= set(elements)]
    own = phases[phases.system.isin(systems)]
    known = own[own.kind == "reference"]
    if not set(elements) <= set(known.system):
        return None
    # One that owes its depth to the corrections lies below the references' hull, yet is no find.
    finds = (own.e_above_hull < 0) & ~(own.e_above_joint_hull > 0)
    joint = own[(own.kind == "reference") | finds]
    lines, planes = _lower_hull(known, elements)
    joint_lines, joint_planes = _lower_hull(joint, elements)
    return Diagram(tuple(elements), own, lines, joint_lines, planes, joint_planes)


def drawable_systems(references: RelaxedReferences, phases: pd.DataFrame) -> list[tuple[str, ...]]:
    """The binaries and ternaries that the references cover, that of the lowest candidate first.

    A binary is left out if it is an edge of one of the ternaries.
    """
    covered = [
        frozenset(name.split("-"))
        for name in references.collection.systems
        if name not in references.uncovered
    ]
    found = phases[phases.kind == "candidate"].sort_values("e_above_hull").system.unique()
    wanted = dict.fromkeys([*(frozenset(name.split("-")) for name in found), *covered])
    systems = [s for s in wanted if len(s) in (2, 3) and any(s <= whole for whole in covered)]
    edges = {frozenset(e) for s in systems if len(s) == 3 for e in combinations(s, 2)}
    return [tuple(sorted(s, key=Element)) for s in systems if s not in edges]
