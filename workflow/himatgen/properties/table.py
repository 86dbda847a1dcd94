"""Predictions as a table, one row for each structure."""

from collections.abc import Iterable

import pandas as pd
from pymatgen.core import Structure

from himatgen.config.quantities import BUILT_IN
from himatgen.properties.predict import predict_many
from himatgen.properties.prediction import Prediction

_PARTS = {
    "low": "float64",
    "high": "float64",
    "level": "str",
    "reason": "str",
    "formula_in_training": "boolean",
}


def prediction_table(entries: Iterable[tuple[str, Structure | str]]) -> pd.DataFrame:
    """From pairs of a source's name and its structure, or the reason that it has none."""
    listed = list(entries)
    found = iter(predict_many(item for _, item in listed if not isinstance(item, str)))
    rows = [_refused(item) if isinstance(item, str) else next(found) for _, item in listed]
    names = [(name, "" if isinstance(item, str) else item.reduced_formula) for name, item in listed]
    table = dict(pd.DataFrame(names, columns=["source", "formula"], dtype="str").items())
    for column in BUILT_IN:
        table[column] = pd.Series([row[column].value for row in rows], dtype="float64")
    for column in BUILT_IN:
        for part, kind in _PARTS.items():
            values = [getattr(row[column], part) for row in rows]
            table[f"{column}_{part}"] = pd.Series(values, dtype=kind)
    return pd.DataFrame(table)


def _refused(reason: str) -> dict[str, Prediction]:
    return {column: Prediction(level=q.level, reason=reason) for column, q in BUILT_IN.items()}
