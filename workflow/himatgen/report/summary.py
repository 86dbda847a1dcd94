"""The counts of each trajectory at each threshold, with what they cost."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from himatgen.organisation.stage import Usage, deliveries, read_messages
from himatgen.plan import Plan, Trajectory
from himatgen.report import counts
from himatgen.report.tables import write_csv
from himatgen.storage import StrPath, read_json, read_table
from himatgen.tools.ledger import Ledger


def _cost(plan: Plan, trajectory: Trajectory) -> dict[str, Any]:
    usages = [
        read_json(path, "usage", Usage) for path in plan.stage_files(trajectory, "usage.json")
    ]
    sent = deliveries(read_messages(plan.stage_files(trajectory, "messages.jsonl")))
    tokens = [
        n for u in usages for n in ((u.tokens.input, u.tokens.output) if u.tokens else [None])
    ]
    return {
        "backend": usages[-1].backend,
        "model": usages[-1].model,
        "researchers": usages[-1].researchers,
        "relaxations": len(read_json(plan.ledger(trajectory), "ledger", Ledger).charged),
        "tokens": None if None in tokens else sum(n or 0 for n in tokens),
        "minutes": round(sum(usage.seconds for usage in usages) / 60, 2),
        "pod_deliveries": sent["pod_report"],
        "deliveries": sent.total(),
    }


def _counts(table: pd.DataFrame, threshold: float) -> dict[str, Any]:
    sun = counts.stable_unique_novel(table, threshold)
    return {
        "threshold": threshold,
        "proposed": len(counts.proposed(table)),
        "su": len(counts.stable_unique(table, threshold)),
        "sun": len(sun),
        "sun_formulas": sun.formula.nunique(),
        # These need graded novelty and tasks with conditions. Not evaluated is empty, never zero.
        "distinct_sun": None,
        "target_sun": None,
    }


def run_summary(
    plan: Plan, candidates: StrPath, thresholds: Sequence[float], output: StrPath
) -> None:
    table = read_table(Path(candidates), "candidates")
    rows = []
    for trajectory in plan.trajectories:
        own, cost = counts.of_trajectory(table, trajectory), _cost(plan, trajectory)
        rows += [trajectory._asdict() | _counts(own, t) | cost for t in sorted(thresholds)]
    write_csv(output, pd.DataFrame(rows).astype({"tokens": "Int64"}))
