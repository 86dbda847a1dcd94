"""The elemental and binary phases of Al-Li-V that ship with the package."""

from importlib.resources import files
from pathlib import Path

import pyarrow as pa
import yaml

from himatgen.config.references import ReferencesConfig
from himatgen.crystals.build.wyckoff import WyckoffCrystal
from himatgen.references.reference import Reference, system_name
from himatgen.references.rows import Part, Scope, to_rows

ELEMENTS = frozenset({"Al", "Li", "V"})


def packaged_rows(scope: Scope, *file_names: str) -> pa.Table:
    crystals = {
        name: WyckoffCrystal(**entry)
        for file in file_names
        for name, entry in yaml.safe_load(files(__package__).joinpath(file).read_bytes()).items()
    }
    return to_rows(
        (Reference.from_structure(name, crystal.primitive()), None)
        for name, crystal in crystals.items()
        if scope.holds(site.element for site in crystal.sites)
    )


def load(config: ReferencesConfig, scope: Scope, cache: Path) -> Part:
    return Part(f"bundled {system_name(ELEMENTS)}", packaged_rows(scope, "bundled.yaml"))


def coverage_problem(elements: frozenset[str], lacking: frozenset[str]) -> str | None:
    if lacking <= ELEMENTS:
        return None
    return (
        f"The bundled references cover only {system_name(ELEMENTS)}, not {system_name(elements)}. "
        "Set `references` to `{source: mp-download}`, `{source: mp-api}` or "
        "`{source: file, path: ...}`, or give that system's elemental phases and "
        "compounds in `references.extra`; docs/reference/references.md describes each."
    )
