"""TorchSim as its users run it: batched FIRE with a Frechet cell filter, on MACE."""

import json
from typing import Any

import torch
import torch_sim
from peer import WARM_UP, Message, send, to_atoms
from torch_sim.models.mace import MaceModel


class CountingMace(MaceModel):
    calls = 0

    def forward(self, state: Any, **options: Any) -> Any:
        self.calls += state.n_systems
        return super().forward(state, **options)


def relax(model: Any, cells: list[Message], fmax_ev_per_angstrom: float, max_steps: int) -> Message:
    model.calls = 0
    test = torch_sim.generate_force_convergence_fn(fmax_ev_per_angstrom, include_cell_forces=True)
    state = torch_sim.optimize(
        [to_atoms(cell) for cell in cells],
        model,
        optimizer=torch_sim.Optimizer.fire,
        cell_filter=torch_sim.CellFilter.frechet,
        convergence_fn=test,
        max_steps=max_steps,
        autobatcher=model.device.type == "cuda",  # It measures a GPU's memory.
    )
    energies = (state.energy / state.n_atoms_per_system).tolist()
    results = [
        {"status": "converged" if converged else "unconverged", "energy_ev_per_atom": energy}
        for converged, energy in zip(test(state).tolist(), energies, strict=True)
    ]
    for index, result in enumerate(results):  # Only the total is known: share it out.
        result["force_calls"] = (model.calls + index) // len(results)
    return {"results": results}


if __name__ == "__main__":
    torch.set_num_threads(1)
    setup = json.loads(input())
    network = torch.load(setup["checkpoint"], map_location=setup["device"], weights_only=False)
    device, dtype = torch.device(setup["device"]), next(network.parameters()).dtype
    mace = CountingMace(network, device=device, dtype=dtype, head=setup["head"])
    relax(mace, [WARM_UP], 0, 2)
    send({})
    send(relax(mace, **json.loads(input())))
