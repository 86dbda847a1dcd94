"""What the figures of one scope's references share."""

import pandas as pd

from himatgen.report.counts import of_trajectory
from himatgen.report.figures.drawing import basis
from himatgen.report.layout import Layout
from himatgen.report.results import authors
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath, read_table


def scope_rows(layout: Layout, scope: str, candidates: StrPath) -> pd.DataFrame:
    table = read_table(candidates, "candidates")
    return pd.concat([of_trajectory(table, trajectory) for trajectory in layout.in_scope(scope)])


def scope_basis(layout: Layout, table: pd.DataFrame, references: RelaxedReferences) -> str:
    made = authors(table, {trajectory.method for trajectory in layout.imports})
    return basis(made, references.potential.name, [references.collection.name])
