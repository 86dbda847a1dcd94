"""What the structure search may learn from: all that a trajectory has paid for, and the hull."""

from collections.abc import Iterator, Sequence

import numpy as np

from himatgen.config.tasks.names import lowest_terms
from himatgen.crystals.cell import Cell
from himatgen.crystals.geometry import Ints
from himatgen.screening.energies import hull_energy_ev_per_atom
from himatgen.structure_search.observations import Observation, nearest
from himatgen.tools.workbench import Workbench

MAX_SITES = 48  # of a structure that only teaches the surrogate
MAX_FIRST_STEPS = 60


def observed(bench: Workbench, cells: Sequence[Cell]) -> Iterator[Observation]:
    for cell, found in zip(cells, bench.sample(cells), strict=True):
        if (energy := found.energy_ev_per_atom) is not None:
            yield Observation(cell, energy, np.array(found.forces), np.array(found.stress))


def known_so_far(
    bench: Workbench, formulas: Sequence[dict[str, int]], units: Sequence[Ints]
) -> Iterator[Observation]:
    yield from _references(bench, formulas)
    first_steps, searched = list[Cell](), list[Cell]()
    for call in bench.calls:
        if call.tool == "relax" and call.structure_id and "status" in call.result:
            entry = bench.entry(call.structure_id)
            start = bench.entry(entry.parent) if entry.tool == "relax" and entry.parent else entry
            if "energy_ev_per_atom" in call.result:
                yield Observation(entry.cell, call.result["energy_ev_per_atom"])
            if start.tool == "search_formula":
                searched.append(start.cell)
            elif "energy_ev_per_atom" in call.result and len(start.cell.numbers) <= MAX_SITES:
                first_steps.append(start.cell)
    # The first step of a relaxation has forces to learn from, and its unit has paid for it.
    starts = dict.fromkeys([*first_steps[:MAX_FIRST_STEPS], *searched])
    for item in observed(bench, nearest([*starts, *bench.samples], units)):
        yield item._replace(was_relaxed=item.cell in starts)


def _references(bench: Workbench, formulas: Sequence[dict[str, int]]) -> Iterator[Observation]:
    """The hull's phases and the known forms of these formulas, without their corrections."""
    region, potential = bench.region_of(formulas[0]), bench.lab.references.potential
    heights = region.hull.reference_distances()
    for name, item in region.energies.items():
        cell, energy = item.relaxed, item.hull_energy_ev_per_atom
        if cell is None or energy is None or item.status != "converged":
            continue
        on_hull = heights.get(name, 1) < 1e-6 and len(cell.numbers) <= MAX_SITES
        if on_hull or lowest_terms(item.atoms) in formulas:
            correction = hull_energy_ev_per_atom(cell.to_structure(), 0.0, potential)
            yield Observation(cell, energy - correction)
