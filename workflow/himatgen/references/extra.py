"""Adds the user's own structures to a collection."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from himatgen.crystals.assemble import ELEMENTS
from himatgen.references.hosts import STABLE, THEORETICAL
from himatgen.references.paths import is_table
from himatgen.references.rows import Part, Scope, merged
from himatgen.references.sources.files import path_part
from himatgen.references.table import BATCH_ROWS, COLUMNS, HULL_COLUMNS, TABLE_SCHEMA, lowest_stored
from himatgen.storage import replacing

SCHEMA = pa.schema(
    [
        *TABLE_SCHEMA,
        (HULL_COLUMNS[0], pa.float64()),
        (THEORETICAL, pa.bool_()),
        (STABLE, pa.float64()),
    ]
)


def extra_part(text: str) -> Part:
    """Every structure under the path. Ids start with its name, which keeps several paths apart."""
    part = path_part(text, "references.extra", Scope([sorted(ELEMENTS)]))
    path = Path(text).expanduser()
    prefix = "extra/" if path.is_file() and not is_table(path) else f"extra/{part.name}/"
    ids = pa.array([prefix + name for name in part.rows["reference_id"].to_pylist()], pa.string())
    return Part(part.name, part.rows.set_column(0, "reference_id", ids))


def joined(base: Part, extras: list[Part], scope: Scope) -> Part:
    name = f"{base.name} + extra ({', '.join(sorted(extra.name for extra in extras))})"
    rows = merged(name, [extra.rows for extra in extras])
    within = [scope.holds(system.split("-")) for system in rows["system"].to_pylist()]
    kept = rows.filter(pa.array(within, pa.bool_()))
    return base._replace(name=name, rows=pa.concat_tables([base.rows, kept]))


def write_joined_table(base: Path, extras: list[Part], table: Path) -> None:
    """The rows of the table `base`, and then the ordered extras."""
    extra = merged(table.name, [part.rows for part in extras])
    ordered = extra.filter(extra["ordered"])
    added = ordered.rename_columns({"reference_id": "material_id"}).select(COLUMNS)
    with (
        replacing(table) as scratch,
        pq.ParquetWriter(scratch, SCHEMA) as writer,
        pq.ParquetFile(base, pre_buffer=False) as file,
    ):
        wanted = (*COLUMNS, *HULL_COLUMNS, THEORETICAL, STABLE)
        columns = [name for name in wanted if name in file.schema_arrow.names]
        for batch in file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False):
            writer.write(_conformed(pa.Table.from_batches([batch]), lowest_stored(batch)))
        writer.write(_conformed(added, ordered["stored_e_above_hull"]))


def _conformed(rows: pa.Table, heights: pa.Array) -> pa.Table:
    """With what ranks a host among the analogues, where its table says so."""
    columns = [*rows.select(COLUMNS).columns, heights]
    for field in (SCHEMA.field(THEORETICAL), SCHEMA.field(STABLE)):
        given = field in rows.schema or (field.name == STABLE and STABLE in rows.column_names)
        columns.append(rows[field.name] if given else pa.nulls(len(rows), field.type))
    return pa.table(columns, names=SCHEMA.names).cast(SCHEMA)
