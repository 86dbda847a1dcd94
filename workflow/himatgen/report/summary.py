"""The counts of each trajectory at each threshold, with what they cost and how far they hold."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from himatgen.config.tasks import Task
from himatgen.report import cost, counts
from himatgen.report.layout import Layout
from himatgen.report.provenance import Provenance
from himatgen.screening.accuracy import Validation
from himatgen.storage import StrPath, read_json, read_table, write_csv

# What was not evaluated stays empty, never zero.
COLUMNS = {
    "task": "string",
    "method": "string",
    "replicate": "Int64",
    "threshold": "float64",
    "backend": "string",
    "model": "string",
    "researchers": "Int64",
    "new_compounds": "Int64",
    "proposed": "Int64",
    "su": "Int64",
    "sun": "Int64",
    "sun_formulas": "Int64",
    "distinct_sun": "Int64",
    "target_sun": "Int64",
    "relaxations": "Int64",
    "tokens": "Int64",
    "minutes": "float64",
    "pod_deliveries": "Int64",
    "deliveries": "Int64",
    "potential": "string",
    "potential_bias_ev_per_atom": "float64",
    "potential_precision": "float64",
    "collection": "string",
    "target_compounds": "Int64",
    "target_sun_formulas": "Int64",
    "target_sun_across_intervals": "Int64",
    **cost.COLUMNS,
}


def _counts(table: pd.DataFrame, threshold: float, whole: bool) -> dict[str, Any]:
    sun = counts.stable_unique_novel(table, threshold)
    # A collection of a few systems cannot grade a structure as distinct.
    distinct = len(counts.distinct(sun)) if whole else None
    return {
        "threshold": threshold,
        "new_compounds": len(counts.new_compounds(table, threshold)),
        "proposed": len(counts.proposed(table)),
        "su": len(counts.stable_unique(table, threshold)),
        "sun": len(sun),
        "sun_formulas": sun.formula.nunique(),
        "distinct_sun": distinct,
    }


def _targets(table: pd.DataFrame, threshold: float, task: Task | None) -> dict[str, Any]:
    if task is None or not task.conditions:
        return {}
    hits = counts.target(table, threshold)
    sure = counts.target(table, threshold, "meets_across_intervals")
    meeting = table[table.meets_conditions.fillna(False)]
    return {
        "target_compounds": len(counts.new_compounds(meeting, threshold)),
        "target_sun": len(hits),
        "target_sun_formulas": hits.formula.nunique(),
        "target_sun_across_intervals": len(sure),
    }


def _error(validation: Validation | None, threshold: float) -> dict[str, Any]:
    # A bare column could not say that a figure is someone else's.
    if validation is None or validation.published:
        return {}
    found = validation.at(threshold).precision
    return {
        "potential_bias_ev_per_atom": validation.bias_ev_per_atom.value,
        "potential_precision": found.value if found else None,
    }


def run_summary(
    layout: Layout,
    candidates: StrPath,
    provenance: StrPath,
    thresholds: Sequence[float],
    csv: StrPath,
) -> None:
    table = read_table(candidates, "candidates")
    record = read_json(provenance, "provenance", Provenance)
    rows = []
    for trajectory in layout.trajectories:
        own, basis = counts.of_trajectory(table, trajectory), record.screening[trajectory.scope]
        row = trajectory._asdict()
        row |= {"potential": basis.potential.name, "collection": basis.collection.name}
        if trajectory in layout.imports:
            row["relaxations"] = len(counts.proposed(own))
        else:
            row |= cost.of_trajectory(layout, trajectory)
        whole = basis.collection.whole_table is not None
        task = layout.tasks.get(trajectory.task)
        rows += [
            row | _counts(own, t, whole) | _targets(own, t, task) | _error(record.measured, t)
            for t in sorted(thresholds)
        ]
    write_csv(csv, pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS))
