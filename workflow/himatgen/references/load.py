"""Turns the `references` setting into a collection, and says where that gives no hull.

The Snakefile imports this module, so the readers are imported only when they are called.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib.resources import files as package_files
from pathlib import Path
from typing import TYPE_CHECKING

from himatgen.config.references import ReferencesConfig
from himatgen.references.collection import Collection
from himatgen.references.paths import files_under
from himatgen.references.reference import system_name
from himatgen.storage import FORMAT_VERSION, StrPath, digest, file_digest

if TYPE_CHECKING:
    from himatgen.references.rows import Part, Scope

BUNDLED_ELEMENTS = frozenset({"Al", "Li", "V"})
# The API is asked for each subsystem by name, and their number doubles with each element.
API_MAX_ELEMENTS = 10


def source_files(config: ReferencesConfig) -> list[Path]:
    """The user's files that `load_collection` reads."""
    files = files_under(config.path, "references.path") if config.path else []
    return files + [file for path in config.extra for file in files_under(path, "references.extra")]


def content_digest(config: ReferencesConfig) -> str | None:
    """A hash of the local data behind the setting, wherever that lies. None if there is none."""
    own = _path_digest(config.path, "references.path") if config.path else None
    if config.source == "bundled":
        own = digest(package_files(__package__).joinpath("sources/bundled.yaml").read_text("utf-8"))
    extras = sorted(_path_digest(path, "references.extra") for path in config.extra)
    return digest([own, extras]) if own or extras else None


def _path_digest(text: str, setting: str) -> str:
    root, files = Path(text).expanduser(), files_under(text, setting)
    return digest({file.relative_to(root).as_posix(): file_digest(file) for file in files})


def open_collection(file: StrPath, config: ReferencesConfig, cache: Path) -> Collection:
    """A collection that was stored for this setting, with `whole_table` where that lies now."""
    stored = Collection.read(file)
    if stored.info.whole_table is None:
        return stored
    if config.path is not None:
        table = Path(config.path).expanduser()
    else:
        from himatgen.references.sources.mp_download import snapshot_table

        table = snapshot_table(config.url, cache / "references" / config.source)
    table = _with_extra(table, config, cache)
    return Collection(stored.info.model_copy(update={"whole_table": str(table)}), stored.rows)


def _with_extra(base: Path, config: ReferencesConfig, cache: Path) -> Path:
    """An extra structure makes its type known, whatever its elements, so it joins the table."""
    if not config.extra:
        return base.resolve()
    # The extras' own names are part of their ids.
    names = sorted(Path(path).expanduser().resolve().name for path in config.extra)
    content = digest([config.path is None and base.name, content_digest(config), names])
    table = cache / "references" / "with-extra" / f"{content[:32]}.v{FORMAT_VERSION}.parquet"
    if not table.exists():
        from himatgen.references.extra import extra_part, write_joined_table

        write_joined_table(base, [extra_part(path) for path in config.extra], table)
    return table.resolve()


def load_collection(
    config: ReferencesConfig, systems: Iterable[Sequence[str]], cache: Path
) -> Collection:
    """Every reference whose elements all lie in one of the systems."""
    from himatgen.references.extra import extra_part, joined
    from himatgen.references.rows import Scope

    scope = Scope(systems)
    # The user's files first, so that a fault in one is named before a long download.
    extras = [extra_part(path) for path in config.extra]
    part = _source(config, scope, cache / "references")
    if extras:
        part = joined(part, extras, scope)
    table = part.whole_table and str(_with_extra(Path(part.whole_table), config, cache))
    return Collection.from_rows(
        part.name, config.source, scope.names, [part.rows], part.date, table
    )


def _source(config: ReferencesConfig, scope: Scope, cache: Path) -> Part:
    if config.path is not None:
        from himatgen.references.sources.files import path_part

        return path_part(config.path, "references.path", scope)
    if config.source == "mp-download":
        from himatgen.references.sources.mp_download import snapshot_part

        return snapshot_part(config.url, scope, cache / config.source)
    if config.source == "mp-api":
        from himatgen.references.sources.mp_api import api_part

        systems = [name.split("-") for name in scope.names if name.count("-") < API_MAX_ELEMENTS]
        return api_part(config.url, systems, cache / config.source)
    from himatgen.references.rows import Part, to_rows
    from himatgen.references.sources.bundled import bundled_references

    rows = to_rows((entry, None) for entry in bundled_references() if scope.holds(entry.elements))
    return Part(f"bundled {system_name(BUNDLED_ELEMENTS)}", rows)


def coverage_problem(collection: Collection, elements: Iterable[str]) -> str | None:
    """Why the collection gives no trustworthy hull for the system, with the remedy."""
    wanted, info = frozenset(elements), collection.info
    system = system_name(wanted)
    # Only ordered structures can be relaxed, so only they can carry a hull.
    listings = (collection.listings[reference_id] for reference_id in collection.within(wanted))
    found = {listing.elements for listing in listings if listing.ordered}
    missing = {element for element in wanted if frozenset([element]) not in found}
    in_compounds = {element for phase in found if len(phase) > 1 for element in phase}

    if info.source == "bundled":
        uncombined = wanted - in_compounds if len(wanted) > 1 else frozenset()
        if (missing | uncombined) - BUNDLED_ELEMENTS:
            return (
                f"The bundled references cover only {system_name(BUNDLED_ELEMENTS)}, not {system}. "
                "Set `references` to `{source: mp-download}`, `{source: mp-api}` or "
                "`{source: file, path: ...}`, or give that system's elemental phases and "
                "compounds in `references.extra`; docs/reference/references.md describes each."
            )
    if info.source == "mp-api" and len(wanted) > API_MAX_ELEMENTS:
        return (
            f"`mp-api` fetches systems of up to {API_MAX_ELEMENTS} elements, and {system} has "
            f"{len(wanted)}. Set `references` to `{{source: mp-download}}`."
        )
    if system not in info.systems and not any(
        wanted.issubset(name.split("-")) for name in info.systems
    ):
        return f"The collection {info.name} was not loaded for {system}. Load it with that system."
    remedy = "Add the known phases with `references.extra`, or choose a collection that has them."
    if missing:
        return (
            f"The collection {info.name} has no ordered elemental phase of "
            f"{', '.join(sorted(missing))}, so it gives no hull for {system}. {remedy}"
        )
    # In these, a system with no compound has none that is known, as is so for Li-V.
    complete = info.whole_table is not None or info.source in ("bundled", "mp-api")
    if len(wanted) > 1 and not in_compounds and not complete:
        return (
            f"The collection {info.name} has no ordered compound within {system}, and a hull of "
            f"the elements alone would make candidates look stable. {remedy}"
        )
    return None
