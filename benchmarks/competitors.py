"""What do the binaries that the rules try do to the joint hull? See docs/benchmarks.md.

python benchmarks/competitors.py TABLE SYSTEM...

Nothing is hidden. It lists the binaries that lie below the references' hull, and the observed
compounds that they push off it. TABLE is the Materials Project's, with its `theoretical` flag.
"""

import argparse
from functools import partial

import pandas as pd
from rediscovery import laboratory

from himatgen.agents.builder import Builder
from himatgen.agents.rules.competitors import competitors
from himatgen.agents.write_briefing import make_briefing
from himatgen.config import load_config
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import resolve_potential
from himatgen.potentials.workers import Workers
from himatgen.screening.joint_hull import Hulls
from himatgen.screening.relaxed_references import ReferenceEnergy
from himatgen.tools.catalogue import call_tool
from himatgen.tools.joint_hull import UNEARNED
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.ledger import Ledger
from himatgen.tools.workbench import Assignment, Workbench

RESULTS = 75  # about as many as a budget of 150 gives
ON_HULL_EV_PER_ATOM, TELLING_EV_PER_ATOM = 0.01, 0.03


def below_the_hull(lab: Laboratory, relaxer: Relaxer) -> dict[str, ReferenceEnergy]:
    bench = Workbench(lab, relaxer, Ledger(), Assignment("one", "one", 1, RESULTS, (), {}, ()))
    tools, finds = Builder(partial(call_tool, bench), 0), {}
    for option in competitors(tools, make_briefing(lab), RESULTS):
        name = tools.build_new(option.idea, "") if option.idea else None
        found = tools.call("relax", structure_id=name) if name else {}
        if (depth := found.get("e_above_hull", 0)) < 0:
            finds[f"{found['formula']} {depth:.3f}"] = ReferenceEnergy(
                formula=found["formula"],
                atoms=found["atoms"],
                status="converged",
                hull_energy_ev_per_atom=depth - lab.hull.locate(found["atoms"], 0).e_above_hull,
                unearned_ev_per_atom=found.get(UNEARNED, 0.0),
            )
    return finds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("systems", nargs="+")
    given = parser.parse_args()
    config = load_config({"references": {"source": "file", "path": given.table}})
    table = pd.read_parquet(given.table, columns=["material_id", "theoretical"])
    observed, total, lost = set(table.material_id[table.theoretical.eq(False)]), 0, 0
    potential = resolve_potential(
        config.potential, config.environments, config.compute.cache_folder
    )
    with Workers(config, config.compute.workers).relaxer(potential, config.relaxation) as relaxer:
        for system in given.systems:
            lab = laboratory(config, system, relaxer)
            phases, finds = lab.references.energies, below_the_hull(lab, relaxer)
            before, after = Hulls.of(phases, {}), Hulls.of(phases, finds)
            heights = {
                phase.formula: after.distance(phase)
                for name, phase in phases.items()
                if name in observed and phase.hull_energy_ev_per_atom is not None
                if len(phase.atoms) > 2 and before.distance(phase) <= ON_HULL_EV_PER_ATOM
            }
            pushed = [f"{name} {x:.3f}" for name, x in heights.items() if x > TELLING_EV_PER_ATOM]
            total, lost = total + len(heights), lost + len(pushed)
            print(
                system, ", ".join(finds), "pushed off: " + ", ".join(pushed), sep="\t", flush=True
            )
    print(f"Of {total} observed ternaries, {lost} end over {TELLING_EV_PER_ATOM} eV/atom above.")


if __name__ == "__main__":
    main()
