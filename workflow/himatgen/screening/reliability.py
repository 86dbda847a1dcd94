"""What a potential cannot judge. The limits are the potential's own: see `potentials.families`."""

from collections.abc import Iterable

import numpy as np
from pymatgen.core import Composition, Structure

from himatgen.crystals.bonding import bound_dimensions
from himatgen.crystals.chemistry import electronegativity
from himatgen.crystals.geometry import geometry_problem, neighbours
from himatgen.errors import StructureError
from himatgen.potentials.families import limits_of
from himatgen.potentials.results import Relaxation
from himatgen.potentials.spec import Potential
from himatgen.screening.energies import hull_energy_ev_per_atom
from himatgen.screening.hull import Hull, HullPosition, atoms_in

# The deepest real compounds, the alkali sulfates, lie 0.9 below the hull of their subsystems.
MAX_DEPTH_EV_PER_ATOM = 1.0
# Below the bare elements, real compounds gain up to this much more per unit of Pauling's scale.
IONIC_DEPTH_EV_PER_ATOM = 1.7
# These never bond, so only pressure brings two within three quarters of van der Waals contact.
# SevenNet-l3i5 crushes solid helium, for a gain of 4 eV/atom.
_NOBLE_GAPS_ANGSTROM = {"He": (0.0, 2.15), "Ne": (0.0, 2.37), "Ar": (0.0, 2.75)}
_LOOSE_PARTS = ("atoms or molecules", "chains", "sheets")


class UnreliableError(StructureError):
    """The potential gives an energy, but no verdict may rest on it."""


def trusted_position(
    structure: Structure, energy_ev_per_atom: float, hull: Hull, potential: Potential
) -> HullPosition:
    """Where a candidate lies, given the potential's raw energy. References are not held to this."""
    atoms, reach = atoms_in(structure), limits_of(potential).reach_angstrom
    if problem := element_problem(atoms, potential):
        raise UnreliableError(problem)
    if (dimensions := bound_dimensions(structure, reach)) < 3:
        raise UnreliableError(
            f"It is no bulk crystal to {potential.name}, which sees {reach:g} angstrom far: it has "
            f"{_LOOSE_PARTS[dimensions]} with too much empty space around them to be bound."
        )
    position = hull.locate(atoms, hull_energy_ev_per_atom(structure, energy_ev_per_atom, potential))
    if too_deep(position, atoms):
        raise UnreliableError(
            f"It lies {-position.e_above_hull:.2f} eV/atom below the hull, which is too far to "
            f"believe. Either {potential.name} fails on it, or the references lack the compounds "
            "that it competes with: add those with `references.extra`."
        )
    return position


def too_deep(position: HullPosition, elements: Iterable[str]) -> bool:
    limit = MAX_DEPTH_EV_PER_ATOM
    if all(Composition(formula).is_element for formula in position.decomposition):
        limit += IONIC_DEPTH_EV_PER_ATOM * np.ptp([*map(electronegativity, elements)])
    return bool(position.e_above_hull < -limit)


def element_problem(elements: Iterable[str], potential: Potential) -> str | None:
    causes = limits_of(potential).unreliable_elements
    found = (
        f"{potential.name} is unreliable for {x}: {causes[x]}." for x in elements if x in causes
    )
    return " ".join(found) or None


def checked(result: Relaxation, potential: Potential, began_valid: bool = True) -> Relaxation:
    """The result, unless it rests in a hole: a geometry far from the training data, and too low.

    `began_valid` is false for a real reference that is larger or emptier than a candidate may be.
    """
    if result.cell is None:
        return result
    structure = result.cell.to_structure()
    problem = geometry_problem(structure) if began_valid else None
    if problem := problem or _hole(structure, limits_of(potential).oxygen_gap_angstrom):
        reason = result.reason or f"It collapsed into a hole of the potential. {problem}"
        return Relaxation(status="failed", reason=reason, force_calls=result.force_calls)
    return result


def _hole(structure: Structure, oxygen_gap: tuple[float, float] | None) -> str | None:
    gaps = _NOBLE_GAPS_ANGSTROM | ({"O": oxygen_gap} if oxygen_gap else {})
    for symbol in sorted(gaps.keys() & structure.symbol_set):
        low, high = gaps[symbol]
        atoms = Structure.from_sites([site for site in structure if site.specie.symbol == symbol])
        if (longest := np.linalg.norm(neighbours(atoms, high)[2], axis=1).max(initial=0)) > low:
            return (
                f"Two {symbol} atoms lie {longest:.2f} angstrom apart, neither bonded nor separate."
            )
    return None
