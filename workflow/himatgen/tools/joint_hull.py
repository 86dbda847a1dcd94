"""The hull of the references and of all that one trajectory has relaxed."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from himatgen.potentials.relaxer import Relaxer
from himatgen.screening.hull import Hull
from himatgen.screening.joint_hull import Hulls
from himatgen.screening.relaxed_references import ReferenceEnergy
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.ledger import Call

UNEARNED = "unearned_ev_per_atom"  # in a result only where there is any
Placed = Mapping[str, Mapping[str, Any]]  # results of `relax` with a hull distance, by structure_id


def placed(calls: Iterable[Call]) -> Placed:
    relaxed = (call.result for call in calls if call.tool == "relax")
    return {result["structure_id"]: result for result in relaxed if "e_above_hull" in result}


def joint_distances(
    lab: Laboratory, relaxer: Relaxer, results: Placed, wanted: Iterable[str]
) -> dict[str, float]:
    """In eV/atom, and never negative."""
    below = {name: set(x["atoms"]) for name, x in results.items() if x["e_above_hull"] < 0}

    def phase(name: str, references: Hull) -> ReferenceEnergy:
        found = results[name]
        energy = found["e_above_hull"] - references.locate(found["atoms"], 0.0).e_above_hull
        return ReferenceEnergy(
            formula=found["formula"],
            atoms=found["atoms"],
            status="converged",
            hull_energy_ev_per_atom=energy,
            unearned_ev_per_atom=found.get(UNEARNED, 0.0),
        )

    @cache
    def hulls(system: frozenset[str]) -> Hulls:
        region = lab.region(system, relaxer)
        finds = {name: phase(name, region.hull) for name in below if below[name] <= system}
        return Hulls.of(region.energies, finds, region.hull)

    def distance(name: str) -> float:
        atoms = results[name]["atoms"]
        alone = not any(other != name and below[other] <= set(atoms) for other in below)
        if alone and UNEARNED not in results[name]:
            return float(results[name]["e_above_hull"])
        both = hulls(frozenset(atoms))
        return both.distance(phase(name, both.references))

    return {name: max(0.0, round(distance(name), 4)) for name in wanted}
