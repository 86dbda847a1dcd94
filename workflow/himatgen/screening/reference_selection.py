"""Relaxes only the references that could be on the hull.

Each reference is first evaluated as given. Its forces and pressure then say how far relaxing could
lower it, and it is relaxed if that could bring it to the hull.
"""

from collections.abc import Iterable, Sequence

from ase.units import GPa

from himatgen.crystals.cell import Cell
from himatgen.crystals.geometry import geometry_problem
from himatgen.crystals.symmetry import manageable
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.results import Evaluation
from himatgen.references.collection import Collection, Listing
from himatgen.screening.energies import hull_energy_ev_per_atom
from himatgen.screening.hull import Hull, atoms_in
from himatgen.screening.neutral_atoms import unearned_ev_per_atom
from himatgen.screening.relaxed_references import ReferenceEnergy
from himatgen.screening.reliability import checked

# A reference that its source's own DFT puts further above the hull than this is not evaluated.
STORED_LIMIT_EV_PER_ATOM = 0.15
MARGIN_EV_PER_ATOM = 0.03
# Softer than an alkali metal, so that the gain from relaxing is overestimated.
SPRING_EV_PER_ANGSTROM2 = 0.5
BULK_MODULUS_TIMES_VOLUME_EV = 1.0


def reach_ev_per_atom(found: Evaluation, volume_per_atom: float) -> float:
    work = (found.pressure_gpa or 0.0) * GPa * volume_per_atom
    return (
        MARGIN_EV_PER_ATOM
        + (found.max_force_ev_per_angstrom or 0.0) ** 2 / (2 * SPRING_EV_PER_ANGSTROM2)
        + work**2 / (2 * BULK_MODULUS_TIMES_VOLUME_EV)
    )


def _cells(collection: Collection, names: Iterable[str]) -> list[Cell]:
    return [Cell.from_structure(manageable(collection.get(name).to_structure())) for name in names]


def relax_named(
    collection: Collection, names: Sequence[str], relaxer: Relaxer
) -> dict[str, ReferenceEnergy]:
    cells = _cells(collection, names)
    results = relaxer.relax_many(cells, "Relaxing references")
    energies = {}
    for name, given, result in zip(names, cells, results, strict=True):
        began_valid = geometry_problem(given.to_structure()) is None
        result = checked(result, relaxer.potential, began_valid)
        if result.energy_ev_per_atom is None:
            energy = relaxer.evaluate(given).energy_ev_per_atom
            cell = None if energy is None else given
            result = result.model_copy(update={"cell": cell, "energy_ev_per_atom": energy})
        structure, energy = (result.cell or given).to_structure(), result.energy_ev_per_atom
        if energy is not None:
            energy = hull_energy_ev_per_atom(structure, energy, relaxer.potential)
        energies[name] = ReferenceEnergy(
            formula=collection.listings[name].formula,
            atoms=atoms_in(structure),
            status=result.status,
            reason=result.reason,
            relaxed=result.cell,
            hull_energy_ev_per_atom=energy,
            unearned_ev_per_atom=unearned_ev_per_atom(structure, relaxer.potential),
        )
    return energies


def _worth_evaluating(listings: Sequence[Listing]) -> list[str]:
    low = [x for x in listings if (x.stored_e_above_hull or 0.0) <= STORED_LIMIT_EV_PER_ATOM]
    # A table may hold only high forms of an element, and a hull needs one of them.
    anchored = {x.elements for x in low if len(x.elements) == 1}
    lone = [x for x in listings if len(x.elements) == 1 and x.elements not in anchored]
    return sorted(x.reference_id for x in (*low, *lone))


def atoms_to_evaluate(collection: Collection, system: Iterable[str]) -> int:
    """What a system's hull costs to build grows with this."""
    listings = (collection.listings[name] for name in collection.within(system))
    names = _worth_evaluating([x for x in listings if x.ordered])
    return sum(collection.listings[name].sites for name in names)


def hull_energies(
    collection: Collection, systems: Iterable[Sequence[str]], relaxer: Relaxer
) -> dict[str, ReferenceEnergy]:
    """A reference's fate depends only on its own subsystem, so systems share their cached work."""
    within = {name for system in systems for name in collection.within(system)}
    names = _worth_evaluating(
        [x for n, x in collection.listings.items() if n in within and x.ordered]
    )
    cells = _cells(collection, names)
    results = relaxer.evaluate_many(cells, "Evaluating references")
    energies, reach = {}, {}
    for name, cell, found in zip(names, cells, results, strict=True):
        if (energy := found.energy_ev_per_atom) is not None:
            structure = cell.to_structure()
            reach[name] = reach_ev_per_atom(found, structure.volume / len(structure))
            energies[name] = ReferenceEnergy(
                formula=collection.listings[name].formula,
                atoms=atoms_in(structure),
                status="single_point",
                hull_energy_ev_per_atom=hull_energy_ev_per_atom(
                    structure, energy, relaxer.potential
                ),
                unearned_ev_per_atom=unearned_ev_per_atom(structure, relaxer.potential),
            )
    # Those on the hull go first: they lower it, and put many others out of reach.
    distances = Hull(energies).reference_distances()
    chosen = [name for name in names if distances.get(name, 1) <= 0]
    # One with no energy blocks its systems, unless its source shows that it is no hull phase. The
    # Materials Project has a few such records, with overlapping atoms.
    failed = (collection.listings[name] for name in names if name not in energies)
    chosen += [x.reference_id for x in failed if (x.stored_e_above_hull or 0) <= 0]
    while chosen:
        energies |= relax_named(collection, chosen, relaxer)
        chosen = [
            name
            for name, distance in Hull(energies).reference_distances().items()
            if energies[name].status == "single_point" and distance <= reach[name]
        ]
    return dict(sorted(energies.items()))
