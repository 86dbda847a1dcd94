"""What speaks for and against one entry of the shortlist."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from himatgen.config.quantities import COMPUTED
from himatgen.report.dft_verdict import offset, ruled_out, verdict_text
from himatgen.report.layout import Trajectory
from himatgen.report.results import KEY, Results

# Duplicates are merged within a trajectory only. Across them, a copy is told by this energy
# difference, at equal formula and space group.
COPY_EV_PER_ATOM = 0.003
TOO_GOOD_EV_PER_ATOM = -0.10
TELLING_EV_PER_ATOM = 0.03  # of an unearned correction
DEFECT_TOOLS = {"order_sites", "remove_sites", "add_site", "swap_sites", "substitute_sites"}


class Reason(NamedTuple):
    text: str
    against: bool = False


class ShortlistEntry(NamedTuple):
    row: Any  # of `candidates`
    reserve: bool  # only fills a place that no sound structure takes
    reasons: list[Reason]


def _copies(row: Any, namesakes: pd.DataFrame) -> pd.DataFrame:
    elsewhere = (namesakes.method != row.method) | (namesakes.replicate != row.replicate)
    close = (namesakes.e_above_hull - row.e_above_hull).abs() <= COPY_EV_PER_ATOM
    return namesakes[elsewhere & close & (namesakes.space_group == row.space_group)]


def chance_text(p_stable: float) -> str:
    """A few hundred test crystals cannot vouch for certainty."""
    return ">0.99" if p_stable > 0.99 else "<0.01" if p_stable < 0.01 else f"{p_stable:.2f}"


def identity(row: Any) -> list[Reason]:
    """What it is, in a chemist's words."""
    grade = f"Graded {row.novelty.replace('_', ' ')}"
    found = [Reason(f"{grade if pd.isna(row.description) else row.description}.")]
    if pd.notna(row.best_known_form):
        best = f"the best known form, {row.best_known_form}"
        found.append(Reason(f"{offset(row.e_above_known_form)} {best}."))
    if pd.notna(row.reported):
        found.append(Reason(f"Formula reported in {row.reported}."))
    if pd.notna(row.charge_balanced) and not row.charge_balanced:
        found.append(Reason("No usual oxidation states balance it, so distrust its energy.", True))
    return found


def _stability(results: Results, row: Any) -> list[Reason]:
    distance, joint = row.e_above_hull, row.e_above_joint_hull
    caveat = "" if results.provenance.measured else ", by a potential that is not validated"
    found = [Reason(f"{offset(distance)} the references' hull{caveat}.")]
    if pd.notna(joint):
        place = offset(joint) if round(joint, 3) else "On"
        found.insert(0, Reason(f"{place} the joint hull, which holds this run's finds too."))
    if pd.notna(row.dft_e_above_hull):
        found = [Reason(f"The potential gave {distance:+.3f} eV/atom from the references' hull.")]
        distance = row.dft_e_above_hull
    elif pd.notna(row.p_stable):
        within = f"within {results.stability_goal(row.scope):g} eV/atom of the hull"
        text = f"The chance that DFT puts it {within} is {chance_text(row.p_stable)}."
        found.append(Reason(text, row.p_stable < 0.5))
    if distance + (0 if pd.isna(gift := row.unearned_ev_per_atom) else gift) < TOO_GOOD_EV_PER_ATOM:
        found.append(
            Reason("So far below, suspect a missing competing phase or a bad energy.", True)
        )
    return found


def _correction(row: Any) -> list[Reason]:
    if pd.isna(gift := row.unearned_ev_per_atom) or gift < TELLING_EV_PER_ATOM:
        return []
    text = f"Its neutral atoms get {gift:.2f} eV/atom of MP2020's correction for anions, in DFT too"
    return [Reason(f"{text}. Only the joint hull leaves that out.", True)]


def _named(name: str, formulas: Mapping[str, str]) -> str:
    return f"{formulas[name]} ({name})" if name in formulas else name


def _origin(results: Results, row: Any, formulas: Mapping[str, str]) -> list[Reason]:
    lineage = results.lineages.get(Trajectory.of(row))
    if not (chain := lineage.chain(row.structure_id) if lineage else []):
        return []
    # The first action is the build.
    edits = [action.kind for step in chain for action in step.actions][1:]
    steps = f", with {len(edits)} change{'s' * (len(edits) > 1)}" if edits else ""
    text = f"Built from {_named(chain[0].origin, formulas)}{steps}."
    hosted = chain[0].origin_kind in ("prototype", "reference")
    if row.novelty == "new_framework" and hosted and DEFECT_TOOLS.intersection(edits):
        return [Reason(f"{text} It may be only that host with defects, relaxed far.", True)]
    return [Reason(text)]


