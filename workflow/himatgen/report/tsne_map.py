"""A t-SNE picture of the references' and candidates' geometries. It decides nothing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from himatgen.crystals.fingerprint import fingerprint
from himatgen.report.figure import REFERENCE_COLOUR, save
from himatgen.report.tables import write_csv
from himatgen.screening.candidate import read_candidates
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath, read_table


def embed(vectors: np.ndarray) -> np.ndarray:
    # t-SNE magnifies rounding, and only the exact method is the same on any number of threads.
    perplexity = min(30.0, max(1.0, (len(vectors) - 1) / 3))
    return TSNE(perplexity=perplexity, method="exact", random_state=0).fit_transform(vectors)


def run_tsne_map(
    task: str,
    candidates: StrPath,
    verdicts: Sequence[StrPath],
    references_file: StrPath,
    picture: StrPath,
    csv: StrPath,
) -> None:
    references = RelaxedReferences.read(references_file)
    rows, vectors = [], []
    for reference in references.collection.references:
        result = references.relaxations.get(reference.reference_id)
        form = result.cell if result and result.cell else reference
        rows.append((reference.reference_id, "reference", reference.formula, np.nan))
        vectors.append(fingerprint(form.to_structure()))
    for row in read_candidates(*verdicts):
        if row.relaxed and row.status == "ok" and row.duplicate_of is None:
            rows.append((row.candidate_id, "candidate", str(row.formula), row.e_above_hull or 0.0))
            vectors.append(fingerprint(row.relaxed.to_structure()))
    points = pd.DataFrame(rows, columns=["id", "kind", "formula", "e_above_hull"])
    points[["x", "y"]] = embed(np.array(vectors))
    write_csv(csv, points)

    figure = Figure(figsize=(7.5, 5.5), layout="constrained")
    axes = figure.subplots()
    known, new = points[points.kind == "reference"], points[points.kind == "candidate"]
    axes.scatter(known.x, known.y, marker="s", s=24, color=REFERENCE_COLOUR, label="references")
    dots = axes.scatter(new.x, new.y, c=new.e_above_hull, s=24, label="unique candidates")
    figure.colorbar(dots, label="Energy above hull (eV/atom)")
    axes.set(xticks=[], yticks=[], title=f"{task}: t-SNE of the element-blind fingerprint")
    axes.legend()
    table = read_table(candidates, "candidates")
    save(figure, table[table.task == task], references, picture)
