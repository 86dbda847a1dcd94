"""The shortlist: which candidates of a task deserve DFT time, in what order, and why."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from himatgen.report import counts
from himatgen.report.dft_verdict import height, is_checked, ruled_out
from himatgen.report.reasons import Reason, ShortlistEntry, chance_text, identity, judged
from himatgen.report.results import Results
from himatgen.screening.priority import LISTED, category, merit

__all__ = [
    "HEADINGS",
    "Reason",
    "ShortlistEntry",
    "chance_text",
    "for_dft",
    "hits",
    "identity",
    "lists",
    "shortlist",
]

LENGTH = 10
HEADINGS = {
    "compound": "New compounds",
    "polymorph": "New forms of known formulas",
    "unbalanced": "Set apart, as their charges do not balance",
    "refuted": "Ruled out by DFT",
}
FOLDED_SHOWN = 4


def _categorised(results: Results, scope: str) -> pd.DataFrame:
    """A run of release 0.3.0 has no joint hull, and is listed by its grades alone."""
    table = results.in_scope(scope)
    by_grade = table.novelty.map(lambda grade: category(grade, None, None), na_action="ignore")
    return table.assign(category=table.category.fillna(by_grade.astype("string")))


def hits(results: Results, scope: str, threshold: float, kind: str = "compound") -> pd.DataFrame:
    """The groups of one category that meet the task's conditions, near the run's joint hull."""
    count = counts.target if results.conditions(scope) else counts.stable_unique_novel
    table = _categorised(results, scope)
    table = table[~ruled_out(table, threshold)]
    best = table.assign(
        e_above_hull=table.dft_e_above_hull.fillna(table.e_above_hull),
        # A near copy that the potential puts lower must not hide what DFT has checked.
        duplicate_of=table.duplicate_of.mask(table.dft_e_above_joint_hull.notna()),
    )
    found = table.loc[count(best, threshold).index]
    return found[(found.category == kind) & (height(found) <= threshold)]


def folded(results: Results, scope: str) -> dict[str, str]:
    """For each parent's formula, the derivatives that would count as SUN; the most first."""
    sun = counts.stable_unique_novel(results.in_scope(scope), results.goal(scope))
    rows = sun[sun.category == "derivative"].sort_values(["e_above_hull", "candidate_id"])
    found = {}
    for parent, own in sorted(rows.groupby("parent_formula"), key=lambda group: -len(group[1])):
        grades = own.novelty.str.replace("_", " ").value_counts().sort_index()
        kinds = ", ".join(f"{n} {grade}{'s' * (n > 1)}" for grade, n in grades.items())
        names = list(own.formula.unique())
        more = " and others" * (len(names) > FOLDED_SHOWN)
        found[str(parent)] = f"{kinds} ({', '.join(names[:FOLDED_SHOWN])}{more})"
    return found


def shortlist(
    results: Results, scope: str, formulas: Mapping[str, str], kind: str = "compound"
) -> list[ShortlistEntry]:
    """The best structure of each formula in one category, within the stability goal.

    Those that DFT confirms come first, then those that meet the conditions across their intervals,
    and then `merit` decides. Reserves come last. `formulas` names the references.
    """
    table, derivatives = results.in_scope(scope), folded(results, scope)
    by_formula = table[table.status == "ok"].groupby("formula")
    pool = hits(results, scope, results.goal(scope), kind)
    pool = pool.assign(height=height(pool), unsure=~pool.meets_across_intervals.fillna(False))

    def rank(row: Any) -> tuple[bool, bool, tuple[float, ...], str]:
        chance = None if pd.isna(row.p_stable) else row.p_stable
        chance, depth = (
            (1.0, row.dft_e_above_hull) if is_checked(row) else (chance, row.e_above_hull)
        )
        worth = merit(row.formula, row.height, chance, depth)
        return not is_checked(row), row.unsure, worth, row.candidate_id

    sound: dict[Any, ShortlistEntry] = {}
    reserves: dict[Any, ShortlistEntry] = {}
    for row in sorted(pool.itertuples(index=False), key=rank):
        if row.formula not in sound and len(sound) < LENGTH:
            pick = judged(results, row, by_formula.get_group(row.formula), formulas)
            if own := derivatives.get(str(row.formula)):
                pick.reasons.append(Reason(f"Folded under it: {own}."))
            (reserves if pick.reserve else sound).setdefault(row.formula, pick)
    return [*sound.values(), *(x for name, x in reserves.items() if name not in sound)][:LENGTH]


def _refuted(results: Results, scope: str, formulas: Mapping[str, str]) -> list[ShortlistEntry]:
    """Each calculation once, the nearest to the hull first."""
    table = _categorised(results, scope)
    rows = table[ruled_out(table, results.goal(scope)) & table.category.isin(LISTED)]
    rows = rows.sort_values(["dft_e_above_hull", "e_above_hull", "candidate_id"])
    return [
        judged(
            results, row, table[(table.formula == row.formula) & (table.status == "ok")], formulas
        )
        for row in rows.drop_duplicates("dft_calculation").head(LENGTH).itertuples(index=False)
    ]


class Lists(NamedTuple):
    picks: dict[str, list[ShortlistEntry]]  # by the keys of HEADINGS
    folded: dict[str, str]  # the derivatives of parents that are on no list


def lists(results: Results, scope: str, formulas: Mapping[str, str]) -> Lists:
    picks = {str(kind): shortlist(results, scope, formulas, kind) for kind in LISTED}
    picks["refuted"] = _refuted(results, scope, formulas)
    listed = {pick.row.formula for own in picks.values() for pick in own}
    rest = [item for item in folded(results, scope).items() if item[0] not in listed]
    return Lists(picks, dict(rest[:LENGTH]))


def for_dft(results: Results, top: int | None = None) -> list[str]:
    """The ids of each task's new compounds and then its new forms, without the reserves."""
    found = []
    for scope in results.scopes:
        picks = (
            x for kind in ("compound", "polymorph") for x in shortlist(results, scope, {}, kind)
        )
        found += [pick.row.candidate_id for pick in picks if not pick.reserve][:top]
    return found
