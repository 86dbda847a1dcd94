"""MACE on batches of crystals, through TorchSim."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import torch
from ase.build import bulk

from ..geometry import Geometry, Point
from ..interface import CalculatorModel
from ..orbits import Orbits

try:
    import torch_sim
    from torch_sim.models.mace import MaceModel
except ImportError as error:
    raise ValueError(
        f"Batched relaxation needs TorchSim ({error}). Under Python 3.12 or later, "
        "run pip install mace-torch torch-sim-atomistic."
    ) from None

CPU_BONDS = 10_000
GPU_SHARE = 0.8  # of a worker's part of the memory


def load(checkpoint: str, stock: Callable[[], CalculatorModel], workers: int) -> "TorchSimMace":
    return TorchSimMace(stock(), workers)


class TorchSimMace:
    shortcuts: Collection[str] = ()

    def __init__(self, stock: CalculatorModel, workers: int) -> None:
        self.elements: Collection[int] = stock.elements
        # The calculator has chosen the head, and converted to cuEquivariance if that is to be.
        network, device = stock.calculator.models[0], stock.calculator.device
        dtype = next(network.parameters()).dtype
        self._model = MaceModel(network, device=device, dtype=dtype, head=stock.calculator.head)
        self.max_bonds = CPU_BONDS if device.type == "cpu" else self._bonds_that_fit(workers)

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

    def _bonds_that_fit(self, workers: int) -> int:
        atoms = bulk("Al") * 5
        numbers = np.full(len(atoms), min(self.elements))
        probe = Geometry(atoms.cell[:], numbers, atoms.get_scaled_positions())
        # Workers start together, and each would see the others' memory as still free.
        free, _ = torch.cuda.mem_get_info()
        torch.cuda.reset_peak_memory_stats()
        self(probe)
        bytes_per_bond = torch.cuda.max_memory_allocated() / len(probe.pairs.first)
        return int(GPU_SHARE * free / workers / bytes_per_bond)
