"""The page's data, compressed. In base64 no text can end its element, whatever a model wrote."""

import base64
import json
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from himatgen.report import counts
from himatgen.report.layout import Trajectory
from himatgen.report.results import Results
from himatgen.report.shortlist import chance_text

MAX_DETAILS = 10_000
# The browser unpacks only the block that holds the candidate it opens.
BLOCK = 100
UNUSED = ["competing_phases", "structure_id", "backend", "model", "potential", "collection", "task"]


def _packed(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _details(results: Results, row: Any, folder: Path) -> dict[str, Any]:
    details: dict[str, Any] = {"chain": []}
    if pd.notna(row.cif):
        details["cif"] = (folder / row.cif).read_text(encoding="utf-8")
    if lineage := results.lineages.get(Trajectory.of(row)):
        details["chain"] = [step.model_dump() for step in lineage.chain(row.structure_id)]
        details["rationale"] = lineage.submitted[row.structure_id].rationale
    return details


def _views(results: Results) -> dict[str, list[int]]:
    """The rows of each count, so that no threshold is applied a second time, in JavaScript."""
    views, table = {}, results.candidates
    for threshold in results.thresholds:
        sun = counts.stable_unique_novel(table, threshold)
        new = counts.new_compounds(table.sort_values(["e_above_hull", "candidate_id"]), threshold)
        found = {"new_compounds": ("New compounds", new), "sun": ("SUN", sun)}
        found["distinct_sun"] = ("Distinct SUN", counts.distinct(sun))
        found["target_sun"] = ("Target SUN", counts.target(table, threshold))
        for measure, (label, rows) in found.items():
            if results.summary[measure].notna().any():
                views[f"{label} at {threshold:g} eV/atom"] = rows.index.tolist()
    return views


def payload(
    results: Results, shortlisted: Collection[str], known: dict[str, str], folder: Path
) -> dict[str, Any]:
    table = results.candidates
    order = table.assign(
        later=~table.candidate_id.isin(shortlisted), copy=table.duplicate_of.notna()
    ).sort_values(["later", "copy", "e_above_hull", "candidate_id"])
    # In the table's own order, where neighbours share ancestors and so compress well.
    detailed = table.loc[order.index[:MAX_DETAILS].sort_values()]
    details = [_details(results, row, folder) for row in detailed.itertuples()]
    shown = table.drop(columns=UNUSED).assign(
        place=pd.Series(range(len(detailed)), detailed.index, "Int64"),
        chance=table.p_stable.map(chance_text, na_action="ignore"),
    )
    shown = shown.dropna(axis="columns", how="all")
    index = {
        **json.loads(shown.to_json(orient="split", index=False, double_precision=6)),
        "views": _views(results),
        "quantities": {c: label for c, label in results.quantities.items() if c in shown},
        "conditions": {
            s: [c.quantity.column for c in results.conditions(s)] for s in results.scopes
        },
        "goals": {scope: results.stability_goal(scope) for scope in results.scopes},
        "authors": results.authors,
        "known": known,
        "block": BLOCK,
    }
    return {
        "index": _packed(index),
        "blocks": [_packed(details[at : at + BLOCK]) for at in range(0, len(details), BLOCK)],
        "undetailed": len(table) - len(detailed),
    }
