"""References from the Materials Project's API, stored by release and chemical subsystem."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from himatgen.errors import HimatgenError
from himatgen.progress import Progress
from himatgen.references.collection import Collection
from himatgen.references.reference import subsystems
from himatgen.references.rows import SCHEMA, Part
from himatgen.storage import digest

URL = "https://api.materialsproject.org/"
SYSTEMS_PER_QUERY = 50


def api_part(url: str | None, systems: Iterable[Sequence[str]], folder: Path) -> Part:
    """All of one release. Only what is not stored needs the network and the key."""
    name = f"Materials Project (API at {url})" if url else "Materials Project (API)"
    folder /= f"mirror-{digest(url)[:12]}" if url else "official"
    wanted = sorted({subsystem for system in systems for subsystem in subsystems(system)})
    if not wanted:
        return Part(name, SCHEMA.empty_table())
    # The earliest that serves, so that fetching other systems later changes no result.
    stored = (release for release in sorted(folder.glob("*/")) if not _missing(release, wanted))
    release = next(stored, None) or _fetch(name, url or URL, wanted, folder)
    rows = pa.concat_tables(Collection.read(_file(release, system)).rows for system in wanted)
    return Part(name, rows, date=release.name)


def _file(release: Path, system: str) -> Path:
    return release / f"{system}.parquet"


def _missing(release: Path, systems: list[str]) -> list[str]:
    return [system for system in systems if not _file(release, system).exists()]


def _fetch(name: str, url: str, wanted: list[str], folder: Path) -> Path:
    key = os.environ.get("MP_API_KEY", "").strip()
    # Checked here, since an HTTP library would quote a malformed header in its error.
    if not re.fullmatch(r"[!-~]{32}", key):
        raise HimatgenError(
            f"These systems' references are not all stored in {folder}, and MP_API_KEY "
            f"{'is not a key of 32 characters' if key else 'is not set'}. Export the key from "
            "https://materialsproject.org/api and run once where there is a network, or set "
            "`references` to `{source: mp-download}`, which needs no key."
        )
    from himatgen.references.sources.mp_client import (
        connect,  # Here, since it takes seconds to import.
    )

    folder.mkdir(parents=True, exist_ok=True)
    # The lock also keeps parallel jobs together within the service's rate limit.
    with FileLock(folder / ".lock"), connect(url, key) as client:
        release = folder / client.release
        missing = _missing(release, wanted)
        progress = Progress("Fetched subsystems", len(missing))
        for start in range(0, len(missing), SYSTEMS_PER_QUERY):
            systems = missing[start : start + SYSTEMS_PER_QUERY]
            rows = client.rows(systems)
            # One with no material is stored too, or it would be asked for every time.
            for system in systems:
                own = rows.filter(pc.equal(rows["system"], system))
                stored = Collection.from_rows(name, "mp-api", (system,), [own], release.name)
                stored.write(_file(release, system))
                progress.advance()
    return release
