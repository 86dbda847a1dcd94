"""The WBM crystals, and which of them are drawn for fitting and for testing.

Wang, Botti and Marques, npj Comput. Mater. 7, 12, by way of Matbench Discovery (CC BY 4.0).
The draw looks at no energy and no error of a WBM crystal.
"""

import hashlib
from itertools import combinations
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


def structure_of(row: Any) -> Structure:
    coords = np.reshape(row.frac_coords, (-1, 3))
    return Structure(np.reshape(row.lattice, (3, 3)), row.species, coords)


def shares(rows: pd.DataFrame) -> pd.DataFrame:
    """A column for each atomic number, with its share of each crystal's atoms."""
    atoms = rows.species.explode().astype(int)
    return pd.crosstab(atoms.index, atoms.to_numpy(), normalize="index").loc[rows.index]


def drawn(wbm: pd.DataFrame, references: Path, systems: int) -> pd.DataFrame:
    """All crystals with a hull label in the first systems by hash, with `part` as fit or test.

    Whole systems are taken because their crystals share the references, which are most of the cost.
    """
    known = pd.read_parquet(references, columns=["chemsys", "nsites", *HULL_COLUMNS])
    low = known[list(HULL_COLUMNS)].min(axis="columns").fillna(0) <= STORED_LIMIT_EV_PER_ATOM
    atoms = known[low].groupby("chemsys").nsites.sum().to_dict()

    def affordable(system: str) -> bool:
        elements = system.split("-")
        parts = (part for n in range(2, len(elements) + 1) for part in combinations(elements, n))
        return sum(atoms.get("-".join(part), 0) for part in parts) <= MAX_REFERENCE_ATOMS

    labelled = wbm.dropna(subset="energy_above_hull")
    eligible = filter(affordable, labelled.chemsys.unique())
    order = sorted(eligible, key=lambda system: hashlib.sha256(system.encode()).digest())
    parts = {system: "fit" if n % 3 == 2 else "test" for n, system in enumerate(order[:systems])}
    return labelled.assign(part=labelled.chemsys.map(parts)).dropna(subset="part")
