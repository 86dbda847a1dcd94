"""Many relaxations in step with each other, sharing their force calls."""

from collections.abc import Sequence

from .geometry import Geometry, Point
from .guard import is_machine_fault
from .interface import BatchModel
from .relax import Message, trajectory


def relax_together(
    model: BatchModel, cells: Sequence[Message], fmax: float, max_steps: int
) -> list[Message | str]:
    """For each cell its result, or the error that the potential raised on it alone."""
    trajectories = [trajectory(model, cell, fmax, max_steps) for cell in cells]
    results: dict[int, Message | str] = {}
    points: dict[int, Point | str | None] = dict.fromkeys(range(len(cells)))
    while points:
        wanted = {}
        for index, point in points.items():
            if isinstance(point, str):
                results[index] = point
                continue
            try:
                steps = trajectories[index]
                wanted[index] = (next(steps) if point is None else steps.send(point))[0]
            except StopIteration as end:
                results[index] = end.value
        points = dict(zip(wanted, _evaluate(model, list(wanted.values())), strict=True))
    return [results[index] for index in range(len(cells))]


def _evaluate(model: BatchModel, geometries: list[Geometry]) -> list[Point | str]:
    if not geometries:
        return []
    bonds = sum(len(geometry.pairs.first) for geometry in geometries)
    if len(geometries) == 1 or bonds <= model.max_bonds:
        # The retry comes after the handler, whose traceback holds on to the device's memory.
        try:
            return list(model.many(geometries))
        except Exception as error:
            if is_machine_fault(error):
                if len(geometries) == 1:
                    raise
                model.max_bonds = bonds * 3 // 4
            elif len(geometries) == 1:
                return [f"{type(error).__name__}: {error}"]
    half = len(geometries) // 2
    return _evaluate(model, geometries[:half]) + _evaluate(model, geometries[half:])
