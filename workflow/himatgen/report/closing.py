"""The text that closes a run: the counts, the best candidates, their caveats and their place."""

from pathlib import Path

import pandas as pd

from himatgen.report.counts import stable_unique_novel
from himatgen.report.provenance import Provenance
from himatgen.storage import read_json, read_table

SHOWN = 10
COUNTS = ["task", "method", "replicate", "threshold", "proposed", "su", "sun", "relaxations"]
BEST = ["formula", "space_group", "e_above_hull", "cif"]


def closing_text(folder: Path) -> str:
    summary = pd.read_csv(folder / "summary.csv", dtype={"model": str})
    provenance = read_json(folder / "provenance.json", "provenance", Provenance)
    table = read_table(folder / "candidates.parquet", "candidates")
    threshold = summary.threshold.min()
    best = stable_unique_novel(table, threshold).nsmallest(SHOWN, "e_above_hull")
    lines = ["", summary[COUNTS].to_string(index=False), ""]
    if len(best):
        lines += [
            f"Lowest SUN structures at {threshold:g} eV/atom:",
            best[BEST].to_string(index=False, float_format="{:.3f}".format),
            "",
        ]
    rules = summary.backend[0] == "rules"
    lines.append(f"Agents:     {'rules, not a language model' if rules else summary.model[0]}")
    potential = provenance.screening[0].potential
    lines.append(f"Potential:  {potential.name}; its error is {provenance.potential_error}")
    for basis in provenance.screening:
        known = basis.collection
        lines.append(f"References: {known['name']}, {known['references']} in {known['system']}")
        lines += [f"  {name}: {what}" for name, what in basis.troubled_references.items()]
    return "\n".join(
        [
            *lines,
            "SUN is a screening label against these references. It confirms nothing.",
            "",
            f"Results are in {folder}/",
            "  candidates.csv   every submitted structure and its verdict",
            "  summary.csv      counts at each threshold",
            "  structures/      relaxed CIFs",
            "  figures/         hull plots and t-SNE maps",
            "  provenance.json  versions, checkpoint, collection and settings",
            "",
        ]
    )
