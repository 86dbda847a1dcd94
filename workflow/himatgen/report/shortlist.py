"""The shortlist: which candidates of a task deserve DFT time, in what order, and why."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from himatgen.report import counts
from himatgen.report.layout import Trajectory
from himatgen.report.results import KEY, Results
from himatgen.screening.priority import category, merit

LENGTH = 10
# Duplicates are merged within a trajectory only. Across them, a copy is told by this energy
# difference, at equal formula and space group.
COPY_EV_PER_ATOM = 0.003
TOO_GOOD_EV_PER_ATOM = -0.10
HEADINGS = {
    "compound": "New compounds",
    "polymorph": "New forms of known formulas",
    "unbalanced": "Set apart, as their charges do not balance",
}
FOLDED_SHOWN = 4
DEFECT_TOOLS = {"order_sites", "remove_sites", "add_site", "swap_sites", "substitute_sites"}


class Reason(NamedTuple):
    text: str
    against: bool = False


class ShortlistEntry(NamedTuple):
    row: Any  # of `candidates`
    reserve: bool  # only fills a place that no sound structure takes
    reasons: list[Reason]


def _categorised(results: Results, scope: str) -> pd.DataFrame:
    """A run of release 0.3.0 has no joint hull, and is listed by its grades alone."""
    table = results.in_scope(scope)
    by_grade = table.novelty.map(lambda grade: category(grade, None, None), na_action="ignore")
    return table.assign(category=table.category.fillna(by_grade.astype("string")))


def _height(table: pd.DataFrame) -> "pd.Series[float]":
    return table.e_above_joint_hull.fillna(table.e_above_hull.clip(lower=0))


def hits(results: Results, scope: str, threshold: float, kind: str = "compound") -> pd.DataFrame:
    """The groups of one category that meet the task's conditions, near the run's joint hull."""
    count = counts.target if results.conditions(scope) else counts.stable_unique_novel
    found = count(_categorised(results, scope), threshold)
    return found[(found.category == kind) & (_height(found) <= threshold)]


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


def _copies(row: Any, namesakes: pd.DataFrame) -> pd.DataFrame:
    elsewhere = (namesakes.method != row.method) | (namesakes.replicate != row.replicate)
    close = (namesakes.e_above_hull - row.e_above_hull).abs() <= COPY_EV_PER_ATOM
    return namesakes[elsewhere & close & (namesakes.space_group == row.space_group)]


def chance_text(p_stable: float) -> str:
    """A few hundred test crystals cannot vouch for certainty."""
    return ">0.99" if p_stable > 0.99 else "<0.01" if p_stable < 0.01 else f"{p_stable:.2f}"


def _offset(distance: float) -> str:
    return f"{abs(distance):.3f} eV/atom {'below' if distance < 0 else 'above'}"


def identity(row: Any) -> list[Reason]:
    """What it is, in a chemist's words."""
    grade = f"Graded {row.novelty.replace('_', ' ')}"
    found = [Reason(f"{grade if pd.isna(row.description) else row.description}.")]
    if pd.notna(row.best_known_form):
        best = f"the best known form, {row.best_known_form}"
        found.append(Reason(f"{_offset(row.e_above_known_form)} {best}."))
    if pd.notna(row.reported):
        found.append(Reason(f"Formula reported in {row.reported}."))
    if pd.notna(row.charge_balanced) and not row.charge_balanced:
        found.append(Reason("No usual oxidation states balance it, so distrust its energy.", True))
    return found


def _stability(results: Results, row: Any) -> list[Reason]:
    distance, joint = row.e_above_hull, row.e_above_joint_hull
    caveat = "" if results.provenance.measured else ", by a potential that is not validated"
    found = [Reason(f"{_offset(distance)} the references' hull{caveat}.")]
    if pd.notna(joint):
        place = _offset(joint) if round(joint, 3) else "On"
        found.insert(0, Reason(f"{place} the joint hull, which holds this run's finds too."))
    if pd.notna(row.p_stable):
        within = f"within {results.stability_goal(row.scope):g} eV/atom of the hull"
        text = f"The chance that DFT puts it {within} is {chance_text(row.p_stable)}."
        found.append(Reason(text, row.p_stable < 0.5))
    if distance < TOO_GOOD_EV_PER_ATOM:
        found.append(
            Reason("So far below, suspect a missing competing phase or a bad energy.", True)
        )
    return found


def _named(name: str, formulas: Mapping[str, str]) -> str:
    return f"{formulas[name]} ({name})" if name in formulas else name


def _origin(results: Results, row: Any, formulas: Mapping[str, str]) -> list[Reason]:
    lineage = results.lineages.get(Trajectory.of(row))
    if not (chain := lineage.chain(row.structure_id) if lineage else []):
        return []
    # The first action is the build.
    edits = Counter([action.kind for step in chain for action in step.actions][1:])
    steps = ", ".join(name + (f" x{n}" if n > 1 else "") for name, n in edits.items())
    text = f"Built from {_named(chain[0].origin, formulas)}{' by ' if steps else ''}{steps}."
    hosted = chain[0].origin_kind in ("prototype", "reference")
    if row.novelty == "new_framework" and hosted and edits.keys() & DEFECT_TOOLS:
        return [Reason(f"{text} It may be only that host with defects, relaxed far.", True)]
    return [Reason(text)]


