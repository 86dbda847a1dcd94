"""Do real compounds with neutral atoms, such as polysulfides, stay on the joint hull?

python benchmarks/neutral_atoms.py TABLE SYSTEM...

It lists each reference that lies on the potential's hull and loses some of its corrections on the
joint hull. TABLE is the Materials Project's, with its `theoretical` flag.
"""

import argparse

import pandas as pd

from himatgen.config import load_config
from himatgen.potentials.spec import resolve_potential
from himatgen.potentials.workers import Workers
from himatgen.references.load import load_collection
from himatgen.screening.joint_hull import Hulls, height
from himatgen.screening.reference_selection import hull_energies

ON_HULL_EV_PER_ATOM = 0.01


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("systems", nargs="+", type=lambda name: name.split("-"))
    given = parser.parse_args()
    config = load_config({"references": {"source": "file", "path": given.table}})
    cache = config.compute.cache_folder
    collection = load_collection(config.references, given.systems, cache)
    potential = resolve_potential(config.potential, config.environments, cache)
    with Workers(config, config.compute.workers).relaxer(potential, config.relaxation) as relaxer:
        phases = hull_energies(collection, given.systems, relaxer)
    hulls = Hulls.of(phases, {})
    rows = [
        (name, phase.formula, phase.unearned_ev_per_atom, hulls.distance(phase))
        for name, phase in phases.items()
        if phase.unearned_ev_per_atom and phase.hull_energy_ev_per_atom is not None
        if height(phase, hulls.references) < ON_HULL_EV_PER_ATOM
    ]
    table = pd.DataFrame(rows, columns=["material_id", "formula", "unearned", "joint"])
    table = table.merge(pd.read_parquet(given.table, columns=["material_id", "theoretical"]))
    print(table.sort_values("joint").drop_duplicates("formula").round(3).to_string(index=False))


if __name__ == "__main__":
    main()
