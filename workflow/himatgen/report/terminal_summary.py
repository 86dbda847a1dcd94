"""The text that closes a run: the counts, the best candidates, their caveats and their place."""

from pathlib import Path

import pandas as pd

from himatgen.report import cost
from himatgen.report.provenance import Provenance
from himatgen.report.results import Results
from himatgen.report.shortlist import shortlist

SHOWN = 10
COUNTS = ["task", "method", "replicate", "threshold", "proposed", "su", "sun", "distinct_sun"]
BEST = ["formula", "space_group", "e_above_hull", "novelty", "phonon_stable"]


def _table(table: pd.DataFrame) -> list[str]:
    return [table.round(3).astype(object).fillna("-").to_string(index=False), ""]


def _shortlist(results: Results, scope: str) -> list[str]:
    conditions = results.conditions(scope)
    rows = pd.DataFrame([pick.row for pick in shortlist(results, scope, {})[:SHOWN]])
    met = f", predicted to meet {' and '.join(map(str, conditions))}" if conditions else ""
    heading = f"Shortlist for {scope}, within {results.goal(scope):g} eV/atom{met}:"
    columns = [*BEST, *(condition.quantity.column for condition in conditions), "candidate_id"]
    return [heading, *(_table(rows[columns]) if len(rows) else ["none", ""])]


def _basis(summary: pd.DataFrame, provenance: Provenance) -> list[str]:
    lines = cost.closing_lines(summary)
    bases = list(provenance.screening.values())
    error = "\n              ".join(provenance.potential_error)
    lines.append(f"Potential:  {bases[0].potential.name}, {error}")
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
    if failed := table.status[table.status != "ok"].value_counts().to_dict():
        kinds = ", ".join(f"{count} {status}" for status, count in failed.items())
        lines.append(f"No verdict: {kinds}; candidates.csv gives each reason")
    return "\n".join(
        [
            *lines,
            *_basis(summary, provenance),
            "SUN is a screening label against these references. It confirms nothing.",
            "",
            f"Results are in {folder.resolve()}",
            "  report.html      the shortlist, and every candidate in 3D; start here",
            "  candidates.csv   every submitted structure and its verdict",
            "  summary.csv      counts at each threshold",
            "  structures/      relaxed CIFs, named by candidate_id",
            "  figures/         counts, costs, hulls and lineage, as PDF, PNG and CSV",
            "  provenance.json  versions, checkpoint, collection and settings",
            "",
        ]
    )
