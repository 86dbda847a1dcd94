"""Draws, in one job, every figure that needs only the run's tables."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from himatgen.report.figures import bars, curves
from himatgen.report.figures.drawing import Drawing, basis, save, styled
from himatgen.report.figures.lineage import lineage_figure
from himatgen.report.figures.method_styles import method_styles
from himatgen.report.figures.names import FORMATS
from himatgen.report.figures.properties import properties
from himatgen.report.results import Results

OF_RUN = {
    "communication": bars.communication,
    "run_time": bars.run_time,
    "sun_by_threshold": curves.against_threshold,
}
AT_THRESHOLD = {
    "counts": bars.counts,
    "sun_by_relaxations": curves.against_spending,
    "sun_by_researchers": curves.against_researchers,
}
OF_TASK = {"properties": properties, "lineage": lineage_figure}


def _remove_stale(results: Results, names: Sequence[str], folder: Path) -> None:
    """A figure of an earlier config would pass for this run's. The user's own files stay."""
    exact = [*OF_RUN, *(f"{kind}_{scope}" for kind in OF_TASK for scope in results.scopes)]
    patterns = [*map(re.escape, exact), *(rf"{kind}_[01]\.\d+" for kind in AT_THRESHOLD)]
    for path in (path for suffix in FORMATS for path in folder.glob(f"*.{suffix}")):
        if path.stem not in names and re.fullmatch("|".join(patterns), path.stem):
            path.unlink()


def _drawing(results: Results, name: str) -> tuple[Drawing, pd.DataFrame]:
    """With the summary's rows that it rests on."""
    styles, runs = method_styles(results.summary.method), results.summary
    kind, _, scope = name.partition("_")
    if kind in OF_TASK:
        return OF_TASK[kind](results, styles, scope), runs[runs.scope == scope]
    if name in OF_RUN:
        drawing = OF_RUN[name](results, styles)
    else:
        kind, _, threshold = name.rpartition("_")
        drawing = AT_THRESHOLD[kind](results, styles, float(threshold))
    return drawing, runs[runs.method.isin(drawing.table.method)]


def draw(results: Results, names: Sequence[str], folder: Path) -> None:
    _remove_stale(results, names, folder)
    with styled():
        for name in names:
            drawing, runs = _drawing(results, name)
            authors = {method: results.authors[method] for method in runs.method}
            save(drawing, basis(authors, results.potential, runs.collection), str(folder / name))
