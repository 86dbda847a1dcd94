"""From a request to its reply."""

from typing import cast

import numpy as np
from ase.units import GPa

from .batches import BatchModel, relax_together
from .geometry import Geometry
from .guard import Tripped, check_input, check_point
from .models import Model
from .relax import Message, relax


def answer(model: Model, request: Message) -> Message:
    try:
        return _answer(model, request)
    except Exception as error:
        return _failure(model, f"{type(error).__name__}: {error}")


def _failure(model: Model, cause: str) -> Message:
    # If the potential or its device is what broke, this raises and ends the worker.
    check_health(model)
    return {"error": f"The potential failed on this structure ({cause[:300]})."}


def _answer(model: Model, request: Message) -> Message:
    if request["kind"] == "evaluation":
        return _evaluate(model, Geometry.from_message(request["cell"]))
    fmax, max_steps = request["fmax_ev_per_angstrom"], request["max_steps"]
    if "cell" in request:
        return {"result": relax(model, request["cell"], fmax, max_steps)}
    results = relax_together(cast(BatchModel, model), request["cells"], fmax, max_steps)
    return {
        "replies": [_failure(model, r) if isinstance(r, str) else {"result": r} for r in results]
    }


def check_health(model: Model) -> None:
    """Raises if the model cannot evaluate even a harmless crystal."""
    numbers = np.full(2, min(model.elements))
    check_point(model(Geometry(3.5 * np.eye(3), numbers, np.array([[0.0] * 3, [0.5] * 3]))))


def _evaluate(model: Model, geometry: Geometry) -> Message:
    try:
        check_input(geometry, model.elements)
        point = model(geometry)
        check_point(point)
    except Tripped as fault:
        return {"result": {"reason": str(fault)}}
    result = {
        "energy_ev_per_atom": point.energy / len(geometry.numbers),
        "max_force_ev_per_angstrom": np.linalg.norm(point.forces, axis=1).max(),
        "pressure_gpa": -np.trace(point.stress) / 3 / GPa,
    }
    return {"result": result, "forces": point.forces.tolist(), "stress": point.stress.tolist()}
