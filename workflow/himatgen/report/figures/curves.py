"""SUN against the threshold, against the relaxations spent, and against the researchers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from himatgen.report import counts
from himatgen.report.figures.drawing import GREY, Drawing
from himatgen.report.figures.method_styles import MethodStyle, add_legend, key
from himatgen.report.figures.replicates import MEASURES, YIELDS, averaged, interval_note
from himatgen.report.layout import Trajectory
from himatgen.report.results import KEY, NO_MODEL, Results, title

Panels = dict[tuple[str, str], Axes]
MAX_BANDS = 3
# Choi and Jung, arXiv:2609.16466: SUN of their HiMatGen at 0.10 eV/atom.
PAPER_SUN = {"Al-Cu-Mg": 17, "Li-O-Ti": 10, "Br-Cs-Sn": 3}
PAPER = "the paper's HiMatGen"
PAPER_NOTE = (
    " Stars are the paper's figures (arXiv:2609.16466), not ours: one run, with another potential "
    "(MACE), another model (GPT-5.6 Terra), and its own references and budget."
)
DISTINCT_NOTE = "Distinct SUN leaves out orderings, distortions, defects and solid solutions."


def _found(table: pd.DataFrame, threshold: float) -> dict[str, pd.DataFrame]:
    sun = counts.stable_unique_novel(table, threshold)
    found = counts.new_compounds(table, threshold), sun, counts.distinct(sun)
    return dict(zip(YIELDS, (*found, counts.target(table, threshold)), strict=True))


def _curves(
    table: pd.DataFrame,
    x: str,
    label: str,
    styles: Mapping[str, MethodStyle],
    series: str = "method",
) -> tuple[Figure, Panels]:
    """A row of panels for each task, and a column for each measure that was evaluated."""
    table = table[table.n > 0]
    scopes, measures = list(table.scope.unique()), list(table.measure.unique())
    figure = Figure(figsize=(max(6.5, 4.0 * len(measures)), 0.9 + 2.4 * len(scopes)))
    grid = figure.add_gridspec(len(scopes), len(measures))
    panels: Panels = {}
    for (scope, measure), rows in table.groupby(["scope", "measure"], sort=False):
        place = grid[scopes.index(scope), measures.index(measure)]
        axes = figure.add_subplot(place, sharey=panels.get((str(scope), "sun")), xlabel=label)
        panels[str(scope), str(measure)] = axes
        axes.set_title(f"{title(str(scope))}: {MEASURES[str(measure)]}")
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        for order, (name, line) in enumerate(rows.groupby(series, sort=False)):
            style, line = styles[str(name)], line.sort_values(x)
            every = max(1, len(line) // 6)
            line = line.astype({x: float})
            # Each line has its markers elsewhere, so that their intervals do not hide each other.
            marked = line.iloc[order % every :: every]
            axes.plot(line[x], line["mean"], color=style.colour, lw=1.3)
            axes.plot(marked[x], marked["mean"], style.marker, color=style.colour, ms=4)
            if every > 1 and rows[series].nunique() <= MAX_BANDS:
                axes.fill_between(
                    line[x], line.low, line.high, color=style.colour, alpha=0.15, lw=0
                )
            else:
                axes.vlines(marked[x], marked.low, marked.high, color=style.colour, lw=0.7)
    for (scope, _), axes in panels.items():
        top = np.nanmax(table.loc[table.scope == scope, ["mean", "high"]].to_numpy())
        axes.set_ylim(-0.02 * max(top, 1), 1.06 * max(top, 1))
    return figure, panels


def _shown(table: pd.DataFrame, styles: Mapping[str, MethodStyle]) -> dict[str, MethodStyle]:
    return {name: styles[name] for name in table.method.unique()}


def _note(table: pd.DataFrame) -> str:
    graded = table.n[table.measure == "distinct_sun"].any()
    ungraded = "Distinct SUN is not evaluated, as the collection covers only some systems."
    return f"{DISTINCT_NOTE if graded else ungraded} {interval_note(table)}"


def against_threshold(results: Results, styles: Mapping[str, MethodStyle]) -> Drawing:
    runs = results.trajectories.set_index(KEY)
    steps = np.arange(0, max(0.2, *results.thresholds) + 1e-9, 0.01).round(2)
    parts = []
    for threshold in sorted({*map(float, steps), *results.thresholds}):
        part = runs[["scope"]].assign(threshold=threshold)
        for measure, rows in _found(results.candidates, threshold).items():
            counted = rows.groupby(KEY).size().reindex(runs.index, fill_value=0)
            part[measure] = counted.where(runs[measure].notna())
        parts.append(part.reset_index())
    table = averaged(pd.concat(parts), ["scope", "method", "threshold"], YIELDS)
    figure, panels = _curves(table, "threshold", "Threshold (eV/atom above the hull)", styles)
    figure.suptitle("SUN against the stability threshold")
    for axes in panels.values():
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        for threshold in results.thresholds:
            axes.axvline(threshold, color=GREY, ls=":", lw=0.8, zorder=0)
    note, shown, quoted = _note(table), _shown(table, styles), []
    for scope in results.scopes:
        if count := PAPER_SUN.get("-".join(sorted(scope.split("-")))):
            axes = panels[scope, "sun"]
            axes.plot(0.10, count, "*", ms=10, color="k", markerfacecolor="w")
            axes.set_ylim(top=max(axes.get_ylim()[1], 1.1 * count))
            quoted.append((scope, PAPER, 0.10, "sun", 1, float(count), np.nan, np.nan))
    add_legend(figure, shown, [key(PAPER, "k", "*", hollow=True)] if quoted else [])
    if quoted:
        table = pd.concat([table, pd.DataFrame(quoted, columns=table.columns)])
    return Drawing(figure, table, note + (PAPER_NOTE if quoted else ""))


def _first_paid(results: Results, threshold: float) -> dict[str, dict[Trajectory, np.ndarray]]:
    """For each counted group: the relaxations spent when its first qualifying member was."""
    table = results.searches(results.candidates)
    spent = [
        results.lineages[Trajectory(*trajectory)].submitted[name].spent
        for *trajectory, name in table[[*KEY, "structure_id"]].itertuples(index=False)
    ]
    # With the groups dissolved, the counts keep every member that qualifies.
    members = table.assign(spent=spent, group=table.duplicate_of.fillna(table.candidate_id))
    members = members.sort_values("spent")
    members["duplicate_of"] = pd.Series(pd.NA, members.index, "string")
    return {
        measure: {
            Trajectory._make(trajectory): np.sort(own.groupby("group").spent.min())
            for trajectory, own in rows.groupby(KEY)
        }
        for measure, rows in _found(members, threshold).items()
    }


def against_spending(
    results: Results, styles: Mapping[str, MethodStyle], threshold: float
) -> Drawing:
    runs = results.at(threshold)
    paid = _first_paid(results, threshold)
    longest = runs.groupby(["scope", "method"]).relaxations.max()
    parts = []
    for run in runs[runs.scope.isin(results.searches(runs).scope)].to_dict("records"):
        trajectory = Trajectory(*(run[name] for name in KEY))
        part = {"scope": run["scope"], "method": run["method"]}
        if run["method"] in results.imported:
            part |= {name: [run[name]] for name in ("relaxations", *YIELDS)}
        else:
            part["relaxations"] = spent = np.arange(longest[run["scope"], run["method"]] + 1)
            for measure in YIELDS:
                found = np.searchsorted(paid[measure].get(trajectory, []), spent, side="right")
                part[measure] = np.nan if pd.isna(run[measure]) else found
        parts.append(pd.DataFrame(part))
    table = averaged(pd.concat(parts), ["scope", "method", "relaxations"], YIELDS)
    figure, panels = _curves(table, "relaxations", "Relaxations spent", styles)
    for axes in panels.values():
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 2.5, 5, 10], integer=True))
    figure.suptitle(f"SUN against the budget spent, at {threshold:g} eV/atom")
    add_legend(figure, _shown(table, styles))
    note = "Charges are ordered by phase, and within a phase by each tool holder's step. "
    note += "New compounds are judged on the trajectory's final hull. "
    if results.imported & set(table.method):
        note += "An import has no order of spending, and is one point. "
    return Drawing(figure, table.assign(threshold=threshold), note + _note(table))


def against_researchers(
    results: Results, styles: Mapping[str, MethodStyle], threshold: float
) -> Drawing:
    """A line joins the methods of one design, backend and model, in the colour of their first."""
    runs = results.searches(results.at(threshold))
    family = ["scope", "design", "backend", "model"]
    runs = runs[runs.groupby(family, dropna=False).researchers.transform("nunique") > 1]
    runs = runs.assign(line=runs.design + " (" + runs.model.fillna(NO_MODEL) + ")")
    by = ["scope", "line", "method", "researchers", "threshold"]
    table = averaged(runs, by, YIELDS)
    firsts = runs.drop_duplicates("line")
    lines = {line: styles[method] for line, method in zip(firsts.line, firsts.method, strict=True)}
    figure, panels = _curves(table, "researchers", "Researchers", lines, "line")
    sizes = sorted(map(int, table.researchers.unique()))
    for axes in panels.values():
        axes.set_xscale("log")
        axes.set_xticks(sizes, map(str, sizes))
        axes.xaxis.set_minor_locator(NullLocator())
    figure.suptitle(f"SUN against the number of researchers, at {threshold:g} eV/atom")
    add_legend(figure, lines)
    return Drawing(figure, table, _note(table))
