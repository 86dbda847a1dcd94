"""The text that closes a run: the counts, the best candidates, their caveats and their place."""

from pathlib import Path

import pandas as pd

from himatgen.report import cost
from himatgen.report.counts import no_verdict
from himatgen.report.results import Results
from himatgen.report.shortlist import chance_text, shortlist

INDENT = "\n              "
FIGURES = "  figures/         counts, costs, hulls and lineage, as PDF, PNG and CSV"
COUNTS = ["task", "method", "replicate", "threshold", "proposed", "su", "sun", "distinct_sun"]
BEST = ["formula", "space_group", "e_above_hull", "p_stable", "novelty", "phonon_stable"]


def _table(table: pd.DataFrame) -> list[str]:
    return [table.round(3).astype(object).fillna("-").to_string(index=False), ""]


def _shortlist(results: Results, scope: str) -> list[str]:
    conditions = results.conditions(scope)
    rows = pd.DataFrame([pick.row for pick in shortlist(results, scope, {})])
    met = f", predicted to meet {' and '.join(map(str, conditions))}" if conditions else ""
    heading = f"Shortlist for {scope}, within {results.goal(scope):g} eV/atom{met}:"
    if rows.empty:
        return [heading, "none", ""]
    rows["p_stable"] = rows.p_stable.map(chance_text, na_action="ignore")
    columns = [*BEST, *(condition.quantity.column for condition in conditions), "candidate_id"]
    return [heading, *_table(rows[columns])]


def _basis(results: Results) -> list[str]:
    provenance, lines = results.provenance, cost.closing_lines(results.summary)
    lines.append(f"Potential:  {results.potential}, {INDENT.join(results.error_lines)}")
    if results.calibrated_on:
        goals = sorted(set(map(results.stability_goal, results.scopes)))
        goal = f"{goals[0]:g} eV/atom" if len(goals) == 1 else "its task's stability goal"
        lines.append(f"p_stable:   the chance that DFT puts it within {goal},")
        lines[-1] += f"{INDENT}calibrated on {results.calibrated_on}"
    if second := provenance.second_potential:
        lines.append(f"Audit:      {second.name}, not validated as a check on the first")
    for scope, basis in provenance.screening.items():
        known = basis.collection
        dated = f" of {known.date}" if known.date else ""
        lines.append(f"References: {known.name}{dated}, {known.references} for {scope}")
        lines += [f"  {name}, {what}" for name, what in basis.troubled_references.items()]
    return lines


def closing_text(folder: Path) -> str:
    results = Results.read(folder)
    summary, table, provenance = results.summary, results.candidates, results.provenance
    counts = summary[[*COUNTS, "target_sun"] if summary.target_sun.notna().any() else COUNTS]
    lines = ["", *_table(counts)]
    for scope in provenance.screening:
        lines += _shortlist(results, scope)
    if failed := no_verdict(table):
        lines.append("\n  ".join([*failed, "candidates.csv gives each reason."]))
    return "\n".join(
        [
            *lines,
            *_basis(results),
            "SUN is a screening label against these references. It confirms nothing.",
            "",
            f"Results are in {folder.resolve()}",
            "  report.html      the shortlist, and every candidate in 3D; start here",
            "  candidates.csv   every submitted structure and its verdict",
            "  summary.csv      counts at each threshold",
            "  structures/      relaxed CIFs, named by candidate_id",
            *([FIGURES] if provenance.settings.get("figures", True) else []),
            "  provenance.json  versions, checkpoint, collection and settings",
            "",
        ]
    )
