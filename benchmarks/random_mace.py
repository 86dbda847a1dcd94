"""`python benchmarks/random_mace.py OUT.model` builds MACE-MPA-0 with random weights.

A force call costs the same whatever the weights, so it serves for timing and for tests of the
arithmetic. Its energies mean nothing. Run it with an interpreter that has mace-torch.

The settings are those of the makers' mace_omat/mace-omat-medium.sh (ACEsuit/mace-foundations), with
ten radial functions. That gives the number of parameters that Matbench Discovery lists for it.
"""

import sys
from collections.abc import Sequence
from typing import Any

import mace  # noqa: F401 (first: it lets e3nn load its constants)
import numpy as np
import torch
from e3nn import o3
from mace import modules

PARAMETERS = 9_063_204
ELEMENTS = (*range(1, 84), *range(89, 95))


def build(heads: Sequence[str] = ("default",), **changes: Any) -> Any:
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    numbers = changes.pop("atomic_numbers", ELEMENTS)
    settings = {
        "r_max": 6.0,
        "num_bessel": 10,
        "num_polynomial_cutoff": 5,
        "distance_transform": "Agnesi",
        "radial_MLP": [64, 64, 64],
        "pair_repulsion": True,
        "max_ell": 3,
        "num_interactions": 2,
        "interaction_cls_first": modules.RealAgnosticDensityInteractionBlock,
        "interaction_cls": modules.RealAgnosticDensityResidualInteractionBlock,
        "hidden_irreps": o3.Irreps("128x0e + 128x1o"),
        "correlation": 3,
        "use_reduced_cg": False,
        "MLP_irreps": o3.Irreps("16x0e"),
        "gate": torch.nn.functional.silu,
        "avg_num_neighbors": 60.0,
    }
    steps = np.arange(1.0, len(heads) + 1)
    return modules.ScaleShiftMACE(
        atomic_numbers=list(numbers),
        num_elements=len(numbers),
        heads=list(heads),
        atomic_energies=-np.outer(steps, numbers) / 20,
        atomic_inter_scale=steps.tolist(),
        atomic_inter_shift=(steps / 10).tolist(),
        **(settings | changes),
    )


if __name__ == "__main__":
    network = build()
    assert sum(weights.numel() for weights in network.parameters()) == PARAMETERS
    torch.save(network, sys.argv[1])
