"""Which references were made in a laboratory, where the user's tables say so."""

from collections.abc import Collection
from pathlib import Path

from himatgen.config.references import ReferencesConfig
from himatgen.references.paths import is_table

COLUMN = "theoretical"  # as the Materials Project names it


def tables_of(config: ReferencesConfig) -> list[Path]:
    paths = (Path(name).expanduser() for name in (config.path, *config.extra) if name)
    return list(filter(is_table, paths))


def observed(config: ReferencesConfig, wanted: Collection[str]) -> dict[str, bool]:
    """By id. A reference of which no table says either is left out."""
    import pyarrow as pa  # Here, as the Snakefile imports this module.
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    found: dict[str, bool] = {}
    for path in tables_of(config) if wanted else []:
        schema = pq.read_schema(path)
        if COLUMN in schema.names and pa.types.is_boolean(schema.field(COLUMN).type):
            rows = pq.read_table(path, columns=["material_id", COLUMN], use_threads=False)
            ids = rows["material_id"].cast(pa.string())
            rows = rows.filter(pc.is_in(ids, pa.array(list(wanted)))).drop_null()
            found |= {str(row["material_id"]): not row[COLUMN] for row in rows.to_pylist()}
    return found
