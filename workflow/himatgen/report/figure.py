"""What all figures share."""

import pandas as pd
from matplotlib.figure import Figure

from himatgen.plan import ANY, Plan
from himatgen.report.counts import of_trajectory
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath, read_table, replacing

REFERENCE_COLOUR = "0.6"


def scope_rows(plan: Plan, scope: str, candidates: StrPath) -> pd.DataFrame:
    table = read_table(candidates, "candidates")
    return pd.concat([of_trajectory(table, trajectory) for trajectory in plan.in_scope(scope)])


def title(scope: str) -> str:
    return scope.removeprefix(f"{ANY}_")


def save(figure: Figure, table: pd.DataFrame, references: RelaxedReferences, path: StrPath) -> None:
    """A figure travels without its folder, so it says itself what it rests on."""
    by_agents = table.backend.notna()
    authors = sorted(set(table.model[by_agents].fillna("rules (no language model)")))
    authors += [f"imported as {name}" for name in sorted(set(table.method[~by_agents]))]
    caption = (
        f"Candidates: {', '.join(authors) or 'none'}. "
        f"Potential: {references.potential.name}. References: {references.collection.name}."
    )
    figure.supxlabel(caption, fontsize=8, color="0.3", parse_math=False)
    with replacing(path) as scratch:
        figure.savefig(scratch, format="png", dpi=160)
