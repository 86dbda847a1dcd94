"""Candidates against the reference hull: where they lie in composition, and how far above it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pymatgen.analysis.phase_diagram import PDEntry, PhaseDiagram
from pymatgen.core import Composition

from himatgen.plan import Plan
from himatgen.report.figure import REFERENCE_COLOUR, save, scope_rows, title
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath

TRIANGLE = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])


def _place(diagram: PhaseDiagram, composition: Composition, formation: float) -> np.ndarray:
    """A point in the composition triangle or, for a binary, on the formation energy plot."""
    shares = np.array([composition.get_atomic_fraction(e) for e in diagram.elements])
    return shares @ TRIANGLE if len(shares) == 3 else np.array([shares[1], formation])


def _draw_hull(axes: Axes, diagram: PhaseDiagram, unique: pd.DataFrame, ceiling: float) -> None:
    phases = diagram.qhull_entries
    points = np.array(
        [_place(diagram, e.composition, diagram.get_form_energy_per_atom(e)) for e in phases]
    )
    for facet in diagram.facets:
        axes.plot(*points[[*facet, facet[0]]].T, color=REFERENCE_COLOUR, lw=0.7, zorder=1)
    stable = sorted({int(index) for facet in diagram.facets for index in facet})
    for index in stable:
        x, y = points[index]
        axes.plot(x, y, "ko", ms=4)
        side = -1 if x < 0.5 else 1
        below = y < 1e-6 and not (len(diagram.elements) == 2 and y > -1e-6)
        axes.annotate(
            phases[index].reduced_formula,
            (x, y),
            xytext=(0, -6) if below else (6 * side, 0),
            textcoords="offset points",
            fontsize=8,
            rotation=60 if below and 0 < x < 1 else 0,
            ha="center" if below else "right" if side < 0 else "left",
            va="top" if below else "center",
        )
    if len(unique):
        # The lowest last, so that it is the one seen where polymorphs share a point.
        rows = unique.sort_values("e_above_hull", ascending=False)
        pairs = zip(rows.formula, rows.formation_energy_ev_per_atom, strict=True)
        x, y = np.array([_place(diagram, Composition(f), energy) for f, energy in pairs]).T
        dots = axes.scatter(x, y, c=rows.e_above_hull, s=26, vmin=0, vmax=ceiling, zorder=3)
        axes.figure.colorbar(
            dots, ax=axes, shrink=0.7, extend="both", label="Energy above hull (eV/atom)"
        )
    if len(diagram.elements) == 3:
        axes.set_aspect("equal")
        axes.margins(0.08)
        axes.set_axis_off()
    else:
        axes.set(xlabel=f"Share of {diagram.elements[1]}", ylabel="Formation energy (eV/atom)")


def _draw_ladder(axes: Axes, unique: pd.DataFrame, thresholds: Sequence[float]) -> None:
    rows = unique.sort_values("e_above_hull").assign(rank=range(1, len(unique) + 1))
    known = rows.novelty == "known"
    for label, part, colour in (("not known", rows[~known], "C0"), ("known", rows[known], "C1")):
        axes.plot(part["rank"], part.e_above_hull, "o", ms=4, color=colour, label=label)
    axes.axhline(0, color="k", lw=0.8)
    for threshold in thresholds:
        axes.axhline(threshold, color=REFERENCE_COLOUR, ls="--", lw=0.8)
    axes.set(xlabel="Unique candidates, lowest first", ylabel="Energy above hull (eV/atom)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False, loc="upper left")


def _diagram(references: RelaxedReferences) -> PhaseDiagram | None:
    """Only one system of two or three elements can be drawn."""
    elements = {
        element for system in references.collection.systems for element in system.split("-")
    }
    entries = [
        PDEntry(Composition(item.atoms), item.hull_energy_ev_per_atom * sum(item.atoms.values()))
        for item in references.energies.values()
        if item.hull_energy_ev_per_atom is not None
    ]
    whole = "-".join(sorted(elements)) in references.collection.systems and not references.uncovered
    corners = {entry.elements[0] for entry in entries if entry.is_element}
    if whole and len(elements) in (2, 3) and len(corners) == len(elements):
        return PhaseDiagram(entries, sorted(corners))
    return None


def run_hull_plot(
    plan: Plan, scope: str, candidates: StrPath, thresholds: Sequence[float], output: StrPath
) -> None:
    references = RelaxedReferences.read(plan.references("screening", scope))
    diagram = _diagram(references)
    table = scope_rows(plan, scope, candidates)
    unique = table[(table.status == "ok") & table.duplicate_of.isna()]
    figure = Figure(figsize=(10.5, 4.8), layout="constrained")
    if diagram is not None:
        hull_axes, ladder_axes = figure.subplots(1, 2, width_ratios=(3, 2))
        _draw_hull(hull_axes, diagram, unique, max(*thresholds, 0.01))
    else:
        ladder_axes = figure.subplots()
    _draw_ladder(ladder_axes, unique, thresholds)
    figure.suptitle(f"{title(scope)}: candidates against the reference hull")
    save(figure, table, references, output)
