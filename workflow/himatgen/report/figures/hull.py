"""Candidates against the reference hull: where they lie in composition, and how far above it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from pymatgen.analysis.phase_diagram import PDEntry, PhaseDiagram
from pymatgen.core import Composition

from himatgen.report.figures.drawing import GREY, HULL_DISTANCE, Drawing, save, say, styled
from himatgen.report.figures.method_styles import MethodStyle, add_legend, key, method_styles
from himatgen.report.figures.scope import scope_basis, scope_rows
from himatgen.report.layout import Layout
from himatgen.report.results import title
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath

TRIANGLE = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
PANEL_POINTS, CHARACTER_POINTS = np.array([270, 230]), 5.5  # roughly; the layout comes later
LIFTS_POINTS = (0, 10, -10, 20, -20, 30, -30)
LADDER_TOP_EV_PER_ATOM = 0.4
COLUMNS = ["kind", "id", "method", "replicate", "formula", "novelty", "rank", "e_above_hull"]
COLUMNS += ["formation_energy_ev_per_atom"]


def _place(diagram: PhaseDiagram, composition: Composition, formation: float) -> np.ndarray:
    """A point in the composition triangle or, for a binary, on the formation energy plot."""
    shares = np.array([composition.get_atomic_fraction(e) for e in diagram.elements])
    return shares @ TRIANGLE if len(shares) == 3 else np.array([shares[1], formation])


def _free_line(place: np.ndarray, side: int, name: str, taken: list[Bbox]) -> int:
    """By how many points a label must move up or down to clear those before it."""
    start = place[0] + 7 * side
    left, right = sorted([start, start + side * CHARACTER_POINTS * len(name)])
    boxes = {n: Bbox([[left, place[1] + n - 4], [right, place[1] + n + 4]]) for n in LIFTS_POINTS}
    lift = min(boxes, key=lambda n: boxes[n].count_overlaps(taken))
    taken.append(boxes[lift])
    return lift


def _draw_hull(axes: Axes, diagram: PhaseDiagram, unique: pd.DataFrame, ceiling: float) -> None:
    phases = diagram.qhull_entries
    points = np.array(
        [_place(diagram, e.composition, diagram.get_form_energy_per_atom(e)) for e in phases]
    )
    for facet in diagram.facets:
        axes.plot(*points[[*facet, facet[0]]].T, color=GREY, lw=0.7, zorder=1)
    stable = sorted({int(index) for facet in diagram.facets for index in facet})
    scale, taken = PANEL_POINTS / np.maximum(np.ptp(points, axis=0), 1e-6), list[Bbox]()
    for index in stable:
        x, y = points[index]
        # Open and wide, so that it shows around a candidate of the same composition.
        axes.plot(x, y, "ks", ms=7, mfc="w", mew=0.9, zorder=2)
        side, name = -1 if x < 0.5 else 1, phases[index].reduced_formula
        below = y < 1e-6 and not (len(diagram.elements) == 2 and y > -1e-6)
        lift = 0 if below else _free_line(points[index] * scale, side, name, taken)
        axes.annotate(
            name,
            (x, y),
            xytext=(0, -7) if below else (7 * side, lift),
            arrowprops={"arrowstyle": "-", "lw": 0.5, "shrinkA": 0} if lift else None,
            textcoords="offset points",
            fontsize=8,
            rotation=60 if below and 0 < x < 1 else 0,
            ha="center" if below else "right" if side < 0 else "left",
            va="top" if below else "center",
            path_effects=[withStroke(linewidth=2, foreground="w")],
            zorder=4,
        )
    if len(unique):
        # The lowest last, so that it is the one seen where polymorphs share a point.
        rows = unique.sort_values("e_above_hull", ascending=False)
        pairs = zip(rows.formula, rows.formation_energy_ev_per_atom, strict=True)
        x, y = np.array([_place(diagram, Composition(f), energy) for f, energy in pairs]).T
        dots = axes.scatter(x, y, c=rows.e_above_hull, s=22, vmin=0, vmax=ceiling, zorder=3)
        axes.figure.colorbar(dots, ax=axes, shrink=0.7, extend="both", label=HULL_DISTANCE)
    if len(diagram.elements) == 3:
        axes.set_aspect("equal")
        axes.margins(0.08)
        axes.set_axis_off()
    else:
        axes.set(xlabel=f"Share of {diagram.elements[1]}", ylabel="Formation energy (eV/atom)")


def _draw_ladder(
    axes: Axes, unique: pd.DataFrame, thresholds: Sequence[float], styles: Mapping[str, MethodStyle]
) -> None:
    for (method, known), rows in unique.groupby(["method", unique.novelty == "known"]):
        colour, marker = styles[str(method)]
        face = "w" if known else colour
        size = 4 if len(unique) < 300 else 2.5
        axes.plot(rows["rank"], rows.e_above_hull, marker, ms=size, color=colour, mfc=face, mew=0.7)
    if unique.empty:
        say(axes, "No candidate has a hull distance")
    axes.axhline(0, color="k", lw=0.8)
    for threshold in thresholds:
        axes.axhline(threshold, color=GREY, ls="--", lw=0.8)
    axes.set(xlabel="Unique candidates of a trajectory, lowest first", ylabel=HULL_DISTANCE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _diagram(references: RelaxedReferences) -> PhaseDiagram | None:
    """Only one system of two or three elements can be drawn."""
    elements = {
        element for system in references.collection.systems for element in system.split("-")
    }
    entries = [
        PDEntry(Composition(item.atoms), energy * sum(item.atoms.values()), name)
        for name, item in references.energies.items()
        if (energy := item.hull_energy_ev_per_atom) is not None
    ]
    whole = "-".join(sorted(elements)) in references.collection.systems and not references.uncovered
    corners = {entry.elements[0] for entry in entries if entry.is_element}
    if whole and len(elements) in (2, 3) and len(corners) == len(elements):
        return PhaseDiagram(entries, sorted(corners))
    return None


def _table(unique: pd.DataFrame, diagram: PhaseDiagram | None) -> pd.DataFrame:
    rows = unique.assign(kind="candidate", id=unique.candidate_id)[COLUMNS].to_dict("records")
    if diagram is not None:
        rows += [
            {
                "kind": "hull phase",
                "id": entry.name,
                "formula": entry.reduced_formula,
                "e_above_hull": 0.0,
                "formation_energy_ev_per_atom": diagram.get_form_energy_per_atom(entry),
            }
            for entry in sorted(diagram.stable_entries, key=lambda entry: entry.name)
        ]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"replicate": "Int64", "rank": "Int64"})


def run_hull_plot(
    layout: Layout, scope: str, candidates: StrPath, thresholds: Sequence[float], stem: str
) -> None:
    references = RelaxedReferences.read(layout.references("screening", scope))
    diagram = _diagram(references)
    table = scope_rows(layout, scope, candidates)
    unique = table[(table.status == "ok") & table.duplicate_of.isna()]
    unique = unique.sort_values(["e_above_hull", "candidate_id"])
    unique["rank"] = unique.groupby(["method", "replicate"]).cumcount() + 1
    styles = method_styles(trajectory.method for trajectory in layout.trajectories)
    with styled():
        figure = Figure(figsize=(10.5, 4.6))
        extra = [key("known", hollow=True)]
        note = "Dashed lines are the thresholds."
        if diagram is not None:
            hull_axes, ladder_axes = figure.subplots(1, 2, width_ratios=(3, 2))
            _draw_hull(hull_axes, diagram, unique, max(*thresholds, 0.01))
            extra.append(key("hull phase", "k", "s", hollow=True))
            note += " Where candidates share a composition, the lowest is in front."
        else:
            ladder_axes = figure.subplots()
        _draw_ladder(ladder_axes, unique, thresholds, styles)
        top = max(LADDER_TOP_EV_PER_ATOM, 2 * max(thresholds))
        # A few wild structures would otherwise flatten all that matters.
        if 0 < (above := int((unique.e_above_hull > top).sum())) < len(unique):
            ladder_axes.set_ylim(min(unique.e_above_hull.min(), 0) - 0.05 * top, top)
            note += f" Above the ranking's top, and not drawn there: {above}."
        figure.suptitle(f"{title(scope)}: candidates against the reference hull")
        add_legend(figure, {name: styles[name] for name in table.method.unique()}, extra)
        drawing = Drawing(figure, _table(unique, diagram), note)
        save(drawing, scope_basis(layout, table, references), stem)
