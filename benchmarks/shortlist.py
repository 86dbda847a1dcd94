"""Checks that the shortlist loses no hull phase, against relaxing every ordered reference."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from himatgen.config import ComputeConfig, RelaxationConfig
from himatgen.config.references import ReferencesConfig
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import resolve_potential
from himatgen.references.load import load_collection
from himatgen.screening.hull import Hull
from himatgen.screening.reference_selection import hull_energies, relax_named

MAX_ATOMS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("systems", nargs="+")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument(
        "--cold", action="store_true", help="only time the shortlist, with no cache"
    )
    options = parser.parse_args()
    source, lost = ReferencesConfig(source="file", path=options.table), []
    for system in options.systems:
        with tempfile.TemporaryDirectory() as scratch:
            start = time.monotonic()
            cache = Path(scratch) if options.cold else ComputeConfig().cache_folder
            potential = resolve_potential("sevennet-l3i5", {}, cache)
            collection = load_collection(source, [system.split("-")], cache)
            with Relaxer(potential, RelaxationConfig(), cache=cache, workers=options.cores) as pool:
                short = hull_energies(collection, [system.split("-")], pool)
                relaxed = {name for name, item in short.items() if item.status != "single_point"}
                print(
                    f"{system}: {len(collection.listings)} references, {len(short)} evaluated, "
                    f"{len(relaxed)} relaxed, in {time.monotonic() - start:.0f} s"
                )
                if options.cold:
                    continue
                listings = collection.listings.values()
                names = [x.reference_id for x in listings if x.ordered and x.sites <= MAX_ATOMS]
                full = relax_named(collection, names, pool)
        distances = Hull(full).reference_distances()
        phases = {full[name].formula for name, distance in distances.items() if distance <= 0}
        hull = Hull(short)
        left = {
            name: hull.locate(item.atoms, item.hull_energy_ev_per_atom).e_above_hull
            for name, item in full.items()
            if name not in relaxed and item.hull_energy_ev_per_atom is not None
        }
        missed = [name for name, distance in left.items() if distance < 0]
        lost += missed
        print(
            f"  relaxing all {len(full)}: {len(phases)} hull phases, lost: {missed or 'none'}; the "
            f"lowest left out ends {min(left.values(), default=0):.3f} eV/atom above the hull; "
            f"{sum(item.status != 'converged' for item in full.values())} did not converge"
        )
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
