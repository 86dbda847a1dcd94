"""The one call behind which every potential runs."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

import numpy as np
import torch

from .geometry import Geometry, Point
from .orbits import Orbits


class Model(Protocol):
    elements: Collection[int]
    # What it may do when it is given `orbits`: evaluate only the atoms that are distinct under
    # "rotations", or under "mirrors" and inversion too, and compute in lower "precision".
    shortcuts: Collection[str]

    def __call__(self, geometry: Geometry, orbits: Orbits | None = None) -> Point: ...


class BatchModel(Model, Protocol):
    max_bonds: int  # in one forward pass

    def many(self, geometries: Sequence[Geometry]) -> list[Point]: ...


class CalculatorModel:
    shortcuts: Collection[str] = ()

    def __init__(self, calculator: Any, elements: Collection[int]) -> None:
        self.calculator, self.elements = calculator, elements

    def __call__(self, geometry: Geometry, orbits: Orbits | None = None) -> Point:
        atoms = geometry.to_atoms()
        self.calculator.reset()
        atoms.calc = self.calculator
        # TorchScript would rewrite its graphs after a few calls, and with them the rounding.
        with torch.jit.optimized_execution(False):
            return Point(
                float(atoms.get_potential_energy()),
                atoms.get_forces().astype(np.float64),
                atoms.get_stress(voigt=False).astype(np.float64),
            )
