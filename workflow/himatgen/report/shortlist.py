"""The shortlist: which candidates of a task deserve DFT time, in what order, and why."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from himatgen.report import counts
from himatgen.report.layout import Trajectory
from himatgen.report.results import KEY, Results

LENGTH = 10
# Duplicates are merged within a trajectory only. Across them, a copy is told by this energy
# difference, at equal formula and space group.
COPY_EV_PER_ATOM = 0.003
TOO_GOOD_EV_PER_ATOM = -0.10
GRADES = {
    "new_framework": "No structure type in the collection matches it; the nearest is {}.",
    "substitution": "Not in the collection, but of the same structure type or lattice as {}.",
    "unmatched": "Matches no reference; the nearest is {}. This collection is too small to tell "
    "whether its structure type is new.",
    "ordering": "Only another arrangement of similar elements on the known {}.",
    "distortion": "Only a distortion of the known {}.",
    "known": "Known, as {}.",
}
VARIANTS = ("ordering", "distortion")
DEFECT_TOOLS = {"order_sites", "remove_sites", "add_site", "swap_sites", "substitute_sites"}


class Reason(NamedTuple):
    text: str
    against: bool = False


class ShortlistEntry(NamedTuple):
    row: Any  # of `candidates`
    reserve: bool  # only fills a place that no distinct, sound structure takes
    reasons: list[Reason]


def hits(results: Results, scope: str, threshold: float) -> pd.DataFrame:
    count = counts.target if results.conditions(scope) else counts.stable_unique_novel
    return count(results.in_scope(scope), threshold)


def _copies(row: Any, namesakes: pd.DataFrame) -> pd.DataFrame:
    elsewhere = (namesakes.method != row.method) | (namesakes.replicate != row.replicate)
    close = (namesakes.e_above_hull - row.e_above_hull).abs() <= COPY_EV_PER_ATOM
    return namesakes[elsewhere & close & (namesakes.space_group == row.space_group)]


def chance_text(p_stable: float) -> str:
    """A few hundred test crystals cannot vouch for certainty."""
    return ">0.99" if p_stable > 0.99 else "<0.01" if p_stable < 0.01 else f"{p_stable:.2f}"


def _stability(results: Results, row: Any) -> list[Reason]:
    distance = row.e_above_hull
    side = "below" if distance < 0 else "above"
    caveat = "" if results.provenance.measured else ", by a potential that is not validated"
    found = [Reason(f"{abs(distance):.3f} eV/atom {side} the hull{caveat}.")]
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
) -> tuple[int, ShortlistEntry]:
    copies = _copies(row, namesakes)
    phonons = _phonons(row, copies)
    nearest = "a reference" if pd.isna(row.nearest_known) else row.nearest_known
    grade = Reason(GRADES[row.novelty].format(_named(nearest, formulas)), row.novelty in VARIANTS)
    reasons = [*_stability(results, row), grade, *_origin(results, row, formulas)]
    reasons += [phonons, *_conditions(results, row)]
    if len(known := copies[copies.novelty == "known"]):
        reasons.append(Reason(f"Its likely copy {known.candidate_id.min()} is known.", True))
    if pd.notna(row.second_e_above_hull):
        reasons.append(
            Reason(f"The second potential gives {row.second_e_above_hull:+.3f} eV/atom.")
        )
    if found := len(copies.drop_duplicates(KEY)):
        reasons.append(Reason(f"Other trajectories with a likely copy: {found}."))
    tier = 2 if phonons.against or len(known) else 1 if grade.against else 0
    return tier, ShortlistEntry(row, tier > 0, reasons)


def shortlist(results: Results, scope: str, formulas: Mapping[str, str]) -> list[ShortlistEntry]:
    """The best SUN structure of each formula, within the stability goal.

    Distinct structures come first, then orderings and distortions, then the phonon-unstable and
    those with a known copy. Within each, those that meet the conditions across their intervals come
    first, then the lowest. No other reason, `p_stable` included, changes a rank. A new framework
    keeps a place beside a lower one of its formula. `formulas` names the references.
    """
    table = results.in_scope(scope)
    by_formula = table[table.status == "ok"].groupby("formula")
    pool = hits(results, scope, results.goal(scope))
    sure = pool.meets_across_intervals.fillna(False)
    pool = pool.assign(unsure=~sure).sort_values(["unsure", "e_above_hull", "candidate_id"])
    best: dict[tuple[str, bool], tuple[int, int, ShortlistEntry]] = {}
    for rank, row in enumerate(pool.itertuples(index=False)):
        place = (str(row.formula), str(row.novelty) == "new_framework")
        if place in best and best[place][0] == 0:
            continue
        tier, pick = _judged(results, row, by_formula.get_group(row.formula), formulas)
        if place not in best or tier < best[place][0]:
            best[place] = (tier, rank, pick)
        if sum(entry[0] == 0 for entry in best.values()) == LENGTH:
            break
    return [pick for *_, pick in sorted(best.values(), key=lambda entry: entry[:2])[:LENGTH]]
