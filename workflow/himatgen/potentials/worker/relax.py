"""One relaxation: guard, force call, convergence test, step."""

from collections.abc import Generator
from typing import Any

import numpy as np

from .geometry import Geometry, Point
from .guard import Tripped, check_geometry, check_input, check_point
from .interface import Model
from .optimiser import Optimiser
from .orbits import Orbits

MAX_GAIN_EV_PER_ATOM = 3e-4  # that the optimiser may still expect at the end
LOW_PRECISION_EV_PER_ANGSTROM = 1e-3  # Smaller forces are left to the checkpoint's precision.

Message = dict[str, Any]
# Yields what to evaluate, is sent the answer, and returns the result. So many can share a batch.
Trajectory = Generator[tuple[Geometry, Orbits | None], Point, Message]


def residual(geometry: Geometry, point: Point) -> float:
    """At least what ASE compares with fmax in a new FrechetCellFilter, in any orientation."""
    virial = np.linalg.norm(point.stress, 2) * geometry.volume / len(geometry.numbers)
    return float(max(np.linalg.norm(point.forces, axis=1).max(), virial))


def relax(model: Model, cell: Message, fmax: float, max_steps: int) -> Message:
    steps = trajectory(model, cell, fmax, max_steps)
    try:
        wanted = next(steps)
        while True:
            wanted = steps.send(model(*wanted))
    except StopIteration as end:
        return dict(end.value)


def usable_orbits(model: Model, geometry: Geometry, cell: Message) -> Orbits | None:
    """None if the model would gain nothing from them."""
    rotations = np.array(cell.get("rotations", [np.eye(3)]))
    translations = np.array(cell.get("translations", [np.zeros(3)]))
    usable = (np.linalg.det(rotations) > 0) | ("mirrors" in model.shortcuts)
    if "precision" in model.shortcuts or ("rotations" in model.shortcuts and usable.sum() > 1):
        return Orbits(geometry, rotations[usable], translations[usable])
    return None


def trajectory(model: Model, cell: Message, fmax: float, max_steps: int) -> Trajectory:
    start = geometry = Geometry.from_message(cell)
    lowest: tuple[Geometry, Point] | None = None
    calls = 0
    rounding = LOW_PRECISION_EV_PER_ANGSTROM if "precision" in model.shortcuts else 0

    def evaluate(orbits: Orbits | None) -> Generator[tuple[Geometry, Orbits | None], Point, Point]:
        nonlocal calls
        calls += 1
        point = yield geometry, orbits
        check_point(point)
        return point

    def result(status: str, reason: str, found: tuple[Geometry, Point] | None) -> Message:
        return {
            "status": status,
            "reason": reason,
            "cell": found and found[0].to_message(),
            "energy_ev_per_atom": found and found[1].energy / len(start.numbers),
            "force_calls": calls,
        }

    try:
        check_input(start, model.elements)
        orbits = usable_orbits(model, start, cell)
        if orbits:
            geometry = orbits.geometry
        optimiser = Optimiser()
        for step in range(max_steps + 1):
            check_geometry(geometry, start)
            point = yield from evaluate(orbits)
            following, gain = optimiser.step(geometry, point, orbits)
            # Forces are small on a shoulder of the landscape too, with a long way down beyond it.
            settled = gain < MAX_GAIN_EV_PER_ATOM * len(start.numbers) or step == max_steps
            if settled and orbits and residual(geometry, point) < max(fmax, rounding):
                orbits = None  # The verdict comes from every atom, with no shortcut.
                point = yield from evaluate(orbits)
            left = residual(geometry, point)
            if settled and left < fmax:
                return result("converged", "", (geometry, point))
            if step == 0:
                first = left
            # On the way into a hole of the potential the energy falls while the forces grow.
            # Such an energy must not reach a hull.
            if lowest is None or (point.energy < lowest[1].energy and left <= max(first, 1.0)):
                lowest = geometry, point
            geometry = following
    except Tripped as fault:
        return result("failed", str(fault), lowest)
    reason = f"Not converged in {max_steps} steps: forces of {left:.2g} eV/angstrom remain."
    return result("unconverged", reason, lowest)
