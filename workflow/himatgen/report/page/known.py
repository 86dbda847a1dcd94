"""Names the known structures that grades point to, as an id alone tells a reader nothing."""

from collections import Counter
from collections.abc import Set

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pymatgen.core import Composition

from himatgen.references.load import open_collection
from himatgen.report.layout import Layout


def known_formulas(layout: Layout, wanted: Set[str]) -> dict[str, str]:
    setting, cache = layout.config.screening_references, layout.config.compute.cache_folder
    files = (layout.collection("screening", scope) for scope in layout.scopes)
    collections = [open_collection(file, setting, cache) for file in files]
    found = {n: c.listings[n].formula for c in collections for n in wanted if n in c.listings}
    # A run stores only its own systems.
    table = collections[0].info.whole_table
    if (rest := sorted(wanted - found.keys())) and table:
        rows = pq.read_table(table, columns=["material_id", "species"], use_threads=False)
        rows = rows.filter(pc.is_in(rows["material_id"].cast(pa.string()), pa.array(rest)))
        for row in rows.to_pylist():
            found[str(row["material_id"])] = Composition(Counter(row["species"])).reduced_formula
    return found
