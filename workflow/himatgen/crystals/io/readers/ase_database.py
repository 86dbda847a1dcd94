"""Every row of an ASE database."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import ase.db

from himatgen.crystals.io.readers import MAX_STRUCTURES, Reading, each


def read(content: bytes) -> Iterator[Reading]:
    # SQLite needs a file, and ASE writes to one that lacks its tables.
    with TemporaryDirectory() as folder:
        (copy := Path(folder, "copy.db")).write_bytes(content)
        with ase.db.connect(copy) as database:
            rows = list(database.select(limit=MAX_STRUCTURES + 1, include_data=False))
    return each("row", lambda row: row.toatoms(), rows)
