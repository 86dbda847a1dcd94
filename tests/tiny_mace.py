"""`python tests/tiny_mace.py OUT.model [HEAD...]` builds a tiny MACE for Al, Li and V.

It is fitted to a Morse potential, so crystals relax sensibly. Its energies say nothing about
the real alloys. Run it with an interpreter that has mace-torch.
"""

import sys

import mace  # noqa: F401 (first: it lets e3nn load its constants)
import numpy as np
import torch
from e3nn import o3
from mace import modules

NUMBERS = [3, 13, 23]
RADII = torch.tensor([1.50, 1.42, 1.32])
# Unlike atoms attract a little more, so that some compounds lie on the hull.
DEPTHS = torch.tensor([[0.15, 0.27, 0.24], [0.27, 0.35, 0.47], [0.24, 0.47, 0.50]])
CUTOFF = 4.5


def morse(first, second, lengths):
    decay = torch.exp(-1.4 * (lengths - RADII[first] - RADII[second]))
    return DEPTHS[first, second] * (decay**2 - 2 * decay) * (1 - (lengths / CUTOFF) ** 6) ** 2


def build(heads):
    block = modules.interaction_classes["RealAgnosticInteractionBlock"]
    # One layer at correlation 1 is a pair potential: cheap, and with no holes to fall into.
    return modules.ScaleShiftMACE(
        r_max=CUTOFF,
        num_bessel=10,
        num_polynomial_cutoff=5,
        max_ell=1,
        interaction_cls=block,
        interaction_cls_first=block,
        num_interactions=1,
        num_elements=len(NUMBERS),
        hidden_irreps=o3.Irreps("8x0e"),
        MLP_irreps=o3.Irreps(f"{4 * len(heads)}x0e"),
        atomic_energies=np.array([[-1.0 - index] * 3 for index in range(len(heads))]),
        avg_num_neighbors=1.0,
        atomic_numbers=NUMBERS,
        correlation=1,
        gate=torch.nn.functional.silu,
        radial_MLP=[16],
        atomic_inter_scale=[1.0] * len(heads),
        atomic_inter_shift=[0.0] * len(heads),
        heads=heads,
    )


def dimers():
    """A batch of every pair of elements at every distance, and its energies."""
    grid = [(a, b, r) for a in range(3) for b in range(a, 3) for r in np.linspace(1.0, 4.45, 50)]
    first, second, lengths = (torch.tensor(column) for column in zip(*grid, strict=True))
    count, atoms = len(grid), torch.arange(2 * len(grid))
    positions = torch.zeros(2 * count, 3)
    positions[1::2, 0] = lengths
    batch = {
        "positions": positions,
        "node_attrs": torch.eye(3)[torch.stack([first, second], dim=1).ravel()],
        "edge_index": torch.stack([atoms, atoms ^ 1]),
        "shifts": torch.zeros(2 * count, 3),
        "unit_shifts": torch.zeros(2 * count, 3),
        "cell": torch.zeros(3 * count, 3),
        "batch": atoms // 2,
        "ptr": torch.arange(0, 2 * count + 1, 2),
        "head": torch.zeros(count, dtype=torch.long),
    }
    return batch, morse(first, second, lengths)


def fit(model):
    batch, target = dimers()
    weights = 1 / (1 + target.clamp(min=0)) ** 2
    optimiser = torch.optim.LBFGS(
        model.parameters(), max_iter=400, history_size=30, line_search_fn="strong_wolfe"
    )

    def loss():
        optimiser.zero_grad()
        energy = model(dict(batch), training=True, compute_force=False)["interaction_energy"]
        value = (weights * (energy - target) ** 2).sum()
        value.backward()
        return value

    optimiser.step(loss)
    return (loss().item() / len(target)) ** 0.5


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    with torch.jit.optimized_execution(False):
        network = build(sys.argv[2:] or ["Default"])
        print(f"Fitted to {fit(network):.4f} eV per pair.")
    torch.save(network, sys.argv[1])
