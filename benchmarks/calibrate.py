"""Fits the numbers behind `p_stable`, and tests them on other chemical systems.

Published predictions are many, so they give each element's effect. They come from other
relaxations and DFT's own hull, so HiMatGen's own verdicts then set how much of that effect carries
over, and everything else. The terms were chosen by cross-validation on the fitted systems.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from agreement import averager
from pymatgen.core import Element
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression
from wbm import shares

from himatgen.screening.p_stable import Calibration, Effect, compressed, disagreement_terms

UNIT_EV_PER_ATOM = 0.05  # about the width, which keeps all parameters of one size
DIVERGED_EV_PER_ATOM = 5.0


class Fit(NamedTuple):
    shift: np.ndarray
    log_width: np.ndarray
    degrees_of_freedom: float


def fit_student(errors: Any, shift_terms: np.ndarray, width_terms: np.ndarray) -> Fit:
    """The likeliest t distribution whose centre and log width are linear in the terms.

    A standard normal prior keeps a rare element's effect small.
    """
    count, scaled = shift_terms.shape[1], np.asarray(errors) / UNIT_EV_PER_ATOM

    def loss(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        nu, log_width = np.exp(numbers[-1]), width_terms @ numbers[count:-1]
        z = (scaled - shift_terms @ numbers[:count]) / np.exp(log_width)
        pull = (nu + 1) * z / (nu + z**2)
        by_nu = special.digamma(nu / 2) - special.digamma((nu + 1) / 2) + np.log1p(z**2 / nu)
        gradient = np.hstack(
            [
                -(pull / np.exp(log_width)) @ shift_terms,
                (1 - pull * z) @ width_terms,
                (nu * by_nu + 1 - pull * z).sum() / 2,
            ]
        )
        value = (log_width - stats.t.logpdf(z, nu)).sum()
        return value + numbers @ numbers / 2, gradient + numbers

    start = np.zeros(count + width_terms.shape[1] + 1)
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-12).x
    return Fit(best[:count] * UNIT_EV_PER_ATOM, best[count:-1], np.exp(best[-1]))


def _fit(errors: Any, disagreement: Any, shift_terms: Any, width_terms: Any) -> Fit:
    """The first two coefficients are the constant's and the disagreement's."""
    lean, doubt = disagreement_terms(np.asarray(disagreement))
    ones = np.ones(len(lean))
    shift, log_width, nu = fit_student(
        errors,
        np.column_stack([ones, lean / UNIT_EV_PER_ATOM, shift_terms]),
        np.column_stack([ones, doubt, width_terms]),
    )
    shift[1] /= UNIT_EV_PER_ATOM
    log_width[0] += np.log(UNIT_EV_PER_ATOM)
    return Fit(shift, log_width, nu)


def element_effects(published: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """By atomic number. `first` and `second` name the two potentials' columns."""
    errors = published.formation_energy_per_atom - published[first]
    apart = published[second].astype(float) - published[first]
    sound = (errors.abs() < DIVERGED_EV_PER_ATOM) & (apart.abs() < DIVERGED_EV_PER_ATOM)
    atoms = shares(published[sound])
    found = _fit(errors[sound], apart[sound], atoms, atoms)
    return pd.DataFrame({"shift": found.shift[2:], "log_width": found.log_width[2:]}, atoms.columns)


def calibrate(own: pd.DataFrame, effects: pd.DataFrame, **identity: Any) -> Calibration:
    sums = shares(own).reindex(columns=effects.index, fill_value=0) @ effects
    errors = compressed(own.label) - compressed(own.predicted)
    found = _fit(errors, own.disagreement, sums["shift"] / UNIT_EV_PER_ATOM, sums.log_width)
    carried = effects * [found.shift[2] / UNIT_EV_PER_ATOM, found.log_width[2]]

    def effect(shift: float, log_width: float) -> Effect:
        return Effect(shift_ev_per_atom=round(shift, 4), log_width=round(log_width, 3))

    return Calibration(
        **identity,
        degrees_of_freedom=round(found.degrees_of_freedom, 2),
        common=effect(found.shift[0], found.log_width[0]),
        disagreement=effect(found.shift[1], found.log_width[1]),
        elements={Element.from_Z(z).symbol: effect(*rest) for z, *rest in carried.itertuples()},
    )


def chances(calibration: Calibration, rows: pd.DataFrame, goal: float) -> pd.Series:
    inputs = zip(rows.formula, rows.predicted, rows.disagreement, strict=True)
    return pd.Series([calibration.p_stable(*row, goal) for row in inputs], rows.index)


def report(calibration: Calibration, fit: pd.DataFrame, test: pd.DataFrame, goal: float) -> None:
    chance, stable = chances(calibration, test, goal), test.label <= goal
    # Not regularised, which would flatten its curve and make it an easy rival.
    rival = LogisticRegression(C=np.inf).fit(fit[["predicted"]], fit.label <= goal)
    errors = np.sort(fit.label - fit.predicted)
    rivals = {
        "as yes or no": (test.predicted <= goal).to_numpy(float),
        "through a logistic curve": rival.predict_proba(test[["predicted"]])[:, 1],
        "with the fitted crystals' errors": errors.searchsorted(goal - test.predicted)
        / len(errors),
    }
    mean, brier = averager(test), (chance - stable) ** 2
    print(f"\np_stable at {goal:g} eV/atom: Brier score {mean(brier).text(4)}")
    for name, other in rivals.items():
        score = (other - stable) ** 2
        gain = mean(score - brier).text(4)
        print(f"  the hull distance alone, {name}: {score.mean():.4f}, worse by {gain}")
    for kind, bins in (
        ("width", pd.cut(chance, [0, 0.2, 0.4, 0.6, 0.8, 1], include_lowest=True)),
        ("count", pd.qcut(chance.rank(method="first"), 5)),
    ):
        print(f"  five bins of equal {kind}: crystals, mean p_stable, share stable in DFT")
        for name, own in chance.groupby(bins):
            print(f"    {len(own):4} {own.mean():.3f} {mean(stable, bins == name).text(3)}")
