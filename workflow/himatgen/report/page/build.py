"""Puts the page together: its text, data, figures, scripts and styles.

Text from models and files is escaped, or inserted as text nodes. The vendored libraries are
unchanged; `make vendor` fetches them again, at the versions in vendor/refresh.sh.
"""

import base64
import hashlib
import re
import shlex
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from himatgen.agents.usage import Usage
from himatgen.report.counts import no_verdict
from himatgen.report.figures.replicates import MEASURES, averaged, interval_note
from himatgen.report.layout import Layout
from himatgen.report.page.known import known_formulas
from himatgen.report.page.payload import payload
from himatgen.report.results import NO_MODEL, Results, title
from himatgen.report.shortlist import HEADINGS, hits, lists
from himatgen.storage import StrPath, read_json, write_text

LIBRARIES = ("vendor/tabulator.min.js", "vendor/3Dmol-min.js")
OWN_SCRIPTS = tuple(f"assets/{name}.js" for name in ("dom", "viewer", "candidate", "table", "main"))
STYLES = ("vendor/tabulator_simple.min.css", "assets/page.css")
LICENCES = ("tabulator-tables", "3dmol")
COUNTED = ("new_compounds", "relaxations", "proposed", "su", "sun", "distinct_sun", "target_sun")


def _asset(name: str) -> str:
    return files("himatgen.report.page").joinpath(name).read_text(encoding="utf-8")


def _hashes(texts: Sequence[str]) -> str:
    digests = (hashlib.sha256(text.encode()).digest() for text in texts)
    return " ".join(f"'sha256-{base64.b64encode(item).decode()}'" for item in digests)


def _task(results: Results, scope: str, known: Mapping[str, str]) -> dict[str, Any]:
    picks, folded = lists(results, scope, known)
    first = [pick.row.candidate_id for pick in picks["compound"] if not pick.reserve]
    own, counted = results.in_scope(scope), results.at(results.goal(scope))
    new = counted[counted.scope == scope].groupby("method", sort=False).new_compounds.mean()
    return {
        "name": title(scope),
        "conditions": results.conditions(scope),
        "threshold": results.goal(scope),
        "new_compounds": new.dropna().to_dict(),
        "picks": picks["compound"],
        "apart": {HEADINGS[kind]: own for kind, own in picks.items() if own and kind != "compound"},
        "shown": [pick.row.candidate_id for own in picks.values() for pick in own],
        "folded": folded,
        "submitted": len(own),
        "judged": int((own.status == "ok").sum()),
        "no_verdict": no_verdict(own),
        "hits": {t: hits(results, scope, t).formula.nunique() for t in results.thresholds},
        "trajectories": int((results.trajectories.scope == scope).sum()),
        "command": first and shlex.join(["himatgen", "dft", ".", *first, "--out", "vasp"]),
    }


def _cell(row: Any) -> str:
    spread = f" ({row.low:.0f}\u2013{row.high:.0f})" if row.n > 1 else ""
    return f"{round(row.mean, 1):g}{spread}" if row.n else "n/e"


def _counts(results: Results) -> dict[str, Any]:
    measures = [name for name in COUNTED if results.summary[name].notna().any()]
    table = averaged(results.summary, ["scope", "method", "threshold"], measures)
    rows: dict[tuple[str, str, str], list[str]] = {}
    for row in table.itertuples():
        place = (title(str(row.scope)), str(row.method), f"{row.threshold:g}")
        rows.setdefault(place, []).append(_cell(row))
    return {"heads": [MEASURES[m] for m in measures], "rows": rows, "note": interval_note(table)}


def page_text(
    results: Results,
    folder: Path,
    figures: Sequence[StrPath] = (),
    known: Mapping[str, str] | None = None,
    absent: Sequence[str] = (),
) -> str:
    names = dict(sorted((known or {}).items()))
    tasks = [_task(results, scope, names) for scope in results.scopes]
    shortlisted = [name for task in tasks for name in task["shown"]]
    own = "".join(map(_asset, OWN_SCRIPTS))
    scripts = [*map(_asset, LIBRARIES), f'(() => {{\n"use strict";\n{own}}})();\n']
    styles = list(map(_asset, STYLES))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["parts"] = lambda formula: re.split(r"(\d+)", formula)
    environment.tests["missing"] = pd.isna
    methods_of = {
        author: [method for method, by in results.authors.items() if by == author]
        for author in results.authors.values()
    }
    return environment.from_string(_asset("assets/page.html.j2")).render(
        # Nothing runs but these very scripts, and nothing is fetched.
        policy=f"default-src 'none'; script-src {_hashes(scripts)}; style-src {_hashes(styles)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        scripts=map(Markup, scripts),
        styles=map(Markup, styles),
        licences={name: _asset(f"vendor/{name}.LICENSE.txt") for name in LICENCES},
        results=results,
        record=results.provenance,
        bases={title(scope): basis for scope, basis in results.provenance.screening.items()},
        methods_of=methods_of,
        no_model=NO_MODEL,
        goals=sorted(set(map(results.goal, results.scopes))),
        absent=absent,
        tasks=tasks,
        counts=_counts(results),
        figures={Path(p).stem: base64.b64encode(Path(p).read_bytes()).decode() for p in figures},
        data=payload(results, shortlisted, names, folder),
    )


def _absences(layout: Layout) -> list[str]:
    return [
        f"{'/'.join(map(str, trajectory))}, {usage.stage}: {item.agent}. {item.reason}"
        for trajectory in layout.searches
        for path in layout.stage_files(trajectory, "usage.json")
        for usage in [read_json(path, "usage", Usage)]
        for item in usage.absent
    ]


def run_page(layout: Layout, figures: Sequence[StrPath], output: StrPath) -> None:
    results = Results.read(layout.folder)
    steps = (step for own in results.lineages.values() for step in own.revisions.values())
    origins = {step.origin for step in steps if step.origin_kind == "reference"}
    known = known_formulas(layout, origins | set(results.candidates.nearest_known.dropna()))
    write_text(output, page_text(results, Path(layout.folder), figures, known, _absences(layout)))
