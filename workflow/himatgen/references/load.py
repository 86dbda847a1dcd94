"""Turns the `references` setting into a collection.

The Snakefile imports this module, so the readers are imported only when they are called.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from himatgen.config import ReferencesConfig
from himatgen.crystals.formats import ACCEPTED, structure_format
from himatgen.errors import HimatgenError, StructureError
from himatgen.references.collection import Collection, Reference


def source_files(config: ReferencesConfig) -> list[Path]:
    """The user's files that `load_collection` reads."""
    if config.path is None:
        return []
    path = Path(config.path).expanduser()
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise HimatgenError(
            f"The reference collection {path} does not exist. Set `references.path` to a Parquet "
            f"table or a folder of structure files. A relative path starts from {Path.cwd()}."
        )
    files = list(_structure_files(path, frozenset()))
    if not files:
        raise HimatgenError(
            f"The reference folder {path} holds no structure file ({ACCEPTED}). "
            "For a Parquet table, set `references.path` to the file itself."
        )
    return files


def load_collection(config: ReferencesConfig, elements: Sequence[str]) -> Collection:
    """Every reference whose elements all lie in the system."""
    if config.path is None:
        return _bundled(elements)
    path = Path(config.path).expanduser()
    files = source_files(config)
    if path.is_dir():
        references = _file_references(path, files, elements)
    elif structure_format(path):
        references = _file_references(path.parent, files, elements)
    else:
        from himatgen.references.table import table_references

        references = table_references(path, elements)
    collection = Collection.of(path.resolve().name, config.source, elements, references)
    _check_coverage(collection, elements)
    return collection


def _bundled(elements: Sequence[str]) -> Collection:
    from himatgen.references import bundled

    if not set(elements) <= set(bundled.ELEMENTS):
        raise HimatgenError(
            f"The bundled references cover only {'-'.join(bundled.ELEMENTS)}, not "
            f"{'-'.join(sorted(elements))}. Set `references: {{source: file, path: ...}}` to a "
            "Parquet table or a folder with that system's known structures; "
            "docs/references.md describes both."
        )
    return Collection.of(bundled.NAME, "bundled", elements, bundled.bundled_references())


def _structure_files(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    # Path.rglob would pass over linked and unreadable folders without a word.
    if folder.resolve() in ancestors:
        return
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise HimatgenError(f"Cannot list the references in {folder}: {error.strerror}.") from None
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _structure_files(entry, ancestors | {folder.resolve()})
        elif structure_format(entry):
            yield entry


def _file_references(root: Path, files: list[Path], elements: Sequence[str]) -> list[Reference]:
    from himatgen.crystals.read import read_structures

    references, faults = [], []
    for file in files:
        name = file.relative_to(root).as_posix()
        try:
            structures = read_structures(file)
        except StructureError as error:
            faults.append(f"\n  {name}: {error}")
            continue
        for number, structure in enumerate(structures, start=1):
            if structure.chemical_system_set <= set(elements):
                reference_id = name if len(structures) == 1 else f"{name}#{number}"
                references.append(Reference.from_structure(reference_id, structure))
    if faults:
        more = f"\n  and {len(faults) - 20} more" if len(faults) > 20 else ""
        raise HimatgenError(
            f"Some references in {root} cannot be read. Correct or remove them, since a missing "
            f"reference makes candidates look better than they are:{''.join(faults[:20])}{more}"
        )
    return references


def _check_coverage(collection: Collection, elements: Sequence[str]) -> None:
    # Only ordered structures can be relaxed, so only they can carry a hull.
    systems = {reference.elements for reference in collection.references if reference.ordered}
    remedy = "Add the known phases, or set `references.path` to a collection that has them."
    if missing := sorted(element for element in elements if frozenset([element]) not in systems):
        raise HimatgenError(
            f"The collection {collection.name} has no ordered elemental phase of "
            f"{', '.join(missing)}, so it gives no hull for {collection.system}. {remedy}"
        )
    if len(set(elements)) > 1 and all(len(system) == 1 for system in systems):
        raise HimatgenError(
            f"The collection {collection.name} has no ordered compound within "
            f"{collection.system}, and a hull of the elements alone would make candidates look "
            f"stable. {remedy}"
        )
