"""Holds HiMatGen's relaxations against a potential's published ones, on random WBM crystals.

The published figures are formation energies from MP's elemental energies, which the data lack. So
one energy is fitted for each element, by least absolute deviation, and never on the crystal that
it is used for. A difference that is proportional to an element's share therefore goes unseen.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import QuantileRegressor
from sklearn.model_selection import cross_val_predict
from wbm import shares, structure_of

from himatgen.crystals.cell import Cell
from himatgen.potentials.relaxer import Relaxer
from himatgen.screening.energies import hull_energy_ev_per_atom

SAME_EV_PER_ATOM = 0.01
MIN_CRYSTALS = 3  # with fewer, the others cannot tell an element's energy


def relaxed(rows: pd.DataFrame, relaxer: Relaxer) -> pd.DataFrame:
    """The rows that converge, with their corrected `energy`."""
    cells = [Cell.from_structure(structure_of(row)) for row in rows.itertuples()]
    energies = [
        hull_energy_ev_per_atom(found.cell.to_structure(), energy, relaxer.potential)
        if found.status == "converged" and found.cell and (energy := found.energy_ev_per_atom)
        else np.nan
        for found in relaxer.relax_many(cells, "Relaxing random crystals")
    ]
    return rows.assign(energy=energies).dropna(subset="energy")


def compared(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    present = shares(rows) > 0
    rows = rows[~present.loc[:, present.sum() < MIN_CRYSTALS].any(axis="columns")]
    median = QuantileRegressor(alpha=0, fit_intercept=False)
    elemental = cross_val_predict(median, shares(rows), rows.energy - rows[column], cv=10)
    ours = rows.energy - elemental
    return rows.assign(
        difference=ours - rows[column],
        our_error=ours - rows.formation_energy_per_atom,
        their_error=rows[column] - rows.formation_energy_per_atom,
    )


def check_relaxer(wbm: pd.DataFrame, column: str, count: int, relaxer: Relaxer) -> None:
    sample = wbm[wbm.in_random_sample].sample(count, random_state=0)
    converged = relaxed(sample, relaxer)
    rows = compared(converged, column)
    size = rows.difference.abs()
    print(f"\nAgainst {column}: {len(converged)} of {count} random crystals converged.")
    print(f"Of those, {len(rows)} have elements that are common enough to fit. In eV/atom:")
    print(f"  difference: median size {size.median():.4f}, mean size {size.mean():.4f}")
    for name, part in (
        ("all", rows),
        (f"within {SAME_EV_PER_ATOM}", rows[size <= SAME_EV_PER_ATOM]),
        ("ours lower", rows[rows.difference < -SAME_EV_PER_ATOM]),
        ("ours higher", rows[rows.difference > SAME_EV_PER_ATOM]),
    ):
        ours, theirs = part.our_error.abs().mean(), part.their_error.abs().mean()
        print(f"  {name}: {len(part)}, with MAE against DFT {ours:.4f}; published {theirs:.4f}")
    shown = ["material_id", "formula", "difference", "our_error", "their_error"]
    print(rows.loc[size.nlargest(10).index, shown].round(3).to_string(index=False))
