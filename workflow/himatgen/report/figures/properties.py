"""A task's candidates against its conditions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from himatgen.report import counts
from himatgen.report.figures.drawing import HULL_DISTANCE, Drawing, say
from himatgen.report.figures.method_styles import MethodStyle, add_legend, key
from himatgen.report.results import KEY, Results

REGION: dict[str, Any] = {"facecolor": "0.92", "edgecolor": "0.4", "ls": "--", "lw": 0.8}
MAX_INTERVALS = 40  # More would hide the points.
MAX_EV_PER_ATOM = 0.5


class Axis(NamedTuple):
    column: str
    label: str
    low: float | None
    high: float | None


def _limits(table: pd.DataFrame, barred: pd.DataFrame, axis: Axis) -> tuple[float, float]:
    intervals = barred.filter([f"{axis.column}_low", f"{axis.column}_high"]).melt().value
    values = pd.concat([table[axis.column], intervals])
    ends = [*values.dropna(), *(bound for bound in (axis.low, axis.high) if bound is not None)]
    margin = 0.08 * ((max(ends) - min(ends)) or abs(ends[0]) or 1)
    return min(ends) - margin, max(ends) + margin


def _panel(
    axes: Axes, table: pd.DataFrame, x: Axis, y: Axis, styles: Mapping[str, MethodStyle]
) -> None:
    table = table.dropna(subset=[x.column, y.column])
    for (method, hit), rows in table.groupby(["method", "target_sun"]):
        colour, marker = styles[str(method)]
        style = {"ms": 5, "zorder": 3} if hit else {"ms": 4, "mfc": "none", "alpha": 0.6}
        axes.plot(rows[x.column], rows[y.column], marker, color=colour, mew=0.8, **style)
    hits = table[table.target_sun & (table.target_sun.sum() <= MAX_INTERVALS)]
    if len(hits):
        colours = [styles[name].colour for name in hits.method]
        thin: dict[str, Any] = {"colors": colours, "lw": 0.7, "alpha": 0.5}
        axes.vlines(hits[x.column], hits[f"{y.column}_low"], hits[f"{y.column}_high"], **thin)
        if f"{x.column}_low" in hits:
            axes.hlines(hits[y.column], hits[f"{x.column}_low"], hits[f"{x.column}_high"], **thin)
    (left, right), (bottom, top) = _limits(table, hits, x), _limits(table, hits, y)
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel=x.label, ylabel=y.label)
    # An open side of the region runs out of the picture.
    x0, x1 = (2 * left - right if x.low is None else x.low), x.high
    y0, y1 = (2 * bottom - top if y.low is None else y.low), y.high
    width = (2 * right - left if x1 is None else x1) - x0
    height = (2 * top - bottom if y1 is None else y1) - y0
    axes.add_patch(Rectangle((x0, y0), width, height, zorder=0, **REGION))
    if table.empty:
        say(axes, "No candidate has a prediction")


def properties(results: Results, styles: Mapping[str, MethodStyle], scope: str) -> Drawing:
    threshold, own = results.goal(scope), results.in_scope(scope)
    hit = own.index.isin(counts.target(own, threshold).index)
    quantities = [
        Axis(c.quantity.column, results.quantities[c.quantity.column], c.min, c.max)
        for c in results.conditions(scope)
    ]
    columns = [axis.column + end for axis in quantities for end in ("", "_low", "_high")]
    table = own.assign(target_sun=hit)[hit | ((own.status == "ok") & own.duplicate_of.isna())]
    table = table[
        ["candidate_id", *KEY, "formula", "novelty", "e_above_hull", *columns, "target_sun"]
    ]
    ceiling = max(MAX_EV_PER_ATOM, threshold)
    drawn = table[table.e_above_hull <= ceiling]
    hull = Axis("e_above_hull", HULL_DISTANCE, None, threshold)
    pairs = [(quantities[1], quantities[0])] if len(quantities) > 1 else []
    pairs += [(hull, axis) for axis in quantities]
    across = min(3, len(pairs))
    down = -(-len(pairs) // across)
    figure = Figure(figsize=(max(6.5, 3.9 * across), 0.6 + 3.3 * down))
    figure.suptitle(f"{scope}: unique candidates and the target, at {threshold:g} eV/atom")
    for index, (x, y) in enumerate(pairs, start=1):
        _panel(figure.add_subplot(down, across, index), drawn, x, y, styles)
    extra = [
        key("target SUN"),
        key("other", hollow=True),
        Patch(label="target region", **REGION),
    ]
    add_legend(figure, {name: styles[name] for name in table.method.unique()}, extra)
    unpredicted = table[[axis.column for axis in quantities]].isna().any(axis=1).sum()
    note = "Properties are predictions. "
    if 0 < table.target_sun.sum() <= MAX_INTERVALS:
        note += "Lines are the 90% intervals of the target SUN structures. "
    if unpredicted:
        note += (
            f"{unpredicted} of {len(table)} lack a prediction, and are left out where it counts. "
        )
    if high := len(table) - len(drawn):
        note += f"{high} above {ceiling:g} eV/atom are not drawn."
    return Drawing(figure, table, note)