def _phonons(row: Any, copies: pd.DataFrame) -> Reason:
    audited, whose = row, ""
    if pd.isna(row.phonon_stable) and len(others := copies[copies.phonon_stable.notna()]):
        audited = next(others.sort_values(["phonon_stable", "candidate_id"]).itertuples())
        whose = f" That audit was of its likely copy, {audited.candidate_id}."
    if pd.isna(audited.phonon_stable):
        return Reason("Phonons were not computed." if pd.isna(row.audit_note) else row.audit_note)
    if audited.phonon_stable and pd.notna(audited.elastic_stable) and not audited.elastic_stable:
        return Reason(f"A strain lowers its energy: it would deform.{whose}", True)
    if audited.phonon_stable:
        return Reason(f"No imaginary phonon was found.{whose}")
    if pd.isna(audited.min_frequency_thz):
        return Reason(f"A tighter relaxation turns it into another structure.{whose}", True)
    mode = f"{audited.min_frequency_thz:.2f} THz"
    return Reason(f"An imaginary phonon, at {mode}: it would distort.{whose}", True)


def _conditions(results: Results, row: Any) -> list[Reason]:
    if not (conditions := results.conditions(row.scope)):
        return []
    if pd.notna(row.unmet_conditions):  # Listed only because DFT has ruled it out.
        return [Reason(f"It misses {row.unmet_conditions}.", True)]
    values = row._asdict()
    computed: list[str] = []
    predicted: list[str] = []
    for condition in conditions:
        column = condition.quantity.column
        text = f"{str(condition).replace('_', ' ')}, at {values[column]:.3g}"
        (computed if column in COMPUTED else predicted).append(text)
    found = [Reason(f"By the potential, it meets {'; '.join(computed)}.")] if computed else []
    if not predicted:
        return found
    found.append(Reason(f"Predicted to meet {'; '.join(predicted)}."))
    if pd.isna(row.meets_across_intervals):
        lacking = "The potential gives" if computed else "A predictor gives"
        found.append(Reason(f"{lacking} no interval, so its error is unknown."))
    elif row.meets_across_intervals:
        found.append(Reason("That holds across the predictions' 90% intervals."))
    else:
        found.append(Reason("A prediction's 90% interval reaches outside the target.", True))
    if row.formula_in_training:
        found.append(Reason("A predictor was trained on this formula."))
    return found


def _dft(results: Results, row: Any, namesakes: pd.DataFrame) -> list[Reason]:
    """A potential errs by composition above all, so DFT's no to one form tells on higher ones."""
    out = namesakes[ruled_out(namesakes, results.goal(row.scope))]
    text = verdict_text(row)
    found = [Reason(text, row.candidate_id in out.candidate_id.to_numpy())] if text else []
    lower = out[
        out.dft_e_above_hull.notna() & (out.e_above_hull < row.e_above_hull + COPY_EV_PER_ATOM)
    ]
    if pd.isna(row.dft_e_above_hull) and len(lower):
        name = lower.candidate_id.min()
        found.append(Reason(f"DFT rules out {name}, a form that the potential puts as low.", True))
    return found


def judged(
    results: Results, row: Any, namesakes: pd.DataFrame, formulas: Mapping[str, str]
) -> ShortlistEntry:
    copies = _copies(row, namesakes)
    phonons = _phonons(row, copies)
    dft = _dft(results, row, namesakes)
    reasons = [*identity(row), *dft, *_stability(results, row), *_correction(row)]
    reasons += [*_origin(results, row, formulas), phonons, *_conditions(results, row)]
    if len(old := copies[copies.novelty.isin(["known", "defect", "solid_solution"])]):
        name, grade = min(zip(old.candidate_id, old.novelty.str.replace("_", " "), strict=True))
        reasons.append(Reason(f"Its likely copy {name} is graded {grade}.", True))
    if pd.notna(row.second_e_above_hull):
        reasons.append(
            Reason(f"The second potential gives {row.second_e_above_hull:+.3f} eV/atom.")
        )
    if "found_by" in namesakes and pd.notna(row.found_by):  # Only a comparison of runs has it.
        alone = "only " * (row.found_by == row.run)
        reasons.append(Reason(f"This structure was found {alone}by {row.found_by}."))
    elif found := len(copies.drop_duplicates(KEY)):
        reasons.append(Reason(f"Other trajectories with a likely copy: {found}."))
    return ShortlistEntry(row, any(x.against for x in (phonons, *dft)) or bool(len(old)), reasons)
