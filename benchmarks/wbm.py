"""The WBM crystals, and which of them are drawn for fitting and for testing.

Wang, Botti and Marques, npj Comput. Mater. 7, 12, by way of Matbench Discovery (CC BY 4.0).
The draw looks at no energy and no error of a WBM crystal.
"""

import hashlib
from collections import Counter
from collections.abc import Set
from itertools import combinations, cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pymatgen.core import Structure

from himatgen.references.table import HULL_COLUMNS
from himatgen.screening.reference_selection import STORED_LIMIT_EV_PER_ATOM

LABELS = "WBM (Wang, Botti and Marques, npj Comput. Mater. 7, 12), by way of Matbench Discovery"
# The costliest 5% of the systems, most of them with oxygen, would take half of the time.
MAX_REFERENCE_ATOMS = 1500
ADDED_ATOMS_PER_CRYSTAL = 20
# The default potential refuses these. The random systems keep them, to show how often that is.
NO_VERDICT = {"Pu", "Yb"}


def structure_of(row: Any) -> Structure:
    coords = np.reshape(row.frac_coords, (-1, 3))
    return Structure(np.reshape(row.lattice, (3, 3)), row.species, coords)


def shares(rows: pd.DataFrame) -> pd.DataFrame:
    """A column for each atomic number, with its share of each crystal's atoms."""
    atoms = rows.species.explode().astype(int)
    return pd.crosstab(atoms.index, atoms.to_numpy(), normalize="index").loc[rows.index]


def _compound_systems(system: str) -> set[str]:
    elements = system.split("-")
    return {"-".join(p) for n in range(2, len(elements) + 1) for p in combinations(elements, n)}


def drawn(wbm: pd.DataFrame, references: Path, systems: int) -> pd.DataFrame:
    """The crystals with a hull label of some whole systems, with `part` as fit or test.

    References are most of the cost. So `systems` are taken `at_random`, all for testing. To them
    are added the systems of three or more elements that need few further references, and those go
    in turn to fitting and to testing.
    """
    known = pd.read_parquet(references, columns=["chemsys", "nsites", *HULL_COLUMNS])
    low = known[list(HULL_COLUMNS)].min(axis="columns").fillna(0) <= STORED_LIMIT_EV_PER_ATOM
    atoms = known[low].groupby("chemsys").nsites.sum().to_dict()

    def cost(system: str, paid: Set[str] = frozenset()) -> int:
        return sum(atoms.get(part, 0) for part in _compound_systems(system) - paid)

    labelled = wbm.dropna(subset="energy_above_hull")
    crystals = Counter(labelled.chemsys)
    eligible = (system for system in crystals if cost(system) <= MAX_REFERENCE_ATOMS)
    order = sorted(eligible, key=lambda system: hashlib.sha256(system.encode()).digest())
    paid = {part for system in order[:systems] for part in _compound_systems(system)}
    added = [
        system
        for system in order[systems:]
        if system.count("-") > 1
        and NO_VERDICT.isdisjoint(system.split("-"))
        and cost(system, paid) <= ADDED_ATOMS_PER_CRYSTAL * crystals[system]
    ]
    parts = dict.fromkeys(order[:systems], "test") | dict(zip(added, cycle(["fit", "test"])))
    rows = labelled.assign(part=labelled.chemsys.map(parts)).dropna(subset="part")
    return rows.assign(at_random=~rows.chemsys.isin(added))
