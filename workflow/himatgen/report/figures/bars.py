"""Counts by method and task, and costs by method."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from himatgen.report.figures.drawing import Drawing, say
from himatgen.report.figures.method_styles import MethodStyle, add_legend
from himatgen.report.figures.replicates import MEASURES, YIELDS, averaged, interval_note, over_tasks
from himatgen.report.results import Results, title

BAR_INCHES = 0.4
MAX_INCHES = 13.0
TERMS = (
    "New compounds: formulas near the joint hull that are no known structure or derivative. "
    "SU: stable and unique. SUN: and not known. Distinct: and no derivative. "
    "Target: and predicted to meet the task's conditions."
)


def _number(value: float, _position: object = None) -> str:
    if value >= 1e6:
        return f"{value / 1e6:.3g} M"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _panel(
    axes: Axes,
    rows: pd.DataFrame,
    slots: pd.DataFrame,
    styles: Mapping[str, MethodStyle],
    inches: float,
) -> None:
    rows = slots.merge(rows)
    known = rows[rows.n > 0]
    axes.bar(known.x, known["mean"], 0.86, color=[styles[name].colour for name in known.method])
    spread = known[known.n > 1]
    axes.vlines(spread.x, spread.low, spread.high, color="k", lw=0.9)
    characters = (inches - 0.6) / (slots.x.max() + 2) / 0.065  # that fit above one bar
    roomy = characters > 2.5
    for row in rows.to_dict("records"):
        # A bar of no height must not look like one that is missing.
        if roomy or not row["mean"] > 0:
            text = _number(row["mean"]) if row["n"] else "n/e"
            top = np.nanmax([row["mean"], row["high"], 0])
            axes.annotate(
                text,
                (row["x"], top),
                xytext=(0, 2),
                textcoords="offset points",
                ha="center",
                va="bottom",
                size=7.5 if roomy else 6,
                rotation=90 if len(text) > characters else 0,
                in_layout=False,
            )
    ticks = slots.groupby("method" if slots.scope.nunique() == 1 else "scope", sort=False).x.mean()
    lengths = np.array([len(title(name)) for name in ticks.index])
    slanted = any((lengths[1:] + lengths[:-1]) / 2 > 0.9 * characters * np.diff(ticks))
    axes.set_xticks(ticks.to_numpy(), map(title, ticks.index))
    if slanted:
        axes.tick_params("x", labelrotation=35)
        for label in axes.get_xticklabels():
            label.set(ha="right", rotation_mode="anchor")
    margin = max(1, (4 - slots.x.max()) / 2)
    axes.set_xlim(-margin, slots.x.max() + margin)
    axes.set_ylim(0, 1.22 * (np.nanmax([*known["mean"], *known.high, 0]) or 1))
    axes.yaxis.set_major_locator(
        MaxNLocator(5, steps=[1, 2, 5, 10], integer=rows.measure.iloc[0] != "minutes")
    )
    axes.yaxis.set_major_formatter(FuncFormatter(_number))


def bar_chart(table: pd.DataFrame, styles: Mapping[str, MethodStyle], heading: str) -> Figure:
    slots = table[["scope", "method"]].drop_duplicates()
    gaps = pd.factorize(slots.scope)[0]
    slots = slots.assign(gap=gaps).sort_values("gap", kind="stable")
    slots["x"] = np.arange(len(slots)) + slots.pop("gap")
    measures = list(table.measure[table.n > 0].unique())
    inches = min(MAX_INCHES, 0.9 + BAR_INCHES * (slots.x.max() + 2))
    columns = max(1, min(len(measures), int(MAX_INCHES // inches)))
    rows = max(1, -(-len(measures) // columns))
    columns = max(1, -(-len(measures) // rows))
    figure = Figure(figsize=(max(6.5, inches * columns), 0.9 + 2.2 * rows))
    alone = slots.scope.nunique() == 1
    figure.suptitle(f"{heading} ({title(slots.scope.iloc[0])})" if alone else heading)
    for index, measure in enumerate(measures, start=1):
        axes = figure.add_subplot(rows, columns, index, title=MEASURES[measure])
        _panel(
            axes, table[table.measure == measure], slots, styles, figure.get_figwidth() / columns
        )
    if not measures:
        say(figure.add_subplot(xticks=[], yticks=[]), "Not evaluated")
    if not alone:
        add_legend(
            figure, {name: MethodStyle(styles[name].colour, "s") for name in slots.method.unique()}
        )
    return figure


def _note(table: pd.DataFrame) -> str:
    drawn = table[table.measure.isin(table.measure[table.n > 0])]
    return interval_note(table) + (" n/e: not evaluated." if (drawn.n == 0).any() else "")


def counts(results: Results, styles: Mapping[str, MethodStyle], threshold: float) -> Drawing:
    measures, runs = ["relaxations", "proposed", "su", *YIELDS], results.at(threshold)
    means, note = over_tasks(results.searches(runs), measures)
    table = averaged(pd.concat([runs, means]), ["scope", "method"], measures)
    figure = bar_chart(table, styles, f"What each method spent and found, at {threshold:g} eV/atom")
    note += " An import's budget is its valid structures." if results.imported else ""
    return Drawing(figure, table.assign(threshold=threshold), f"{TERMS}{note} {_note(table)}")


def _costs(
    results: Results,
    styles: Mapping[str, MethodStyle],
    measures: Sequence[str],
    heading: str,
    note: str,
) -> Drawing:
    runs = results.searches(results.trajectories)
    means, over = over_tasks(runs, measures)
    drawn = averaged(means if len(means) else runs, ["scope", "method"], measures)
    table = averaged(pd.concat([runs, means]), ["scope", "method"], measures)
    return Drawing(bar_chart(drawn, styles, heading), table, f"{note}{over} {_note(drawn)}")


def communication(results: Results, styles: Mapping[str, MethodStyle]) -> Drawing:
    measures = ["pod_deliveries", "deliveries", "tokens", "output_tokens"]
    counted = results.summary.tokens.notna().any()
    note = "Tokens are as the server counted them." if counted else "No tokens were counted."
    return _costs(results, styles, measures, "Communication in one trajectory", note)


def run_time(results: Results, styles: Mapping[str, MethodStyle]) -> Drawing:
    note = (
        "Wall time of the search's stages, without the screening. It depends on the machine, its "
        "load, and what the relaxation cache already held."
    )
    return _costs(results, styles, ["minutes"], "Run time of one trajectory", note)
