"""The bundled phases, and K-Mg-F with its two real ternaries withheld for the demo to find."""

from pathlib import Path

from himatgen.config.references import ReferencesConfig
from himatgen.references.rows import Part, Scope
from himatgen.references.sources import bundled

ELEMENTS = frozenset({"K", "Mg", "F"})


def load(config: ReferencesConfig, scope: Scope, cache: Path) -> Part:
    if not any(scope.holds([element]) for element in ELEMENTS):
        return bundled.load(config, scope, cache)
    rows = bundled.packaged_rows(scope, "bundled.yaml", "demo.yaml")
    return Part("demo (KMgF3 and K2MgF4 withheld)", rows)


def coverage_problem(elements: frozenset[str], lacking: frozenset[str]) -> str | None:
    if elements <= ELEMENTS:
        return None
    # It has no compound between its two systems.
    return bundled.coverage_problem(elements, lacking | (elements & ELEMENTS))
