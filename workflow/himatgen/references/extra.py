"""Adds the user's own structures to a collection."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from himatgen.crystals.assemble import ELEMENTS
from himatgen.crystals.io.formats import structure_format
from himatgen.references.rows import Part, Scope, content_digest, merged
from himatgen.references.sources.files import path_part
from himatgen.references.table import BATCH_ROWS, COLUMNS, HULL_COLUMNS, TABLE_SCHEMA, lowest_stored
from himatgen.storage import FORMAT_VERSION, digest, file_digest, replacing

SCHEMA = TABLE_SCHEMA.append(pa.field(HULL_COLUMNS[0], pa.float64()))


def extra_part(text: str) -> Part:
    """Every structure under the path. Ids start with its name, which keeps several paths apart."""
    part = path_part(text, "references.extra", Scope([sorted(ELEMENTS)]))
    path = Path(text).expanduser()
    prefix = "extra/" if path.is_file() and structure_format(path) else f"extra/{part.name}/"
    ids = pa.array([prefix + name for name in part.rows["reference_id"].to_pylist()], pa.string())
    return Part(part.name, part.rows.set_column(0, "reference_id", ids))


def joined(base: Part, extras: list[Part], scope: Scope, folder: Path) -> Part:
    name = f"{base.name} + extra ({', '.join(sorted(extra.name for extra in extras))})"
    rows = merged(name, [extra.rows for extra in extras])
    within = [scope.holds(system.split("-")) for system in rows["system"].to_pylist()]
    kept = rows.filter(pa.array(within, pa.bool_()))
    whole_table = base.whole_table and _whole_table(Path(base.whole_table), rows, folder)
    return Part(name, pa.concat_tables([base.rows, kept]), base.date, whole_table)


def _whole_table(base: Path, extra: pa.Table, folder: Path) -> str:
    """An extra structure makes its type known, whatever its elements, so it joins the table."""
    ordered = extra.filter(extra["ordered"])
    content = digest([file_digest(base), content_digest(ordered), SCHEMA.names])
    table = folder / f"{content[:32]}.v{FORMAT_VERSION}.parquet"
    if not table.exists():
        added = ordered.rename_columns({"reference_id": "material_id"}).select(COLUMNS)
        with (
            replacing(table) as scratch,
            pq.ParquetWriter(scratch, SCHEMA) as writer,
            pq.ParquetFile(base, pre_buffer=False) as file,
        ):
            hulls = [name for name in HULL_COLUMNS if name in file.schema_arrow.names]
            for batch in file.iter_batches(BATCH_ROWS, columns=COLUMNS + hulls, use_threads=False):
                heights = lowest_stored(batch)
                writer.write(
                    batch.select(COLUMNS).append_column(HULL_COLUMNS[0], heights).cast(SCHEMA)
                )
            heights = ordered["stored_e_above_hull"]
            writer.write(added.append_column(HULL_COLUMNS[0], heights).cast(SCHEMA))
    return str(table.resolve())
