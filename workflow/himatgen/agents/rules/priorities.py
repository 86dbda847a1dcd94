"""What each domain favours, and what each seat in a pod objects to."""

import math
from collections.abc import Callable

from himatgen.agents.builder import is_rattle
from himatgen.agents.messages import Idea
from himatgen.agents.rules.first_guess import Assessment
from himatgen.crystals.chemistry import mass


def _sites(a: Assessment) -> int:
    return sum(a.atoms.values())


def _host_energy(a: Assessment) -> float:
    return a.host.height_ev_per_atom if a.host else 0.0


def _lightness(a: Assessment) -> float:
    masses = [mass(symbol) for symbol in a.atoms]
    mean = sum(mass(symbol) * n for symbol, n in a.atoms.items()) / _sites(a)
    return (max(masses) - mean) / (max(masses) - min(masses))


Taste = Callable[[Idea, Assessment], float]  # 0 to 1, or more for a calling
TASTES: dict[str, tuple[str, Taste]] = {
    "composition": (
        "balanced charges and like electronegativities",
        lambda i, a: math.exp(-3 * a.bond_misfit - 50 * a.imbalance) if a.host else 0,
    ),
    "symmetry": (
        "new symmetric packings, and orderings of a whole sublattice",
        lambda i, a: 2.4 if a.host is None else min(2 * a.changed_share, 0.6) * bool(i.edits),
    ),
    "thermodynamics": (
        "small changes to phases near the hull",
        lambda i, a: math.exp(-30 * _host_energy(a)) * bool(i.edits),
    ),
    "synthesis": (
        "simple ratios of the elements",
        lambda i, a: min(6 * math.gcd(*a.atoms.values()) / _sites(a), 1) * bool(a.host),
    ),
    "kinetics": (
        "metastable hosts, and polymorphs of known formulas",
        lambda i, a: max(min(_host_energy(a) / 0.02, 1), a.gap == 0),
    ),
    "defects": (
        "distortions and dilute substitution",
        lambda i, a: max(is_rattle(i), 1 - 4 * a.changed_share, 0),
    ),
    "properties": ("light compositions", lambda i, a: _lightness(a)),
    "characterisation": ("small cells", lambda i, a: min(6 / _sites(a), 1) * bool(a.host)),
    "transfer": (
        "structure types from distant chemistry",
        lambda i, a: min(len(i.substitutions) - 1, 1) if i.substitutions else 0,
    ),
    "data": ("compositions far from every known phase", lambda i, a: min(a.gap / 0.2, 1)),
}
NO_TASTE: tuple[str, Taste] = ("whatever seems lowest", lambda i, a: 0.0)


def _size(idea: Idea, a: Assessment) -> str | None:
    if a.size_misfit * min(4 * a.changed_share, 1) > 0.25:
        return f"The radii fit these sites badly: a misfit of {a.size_misfit:.2f} in log radius."
    return None


def _charge(idea: Idea, a: Assessment) -> str | None:
    if a.imbalance > 0.02:
        return f"No known oxidation states balance it: {a.imbalance:.2f} electrons per atom remain."
    if a.bond_misfit * min(4 * a.changed_share, 1) > 0.5:
        return f"Electronegativity on these sites changes by {a.bond_misfit:.2f}."
    return None


def _host(idea: Idea, a: Assessment) -> str | None:
    if _host_energy(a) > 0.05:
        return f"Its host already lies {_host_energy(a):.3f} eV/atom above the hull."
    return None


def _dilution(idea: Idea, a: Assessment) -> str | None:
    if a.changed_share < 0.08:
        return f"Only {a.changed_share:.0%} of the sites change: a doped host, not a new compound."
    return None


def _strain(idea: Idea, a: Assessment) -> str | None:
    if a.host is not None and a.guess_ev_per_atom > 0.2:
        return f"Its misfits add up to a guess of {a.guess_ev_per_atom:.2f} eV/atom above the hull."
    return None


# No one checks everything, so a pod catches what its members miss alone.
CHECKS = (_strain, _size, _charge, _host, _dilution)