def _phonons(row: Any, copies: pd.DataFrame) -> Reason:
    audited, whose = row, ""
    if pd.isna(row.phonon_stable) and len(others := copies[copies.phonon_stable.notna()]):
        audited = next(others.sort_values(["phonon_stable", "candidate_id"]).itertuples())
        whose = f" That audit was of its likely copy, {audited.candidate_id}."
    if pd.isna(audited.phonon_stable):
        return Reason("Phonons were not computed." if pd.isna(row.audit_note) else row.audit_note)
    if audited.phonon_stable:
        return Reason(f"No imaginary phonon was found.{whose}")
    if pd.isna(audited.min_frequency_thz):
        return Reason(f"A tighter relaxation turns it into another structure.{whose}", True)
    mode = f"{audited.min_frequency_thz:.2f} THz"
    return Reason(f"An imaginary phonon, at {mode}: it would distort.{whose}", True)


def _conditions(results: Results, row: Any) -> list[Reason]:
    if not (conditions := results.conditions(row.scope)):
        return []
    values = row._asdict()
    met = [
        f"{str(condition).replace('_', ' ')}, at {values[condition.quantity.column]:.3g}"
        for condition in conditions
    ]
    found = [Reason(f"Predicted to meet {'; '.join(met)}.")]
    if pd.isna(row.meets_across_intervals):
        found.append(Reason("A predictor gives no interval, so its error is unknown."))
    elif row.meets_across_intervals:
        found.append(Reason("That holds across the predictions' 90% intervals."))
    else:
        found.append(Reason("A prediction's 90% interval reaches outside the target.", True))
    if row.formula_in_training:
        found.append(Reason("A predictor was trained on this formula."))
    return found


def _judged(
    results: Results, row: Any, namesakes: pd.DataFrame, formulas: Mapping[str, str]
) -> ShortlistEntry:
    copies = _copies(row, namesakes)
    phonons = _phonons(row, copies)
    reasons = [*identity(row), *_stability(results, row), *_origin(results, row, formulas)]
    reasons += [phonons, *_conditions(results, row)]
    if len(old := copies[copies.novelty.isin(["known", "defect", "solid_solution"])]):
        name, grade = min(zip(old.candidate_id, old.novelty.str.replace("_", " "), strict=True))
        reasons.append(Reason(f"Its likely copy {name} is graded {grade}.", True))
    if pd.notna(row.second_e_above_hull):
        reasons.append(
            Reason(f"The second potential gives {row.second_e_above_hull:+.3f} eV/atom.")
        )
    if found := len(copies.drop_duplicates(KEY)):
        reasons.append(Reason(f"Other trajectories with a likely copy: {found}."))
    return ShortlistEntry(row, phonons.against or bool(len(old)), reasons)


def shortlist(
    results: Results, scope: str, formulas: Mapping[str, str], kind: str = "compound"
) -> list[ShortlistEntry]:
    """The best structure of each formula in one category, within the stability goal.

    Those that meet the conditions across their intervals come first, and then `merit` decides.
    Reserves come last. `formulas` names the references.
    """
    table, derivatives = results.in_scope(scope), folded(results, scope)
    by_formula = table[table.status == "ok"].groupby("formula")
    pool = hits(results, scope, results.goal(scope), kind)
    pool = pool.assign(height=_height(pool), unsure=~pool.meets_across_intervals.fillna(False))

    def rank(row: Any) -> tuple[bool, tuple[float, ...], str]:
        chance = None if pd.isna(row.p_stable) else row.p_stable
        return row.unsure, merit(row.height, chance, row.e_above_hull), row.candidate_id

    sound: dict[Any, ShortlistEntry] = {}
    reserves: dict[Any, ShortlistEntry] = {}
    for row in sorted(pool.itertuples(index=False), key=rank):
        if row.formula not in sound and len(sound) < LENGTH:
            pick = _judged(results, row, by_formula.get_group(row.formula), formulas)
            if own := derivatives.get(str(row.formula)):
                pick.reasons.append(Reason(f"Folded under it: {own}."))
            (reserves if pick.reserve else sound).setdefault(row.formula, pick)
    return [*sound.values(), *(x for name, x in reserves.items() if name not in sound)][:LENGTH]


class Lists(NamedTuple):
    picks: dict[str, list[ShortlistEntry]]  # by category, as in HEADINGS
    folded: dict[str, str]  # the derivatives of parents that are on no list


def lists(results: Results, scope: str, formulas: Mapping[str, str]) -> Lists:
    picks = {kind: shortlist(results, scope, formulas, kind) for kind in HEADINGS}
    listed = {pick.row.formula for own in picks.values() for pick in own}
    rest = [item for item in folded(results, scope).items() if item[0] not in listed]
    return Lists(picks, dict(rest[:LENGTH]))
