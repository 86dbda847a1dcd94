"""The lineage of a task's shortlist: from the starting structure, through each revision."""

from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from himatgen.report.figures.drawing import Drawing, say
from himatgen.report.figures.method_styles import MethodStyle, add_legend
from himatgen.report.layout import Trajectory
from himatgen.report.lineage import Revision
from himatgen.report.results import Results
from himatgen.report.shortlist import shortlist

MAX_REVISIONS = 4
COLUMN_INCHES = 2.55
COLUMNS = ["candidate_id", "method", "revision", "origin", "formula", "e_above_hull"]
COLUMNS += ["cause_id", "cause", "tools", "objections"]
NOTE = (
    "Above an arrow: the message or tool result that prompted the revision. Below it: the tools, "
    "and the objections that name it. Numbers are eV/atom above the hull: the screening's in the "
    "last box, and before it those that the agents saw. lineage.jsonl has every chain."
)


def _cause(revision: Revision) -> str:
    if revision.cause is None:
        return ""
    kind = revision.cause.kind
    if revision.cause.source_id.startswith("r-"):
        return f"result of {kind}"
    return "own notes" if revision.cause.author == revision.agent else kind.replace("_", " ")


def _tools(revision: Revision) -> list[str]:
    return list(dict.fromkeys(action.kind for action in revision.actions))


def _objections(revision: Revision) -> int:
    return len(revision.objections) + revision.objections_left_out


def _box(axes: Axes, x: float, y: float, text: str, edge: str, width: float = 0.8) -> None:
    frame = {"boxstyle": "round,pad=0.35", "fc": "w", "ec": edge, "lw": width}
    axes.text(x, y, text, ha="center", va="center", size=7.5, bbox=frame, in_layout=False)


def _row(axes: Axes, y: int, row: Any, chain: Sequence[Revision], colour: str) -> None:
    shown = chain[-MAX_REVISIONS:]
    small: dict[str, Any] = {"ha": "center", "size": 6.5, "in_layout": False}
    start = chain[0].origin[:20] if chain else "submitted whole"
    if hidden := len(chain) - len(shown):
        start += f"\nand {hidden} revision{'s' * (hidden > 1)}"
    _box(axes, 0, y, start, "0.6")
    for x, revision in enumerate(shown, start=1):
        tools = [name for name in _tools(revision) if not name.startswith("build_from")]
        below = shorten(", ".join(tools), 30, placeholder=" …")
        if objections := _objections(revision):
            below += f"\n{objections} objection{'s' * (objections > 1)}"
        axes.text(x - 0.5, y - 0.06, _cause(revision), va="bottom", **small)
        axes.text(x - 0.5, y + 0.08, below.strip(), va="top", color="0.35", **small)
        if x < len(shown):
            energy = revision.e_above_hull
            seen = "not relaxed" if energy is None else f"{energy:.3f}"
            _box(axes, x, y, f"{revision.formula}\n{seen}", "0.6")
    end = max(1, len(shown))
    axes.plot([0, end], [y, y], color="0.6", lw=0.8)
    axes.plot([x - 0.27 for x in range(1, end + 1)], [y] * end, ">", color="0.6", ms=4)
    _box(axes, end, y, f"{row.formula}\n{row.e_above_hull:.3f}, {row.space_group}", colour, 1.8)


def lineage_figure(results: Results, styles: Mapping[str, MethodStyle], scope: str) -> Drawing:
    rows = [p.row for p in shortlist(results, scope, {}) if p.row.method not in results.imported]
    heading = f"{scope}: how the shortlisted structures came about"
    if not rows:
        own = results.searches(results.in_scope(scope))
        own = own[(own.status == "ok") & own.duplicate_of.isna()]
        rows = list(own.sort_values(["e_above_hull", "candidate_id"]).head(5).itertuples())
        heading = f"{scope}: no search reached the shortlist; how the lowest structures came about"
    chains = [results.lineages[Trajectory.of(row)].chain(row.structure_id) for row in rows]
    depth = min(MAX_REVISIONS, max([2, *map(len, chains)]))
    figure = Figure(figsize=(COLUMN_INCHES * (depth + 0.7), 0.6 + 0.56 * max(2, len(rows))))
    figure.suptitle(heading)
    axes = figure.add_subplot(xlim=(-0.33, depth + 0.33), ylim=(max(1, len(rows)) - 0.4, -0.5))
    axes.set_axis_off()
    if not rows:
        say(axes, "No structure has a hull distance")
    table = []
    for y, (row, chain) in enumerate(zip(rows, chains, strict=True)):
        _row(axes, y, row, chain, styles[row.method].colour)
        for number, step in enumerate(chain, start=1):
            energy = row.e_above_hull if number == len(chain) else step.e_above_hull
            made = (row.candidate_id, row.method, number, step.origin, step.formula, energy)
            why = (step.cause and step.cause.source_id, _cause(step))
            table.append((*made, *why, " ".join(_tools(step)), _objections(step)))
    add_legend(figure, {row.method: styles[row.method] for row in rows})
    return Drawing(figure, pd.DataFrame(table, columns=COLUMNS), NOTE)
