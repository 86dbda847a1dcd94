"""MACE on batches of crystals, through TorchSim."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
import torch_sim
from ase.build import bulk
from torch_sim.models.mace import MaceModel

from .geometry import Geometry, Point
from .orbits import Orbits

CPU_BONDS = 10_000
GPU_SHARE = 0.8  # of the memory that is free when the worker starts


class TorchSimMace:
    uses_symmetry = False

    def __init__(self, network: Any, head: str, device: str) -> None:
        self.elements: Collection[int] = network.atomic_numbers.tolist()
        dtype = next(network.parameters()).dtype
        self._model = MaceModel(network, device=torch.device(device), dtype=dtype, head=head)
        self.max_bonds = CPU_BONDS if device == "cpu" else self._bonds_that_fit()

    def __call__(self, geometry: Geometry, orbits: Orbits | None = None) -> Point:
        return self.many([geometry])[0]

    def many(self, geometries: Sequence[Geometry]) -> list[Point]:
        crystals = [geometry.to_atoms() for geometry in geometries]
        state = torch_sim.initialize_state(crystals, self._model.device, self._model.dtype)
        with torch.jit.optimized_execution(False):
            output = self._model(state)
        energies, forces, stresses = (
            output[name].detach().cpu().double().numpy() for name in ("energy", "forces", "stress")
        )
        forces = np.split(forces, np.cumsum([len(atoms) for atoms in crystals[:-1]], dtype=int))
        return [Point(*parts) for parts in zip(energies.tolist(), forces, stresses, strict=True)]

    def _bonds_that_fit(self) -> int:
        atoms = bulk("Al") * 5
        numbers = np.full(len(atoms), min(self.elements))
        probe = Geometry(atoms.cell[:], numbers, atoms.get_scaled_positions())
        free, _ = torch.cuda.mem_get_info()
        torch.cuda.reset_peak_memory_stats()
        self(probe)
        return int(GPU_SHARE * free / torch.cuda.max_memory_allocated() * len(probe.pairs.first))
