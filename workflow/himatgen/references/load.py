"""Turns the `references` setting into a collection, and says where that gives no hull.

The Snakefile imports this module, so the readers are imported only when they are called.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path

from himatgen.config.references import ReferencesConfig
from himatgen.errors import HimatgenError
from himatgen.references import sources
from himatgen.references.collection import Collection
from himatgen.references.paths import files_under
from himatgen.references.reference import system_name
from himatgen.references.sources import source_named
from himatgen.storage import FORMAT_VERSION, StrPath, digest, file_digest


def source_files(config: ReferencesConfig) -> list[Path]:
    """The user's files whose content decides what `load_collection` gives."""
    own = files_under(config.path, "references.path") if config.path else {}
    extra = [file for path in config.extra for file in files_under(path, "references.extra")]
    return [*own, *extra]


def content_digest(config: ReferencesConfig) -> str | None:
    """A hash of the local data behind the setting, wherever that lies. None if there is none."""
    own = _path_digest(config.path, "references.path") if config.path else None
    if packaged := source_named(config.source).packaged_file:
        own = digest(files(sources).joinpath(packaged).read_text("utf-8"))
    extras = sorted(_path_digest(path, "references.extra") for path in config.extra)
    return digest([own, extras]) if own or extras else None


def _path_digest(text: str, setting: str) -> str:
    names, in_folder = files_under(text, setting), Path(text).expanduser().is_dir()
    try:
        # What is no regular file is left for the reader to name: a pipe would never end.
        hashes = {names[file]: file_digest(file) for file in names if file.is_file()}
    except OSError as error:
        raise HimatgenError(
            f"Cannot read the reference {error.filename}: {error.strerror}. Mend or remove it."
        ) from None
    return digest(hashes if in_folder else list(hashes.values()))


def open_collection(file: StrPath, config: ReferencesConfig, cache: Path) -> Collection:
    """A collection that was stored for this setting, with `whole_table` where that lies now."""
    stored = Collection.read(file)
    if stored.info.whole_table is None:
        return stored
    table = source_named(config.source).module.whole_table(config, _folder(config, cache))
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
    part = source_named(config.source).module.load(config, scope, _folder(config, cache))
    if extras:
        part = joined(part, extras, scope)
    table = part.whole_table and str(_with_extra(Path(part.whole_table), config, cache))
    return Collection.from_rows(
        part.name, config.source, scope.names, [part.rows], part.date, table
    )


def _folder(config: ReferencesConfig, cache: Path) -> Path:
    return cache / "references" / config.source


def coverage_problem(collection: Collection, elements: Iterable[str]) -> str | None:
    """Why the collection gives no trustworthy hull for the system, with the remedy."""
    wanted, info = frozenset(elements), collection.info
    system = system_name(wanted)
    # Only ordered structures can be relaxed, so only they can carry a hull.
    listings = (collection.listings[reference_id] for reference_id in collection.within(wanted))
    found = {listing.elements for listing in listings if listing.ordered}
    missing = {element for element in wanted if frozenset([element]) not in found}
    in_compounds = {element for phase in found if len(phase) > 1 for element in phase}

    uncombined = wanted - in_compounds if len(wanted) > 1 else frozenset()
    source = source_named(info.source)
    own_check = getattr(source.module, "coverage_problem", None)
    if own_check and (problem := own_check(wanted, uncombined | missing)):
        return str(problem)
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
    complete = source.complete or info.whole_table is not None
    if len(wanted) > 1 and not in_compounds and not complete:
        return (
            f"The collection {info.name} has no ordered compound within {system}, and a hull of "
            f"the elements alone would make candidates look stable. {remedy}"
        )
    return None
