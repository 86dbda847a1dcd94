"""How many real crystals each rule of `screening.reliability` would leave without a verdict.

python benchmarks/refusals.py TABLE [--potential NAME]

TABLE is the Materials Project's, with its `theoretical` flag and its energies. No potential runs:
the rules are applied to the observed phases as DFT relaxed them.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import pandas as pd
from pymatgen.core import Composition, Structure

from himatgen.crystals.bonding import bound_dimensions
from himatgen.potentials.families import limits_of
from himatgen.potentials.spec import resolve_potential
from himatgen.references.reference import subsystems
from himatgen.screening.hull import Hull
from himatgen.screening.relaxed_references import ReferenceEnergy
from himatgen.screening.reliability import element_problem, too_deep


def phase(formula: str, energy: float) -> ReferenceEnergy:
    atoms = {symbol: int(n) for symbol, n in Composition(formula).as_dict().items()}
    return ReferenceEnergy(
        formula=formula, atoms=atoms, status="converged", hull_energy_ev_per_atom=energy
    )


def depths(table: pd.DataFrame) -> pd.DataFrame:
    """Of each stable, observed compound, below its subsystems' hull."""
    stable = table[(table.energy_above_hull <= 1e-6) & table.chemsys.str.contains("-")]
    phases: dict[str, list[ReferenceEnergy]] = defaultdict(list)
    observed = []
    for formula, system, energy, theoretical in stable[
        ["formula", "chemsys", "formation_energy_per_atom", "theoretical"]
    ].to_numpy():
        phases[system].append(phase(formula, energy))
        if theoretical is False:
            observed.append((phases[system][-1], energy))
    found = {}
    for compound, energy in observed:
        known = {x: phase(x, 0.0) for x in compound.atoms}
        known |= {x.formula: x for name in subsystems(compound.atoms)[:-1] for x in phases[name]}
        position = Hull(known).locate(compound.atoms, energy)
        refused = too_deep(position, compound.atoms)
        found[compound.formula] = -position.e_above_hull, len(compound.atoms), refused
    frame = pd.DataFrame.from_dict(found, "index", columns=["depth", "elements", "refused"])
    return frame.sort_values("depth", ascending=False)


def report(rule: str, refused: pd.Series) -> None:
    print(f"{rule}: {refused.sum()} of {len(refused)} ({refused.mean():.2%})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--potential", default="sevennet-l3i5")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        potential = resolve_potential(args.potential, {}, Path(cache))
    table, reach = (
        pd.read_parquet(args.table),
        limits_of(potential).reach_angstrom,
    )
    observed = table[table.theoretical.eq(False)]

    report(
        "Elements", observed.chemsys.map(lambda x: bool(element_problem(x.split("-"), potential)))
    )
    cells = observed[["lattice", "species", "frac_coords"]].to_numpy()
    structures = (Structure(a, z.tolist(), x.reshape(-1, 3)) for a, z, x in cells)
    unbound = pd.Series([bound_dimensions(s, reach) < 3 for s in structures], observed.index)
    report(f"Unbound within {reach:g} angstrom", unbound)
    stable = observed.energy_above_hull <= 1e-6
    report("  of those on the hull", unbound[stable])
    print("  such as", *observed.formula[unbound & stable].sort_values()[::4])

    found = depths(table)
    report("Too deep, among those on the hull", found.refused)
    print("  namely", *found.index[found.refused])
    depth = found.depth[found.elements > 2]
    print("  depth beyond binaries:", depth.quantile([0.5, 0.9, 0.99, 0.999]).round(2).to_dict())


if __name__ == "__main__":
    main()
