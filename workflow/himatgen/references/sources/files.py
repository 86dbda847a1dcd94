"""References from the user's own files: a table, a structure file, an archive or a folder."""

from pathlib import Path

from himatgen.config.references import ReferencesConfig
from himatgen.crystals.collect import found_in, skipped_files
from himatgen.crystals.io.inputs import listed
from himatgen.errors import HimatgenError
from himatgen.progress import say
from himatgen.references.paths import files_under, is_table
from himatgen.references.reference import Reference
from himatgen.references.rows import Part, Scope, to_rows
from himatgen.references.table import table_part


def load(config: ReferencesConfig, scope: Scope, cache: Path) -> Part:
    return path_part(str(config.path), "references.path", scope)


def whole_table(config: ReferencesConfig, cache: Path) -> Path:
    return Path(str(config.path)).expanduser()


def path_part(text: str, setting: str, scope: Scope) -> Part:
    path, files = Path(text).expanduser(), files_under(text, setting)
    if is_table(path):
        return table_part(path, scope)
    references, faults, count = [], [], 0
    for name, structure, problem in found_in(files, references=True):
        count += 1
        if structure is None:
            faults.append(f"{name}: {problem}")
        elif scope.holds(structure.chemical_system_set):
            references.append((Reference.from_structure(name, structure), None))
    if faults:
        raise HimatgenError(
            f"Some files in {path} may hold references, and cannot be read. Correct or remove "
            "them, since a missing reference makes candidates look better than they are. A "
            f"Parquet table needs an entry of its own in `references.extra`.{listed(faults)}"
        )
    if not count:
        raise HimatgenError(f"{path} holds no structure file.")
    if skipped := skipped_files([path], references=True):
        reasons = (f"{name}: {reason}" for name, reason in skipped.items())
        say(f"Skipped {len(skipped)} of the files in {path}:{listed(reasons)}")
    return Part(path.resolve().name, to_rows(references))
