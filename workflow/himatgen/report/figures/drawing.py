"""What all figures share: the style, the note on what they rest on, and the three files."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

# Else each job imports these as it saves, and the fork server never does.
import matplotlib.backends.backend_agg
import matplotlib.backends.backend_pdf
import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from himatgen.storage import replacing, write_csv

GREY = "0.6"
HULL_DISTANCE = "Energy above hull (eV/atom)"
NOTE_POINTS = 8
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Many journals refuse the default, Type 3.
    "text.parse_math": False,  # A $ in a model's or a file's name is text.
}


class Drawing(NamedTuple):
    figure: Figure
    table: pd.DataFrame
    note: str = ""


def styled() -> AbstractContextManager[Any]:
    """Whatever the user's matplotlibrc says, a run gives the same figures."""
    return matplotlib.style.context(["default", _STYLE])


def say(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.5, text, ha="center", va="center", color="0.3", transform=axes.transAxes)


def basis(authors: Mapping[str, str], potential: str, collections: Iterable[str]) -> str:
    methods = defaultdict(list)
    for method, author in authors.items():
        methods[author].append(method)
    made = [
        f"{author} ({', '.join(names)})" if len(methods) > 1 else author
        for author, names in methods.items()
    ]
    return (
        f"Candidates: {'; '.join(made) or 'none'}. Potential: {potential}. "
        f"References: {', '.join(dict.fromkeys(collections))}."
    )


def save(drawing: Drawing, rests_on: str, stem: str) -> None:
    """A figure travels without its folder, so it says itself what it rests on."""
    figure = drawing.figure
    width, height = figure.get_size_inches()
    characters = int(width * 72 / (0.54 * NOTE_POINTS))
    lines = [line for text in (drawing.note, rests_on) for line in textwrap.wrap(text, characters)]
    # The note and the legend get a strip of their own, below the layout.
    note = (len(lines) + 0.8) * 1.25 * NOTE_POINTS / 72
    strip = note + sum(
        item.get_window_extent().height / figure.dpi + 0.1 for item in figure.legends
    )
    height += strip
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained", rect=(0, strip / height, 1, 1 - strip / height))
    for legend in figure.legends:
        legend.set_bbox_to_anchor((0.5, note / height))
    place = (0.1 / width, 0.06 / height)
    figure.text(*place, "\n".join(lines), size=NOTE_POINTS, color="0.3", va="bottom")
    with replacing(f"{stem}.png") as scratch:
        figure.savefig(scratch, format="png", dpi=160)
    figure.set_layout_engine("none")  # Laid out once is enough, and that is half the time.
    with replacing(f"{stem}.pdf") as scratch:
        figure.savefig(scratch, format="pdf", metadata={"CreationDate": None})
    write_csv(f"{stem}.csv", drawing.table)
