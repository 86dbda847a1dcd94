"""What all figures share."""

import pandas as pd
from matplotlib.figure import Figure

from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath, replacing

REFERENCE_COLOUR = "0.6"


def save(figure: Figure, table: pd.DataFrame, references: RelaxedReferences, path: StrPath) -> None:
    """A figure travels without its folder, so it says itself what it rests on."""
    authors = sorted(set(table.model.fillna("rules (no language model)")))
    caption = (
        f"Agents: {', '.join(authors) or 'no candidates'}. "
        f"Potential: {references.potential.name}. References: {references.collection.name}."
    )
    figure.supxlabel(caption, fontsize=8, color="0.3", parse_math=False)
    with replacing(path) as scratch:
        figure.savefig(scratch, format="png", dpi=160)
