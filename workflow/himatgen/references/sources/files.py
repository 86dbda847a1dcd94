"""References from the user's own files: a table, a structure file or a folder."""

from collections.abc import Iterator
from pathlib import Path

from himatgen.crystals.io.formats import structure_format
from himatgen.crystals.io.read import read_structures
from himatgen.errors import HimatgenError, StructureError
from himatgen.references.paths import files_under
from himatgen.references.reference import Reference
from himatgen.references.rows import Part, Scope, to_rows
from himatgen.references.table import table_part


def path_part(text: str, setting: str, scope: Scope) -> Part:
    path, files = Path(text).expanduser(), files_under(text, setting)
    if path.is_file() and not structure_format(path):
        return table_part(path, scope)
    references = _references(path if path.is_dir() else path.parent, files, scope)
    return Part(path.resolve().name, to_rows((reference, None) for reference in references))


def _references(root: Path, files: list[Path], scope: Scope) -> Iterator[Reference]:
    faults = []
    for file in files:
        name = file.relative_to(root).as_posix()
        try:
            structures = read_structures(file)
        except StructureError as error:
            faults.append(f"\n  {name}: {error}")
            continue
        for number, structure in enumerate(structures, start=1):
            if scope.holds(structure.chemical_system_set):
                reference_id = name if len(structures) == 1 else f"{name}#{number}"
                yield Reference.from_structure(reference_id, structure)
    if faults:
        more = f"\n  and {len(faults) - 20} more" if len(faults) > 20 else ""
        raise HimatgenError(
            f"Some references in {root} cannot be read. Correct or remove them, since a missing "
            f"reference makes candidates look better than they are:{''.join(faults[:20])}{more}"
        )
