"""The usual recipe, with each potential's stock calculator: FIRE and a Frechet cell filter.

It speaks the workers' protocol, so that both sides get the same pool, cores and environment.
It runs under the potential's interpreter, and so imports nothing of HiMatGen.
"""

import json
import sys
from typing import Any

import torch
from ase import Atoms
from ase.filters import FrechetCellFilter
from ase.optimize import FIRE

Message = dict[str, Any]
WARM_UP = {
    "numbers": [3, 13],
    "lattice": [[3.4, 0, 0], [0, 3.5, 0], [0, 0, 3.6]],
    "frac_coords": [[0, 0, 0], [0.4, 0.5, 0.5]],
}


def stock_calculator(family: str, checkpoint: str, head: str | None, device: str, **_: Any) -> Any:
    if family == "sevennet":
        from sevenn.calculator import SevenNetCalculator

        return SevenNetCalculator(checkpoint, device=device)
    if family == "mace":
        from mace.calculators import MACECalculator

        return MACECalculator(checkpoint, device=device, head=head)
    from chgnet.model import CHGNetCalculator

    return CHGNetCalculator(use_device=device)


def to_atoms(cell: Message) -> Atoms:
    return Atoms(
        cell["numbers"], cell=cell["lattice"], scaled_positions=cell["frac_coords"], pbc=True
    )


def relax(calculator: Any, cell: Message, fmax_ev_per_angstrom: float, max_steps: int) -> Message:
    atoms = to_atoms(cell)
    atoms.calc = calculator
    optimiser = FIRE(FrechetCellFilter(atoms), logfile=None)
    try:
        converged = optimiser.run(fmax_ev_per_angstrom, max_steps)
    except Exception as error:
        return {"status": "failed", "reason": repr(error), "force_calls": optimiser.nsteps + 1}
    return {
        "status": "converged" if converged else "unconverged",
        "energy_ev_per_atom": float(atoms.get_potential_energy()) / len(atoms),
        "force_calls": optimiser.nsteps + 1,
    }


def send(reply: Message) -> None:
    print(f"\nhimatgen-reply:{json.dumps(reply)}", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    stock = stock_calculator(**json.loads(input()))
    # TorchScript optimises its graphs in the first calls. That belongs to the start.
    relax(stock, WARM_UP, 0, 2)
    send({})
    for line in sys.stdin:
        send(relax(stock, **json.loads(line)))
