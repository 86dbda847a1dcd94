"""The text that closes a run: the counts, the best candidates, their caveats and their place."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from himatgen.report import cost
from himatgen.report.counts import no_verdict
from himatgen.report.results import KEY, Results
from himatgen.report.shortlist import HEADINGS, ShortlistEntry, chance_text, identity, lists

INDENT = "\n              "
FIGURES = "  figures/         counts, costs, hulls and lineage, as PDF, PNG and CSV"
COUNTS = [*KEY, "threshold", "new_compounds", "proposed", "su", "sun", "distinct_sun"]
TARGETS = ["target_compounds", "target_sun"]
BEST = ["formula", "space_group", "e_above_joint_hull", "e_above_hull", "p_stable", "novelty"]
APART = 3  # entries of each list but the first


def _table(table: pd.DataFrame) -> list[str]:
    return [table.round(3).astype(object).fillna("-").to_string(index=False), ""]


def _entries(picks: Sequence[ShortlistEntry], columns: list[str]) -> list[str]:
    rows = pd.DataFrame([pick.row for pick in picks])
    rows["p_stable"] = rows.p_stable.map(chance_text, na_action="ignore")
    head, *body = _table(rows[columns])[0].splitlines()
    words = ("    " + " ".join(reason.text for reason in identity(pick.row)) for pick in picks)
    return [head, *chain.from_iterable(zip(body, words, strict=True)), ""]


def _shortlist(results: Results, scope: str) -> list[str]:
    conditions, (picks, folded) = results.conditions(scope), lists(results, scope, {})
    met = f", predicted to meet {' and '.join(map(str, conditions))}" if conditions else ""
    within = f"within {results.goal(scope):g} eV/atom of the joint hull"
    columns = [*BEST, "phonon_stable", *(x.quantity.column for x in conditions), "candidate_id"]
    lines = [f"Shortlist for {scope}: new compounds {within}{met}:"]
    lines += _entries(new, columns) if (new := picks.pop("compound")) else ["none", ""]
    for kind, own in picks.items():
        lines += [f"{HEADINGS[kind]}:", *_entries(own[:APART], columns)] if own else []
    lines += [f"Folded under {parent}: {text}." for parent, text in folded.items()]
    return [*lines, ""] if folded else lines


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
    counts = summary[[*COUNTS, *TARGETS] if summary.target_sun.notna().any() else COUNTS]
    lines = ["", *_table(counts)]
    for scope in provenance.screening:
        lines += _shortlist(results, scope)
    if failed := no_verdict(table):
        lines.append("\n  ".join([*failed, "candidates.csv gives each reason."]))
    return "\n".join(
        [
            *lines,
            *_basis(results),
            "The joint hull holds the references and the finds. New and SUN are screening labels",
            "against these references. They confirm nothing.",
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
