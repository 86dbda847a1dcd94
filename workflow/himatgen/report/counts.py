"""What counts as a new compound, SU and SUN. Only here does a threshold meet a candidate."""

import pandas as pd

from himatgen.report.layout import Trajectory
from himatgen.screening.priority import NEW_GRADES


def of_trajectory(table: pd.DataFrame, trajectory: Trajectory) -> pd.DataFrame:
    task, method, replicate = trajectory
    return table[(table.task == task) & (table.method == method) & (table.replicate == replicate)]


def proposed(table: pd.DataFrame) -> pd.DataFrame:
    return table[table.status != "invalid"]


def no_verdict(table: pd.DataFrame, causes: int = 3) -> list[str]:
    """How many rows have each failed status, then the commonest reasons for `unreliable`."""
    failed = table.status[table.status != "ok"].value_counts()
    kinds = ", ".join(f"{count} {status}" for status, count in failed.items())
    reasons = table.reason[table.status == "unreliable"].value_counts().head(causes)
    lines = [f"No verdict: {kinds}.", *(f"{n} unreliable: {why}" for why, n in reasons.items())]
    return lines if kinds else []


def new_compounds(table: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """The first qualifying row of each formula, on the joint hull of each trajectory alone."""
    new = table[table.novelty.isin(NEW_GRADES) & (table.e_above_own_hull <= threshold)]
    return new.drop_duplicates([*Trajectory._fields, "formula"])


def stable_unique(table: pd.DataFrame, threshold: float) -> pd.DataFrame:
    stable = (table.status == "ok") & (table.e_above_hull <= threshold)
    return table[stable & table.duplicate_of.isna()]


def stable_unique_novel(table: pd.DataFrame, threshold: float) -> pd.DataFrame:
    unique = stable_unique(table, threshold)
    return unique[unique.novelty != "known"]


def distinct(table: pd.DataFrame) -> pd.DataFrame:
    return table[table.novelty.isin(["substitution", "new_framework"])]


def target(table: pd.DataFrame, threshold: float, column: str = "meets_conditions") -> pd.DataFrame:
    """For each SUN group, its lowest member that is itself stable and meets every condition."""
    stable = (table.status == "ok") & (table.e_above_hull <= threshold)
    hits = table[stable & (table.novelty != "known") & table[column].fillna(False)]
    hits = hits.sort_values(["e_above_hull", "candidate_id"])
    return hits[~hits.duplicate_of.fillna(hits.candidate_id).duplicated()]
