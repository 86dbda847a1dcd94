"""Figures of agreement with DFT. `rows` has `chemsys`, the `label` and the `predicted` distance."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from himatgen.screening.accuracy import AtThreshold, Estimate, Validation

THRESHOLDS = tuple(round(0.01 * step, 2) for step in range(31))
RESAMPLES = 2000


def _resampled(rows: pd.DataFrame) -> np.ndarray:
    """How often each row is drawn. Whole systems are, as their crystals share their errors."""
    system, names = pd.factorize(rows.chemsys)
    equal = np.full(len(names), 1 / len(names))
    return np.random.default_rng(0).multinomial(len(names), equal, RESAMPLES)[:, system]


def _estimate(value: float, again: Any) -> Estimate:
    low, high = np.percentile(again, [2.5, 97.5])
    return Estimate(value=round(value, 4), low=round(low, 4), high=round(high, 4))


def averager(rows: pd.DataFrame) -> Callable[..., Estimate]:
    """Gives the mean of a value of each row, or of the rows `among`, with its interval."""
    draws = _resampled(rows).astype(float)

    def mean(values: pd.Series, among: Any = True) -> Estimate:
        counted = np.broadcast_to(among, len(rows)).astype(float)
        totals, sizes = draws @ (values.to_numpy(float) * counted), draws @ counted
        return _estimate(np.average(values, weights=counted), totals[sizes > 0] / sizes[sizes > 0])

    return mean


def measure(rows: pd.DataFrame, **identity: Any) -> Validation:
    mean, error = averager(rows), rows.predicted - rows.label

    def at(threshold: float) -> AtThreshold:
        called, true = rows.predicted <= threshold, rows.label <= threshold
        return AtThreshold(
            threshold=threshold,
            precision=mean(true, among=called) if called.any() else None,
            recall=mean(called, among=true) if true.any() else None,
        )

    pairs = rows[["predicted", "label"]].to_numpy()
    ranks = [spearmanr(pairs.repeat(draw, axis=0)).statistic for draw in _resampled(rows)]
    return Validation(
        **identity,
        crystals=len(rows),
        mae_ev_per_atom=mean(error.abs()),
        bias_ev_per_atom=mean(error),
        spearman=_estimate(spearmanr(pairs).statistic, ranks),
        thresholds=tuple(map(at, THRESHOLDS)),
    )
