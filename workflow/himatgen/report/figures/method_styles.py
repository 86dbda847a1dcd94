"""One colour and one marker for each method, in every figure of a run."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# Okabe and Ito's colours, then Paul Tol's muted ones. Both sets are made for the colour-blind.
COLOURS: tuple[str, ...] = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#444444",
    "#D55E00",
    "#56B4E9",
)
COLOURS += ("#332288", "#999933", "#882255", "#44AA99", "#DDCC77", "#AA4499", "#117733")
MARKERS = "os^DvPX<>ph"
# These look the same in every run.
FIXED = ("himatgen", "single", "swarm", "debate", "substitution")


class MethodStyle(NamedTuple):
    colour: str
    marker: str


def method_styles(methods: Iterable[str]) -> dict[str, MethodStyle]:
    names = list(dict.fromkeys(methods))
    free = (i for i in itertools.count() if i >= len(FIXED) or FIXED[i] not in names)
    places = {name: FIXED.index(name) if name in FIXED else next(free) for name in names}
    return {
        name: MethodStyle(COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)])
        for name, place in places.items()
    }


def key(label: str, colour: str = "0.3", marker: str = "o", hollow: bool = False) -> Line2D:
    face = "none" if hollow else colour
    return Line2D([], [], ls="", color=colour, marker=marker, markerfacecolor=face, label=label)


def add_legend(
    figure: Figure, styles: Mapping[str, MethodStyle], extra: Sequence[Artist] = ()
) -> None:
    handles = [*(key(name, *style) for name, style in styles.items()), *extra]
    if not handles:
        return
    longest = max(len(str(handle.get_label())) for handle in handles)
    columns = max(1, min(len(handles), int(figure.get_figwidth() / (0.55 + 0.075 * longest))))
    figure.legend(handles=handles, loc="lower center", ncols=columns, handletextpad=0.2)
