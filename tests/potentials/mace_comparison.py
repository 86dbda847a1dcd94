"""Evaluates the crystals on its input with our MACE kernel and with the makers' calculator.

It runs under the interpreter that has mace-torch, for test_mace_kernel.py.
"""

import json
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path[:0] = [str(ROOT / "benchmarks"), str(ROOT / "workflow" / "himatgen" / "potentials")]


def main(cells):
    import random_mace
    import torch
    from families.mace import calculator
    from worker.geometry import Geometry
    from worker.interface import CalculatorModel
    from worker.kernels import mace
    from worker.relax import relax, usable_orbits

    def models(network, head=None):
        # Fresh weights give small features, beside which the cubic terms would vanish.
        for block in network.interactions:
            block.linear.weight.data *= 2
        with tempfile.NamedTemporaryFile() as file:
            torch.save(network, file.name)
            torch.set_default_dtype(torch.float32)  # as in a worker
            stock = CalculatorModel(*calculator(file.name, head, "cpu"))
        return mace.load("", lambda: stock, 1), stock

    def compare(ours, stock, cell):
        orbits = usable_orbits(ours, Geometry.from_message(cell), cell)
        geometry = orbits.geometry
        points = {"stock": stock(geometry), "full": ours(geometry), "draft": ours(geometry, orbits)}
        found = {k: [p.energy, p.forces.tolist(), p.stress.tolist()] for k, p in points.items()}
        return found | {"distinct": len(orbits.distinct)}

    torch.set_num_threads(1)
    network = random_mace.build()
    report = {"parameters": sum(weights.numel() for weights in network.parameters())}
    ours, stock = models(network)
    report["mpa-0"] = {name: compare(ours, stock, cell) for name, cell in cells.items()}
    result = relax(ours, cells["sparse"], 1e3, 0)
    energy = stock(Geometry.from_message(result["cell"])).energy / 3
    report["relaxed"] = [result["force_calls"], result["energy_ev_per_atom"], energy]
    stock.calculator.models[0].spherical_harmonics.normalization = "norm"
    report["hidden change"] = type(mace.load("", lambda: stock, 1)).__name__

    small = {"atomic_numbers": [8, 14, 26], "hidden_irreps": random_mace.o3.Irreps("8x0e + 8x1o")}
    tuned = random_mace.build(heads=["first", "second"], r_max=5.0, **small).float()
    report["tuned"] = compare(*models(tuned, "second"), cells["quartz"])
    other = random_mace.build(correlation=2, **small)
    report["other architecture"] = type(models(other)[0]).__name__
    print("\n" + json.dumps(report))


if __name__ == "__main__":
    main(json.load(sys.stdin))
