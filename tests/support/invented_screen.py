"""A screen of Li-Fe-O with invented energies, taken through the real stages from the hull on."""

import pandas as pd
from pymatgen.core import Lattice, Structure

from himatgen.config import RelaxationConfig, load_config
from himatgen.crystals.cell import Cell
from himatgen.crystals.symmetry import space_group
from himatgen.references.load import load_collection
from himatgen.report.candidates import run_candidates
from himatgen.report.layout import Layout
from himatgen.report.provenance import run_provenance
from himatgen.report.summary import run_summary
from himatgen.screening.candidate import Candidate, write_candidates
from himatgen.screening.hull import Hull, atoms_in
from himatgen.screening.predict import Properties
from himatgen.screening.relaxed_references import ReferenceEnergy, RelaxedReferences
from himatgen.storage import write_jsonl
from toy import CORRECTED

FACES = [[0, 0, 0], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]]


def fcc(a, species, coords):
    return Structure(a / 2 * (1 - Lattice.cubic(1).matrix), species, [[x] * 3 for x in coords])


def cubic(a, species, coords=FACES):
    return Structure(Lattice.cubic(a), species, coords[: len(species)])


def layered(species, a=2.9, c=4.3):
    return Structure(Lattice.tetragonal(a, c), species, [[0, 0, 0], [0, 0, 0.5], *CENTRES])


CENTRES = [[0.5, 0.5, 0], [0.5, 0.5, 0.5]]
BODY = [[0, 0, 0], [0.5, 0.5, 0.5]]
# Each with its formation energy, and whether it is only theoretical.
REFERENCES = {
    "Li": (cubic(3.4, ["Li", "Li"], BODY), 0, False),
    "Fe": (cubic(2.9, ["Fe", "Fe"], BODY), 0, False),
    "O": (cubic(3, ["O", "O"], [[0, 0, 0], [0, 0, 0.41]]), 0, False),
    "Li2O": (fcc(4.6, ["O", "Li", "Li"], [0, 0.25, 0.75]), -2.0, False),
    "salt": (fcc(4.3, ["Fe", "O"], [0, 0.5]), -1.5, False),
    "blende": (fcc(4.6, ["Fe", "O"], [0, 0.25]), -1.3, False),
    "blende-again": (fcc(4.62, ["O", "Fe"], [0, 0.25]), -1.29, False),
    "never-made": (cubic(2.7, ["Fe", "O"], BODY), -1.49, True),
    "LiFe": (cubic(3.0, ["Li", "Fe"], BODY), 0.2, False),
}
# Each with its distance from the references' hull.
CANDIDATES = {
    "deep": (layered(["Li", "O", "O", "Fe"]), -0.10),
    "higher": (layered(["Li", "Fe", "O", "O"], 3.6, 3.3), -0.04),
    "metal": (cubic(3.9, ["Fe", "Li", "Li", "Li"]), 0.02),
    "oxide": (cubic(4.0, ["Li", "Fe", "Fe", "O"]), 0.05),
    "form": (fcc(5.0, ["Li", "Fe"], [0, 0.25]), 0.15),
}


def screen(folder, candidates=CANDIDATES, references=REFERENCES):
    """Writes `folder/run`, over any that is there. `candidates` are all graded as new."""
    rows = [
        {
            "material_id": name,
            "lattice": structure.lattice.matrix.ravel(),
            "species": structure.atomic_numbers,
            "frac_coords": structure.frac_coords.ravel(),
            "theoretical": theoretical,
        }
        for name, (structure, _, theoretical) in references.items()
    ]
    pd.DataFrame(rows).to_parquet(table := folder / "references.parquet")
    settings = {"output": str(run := folder / "run"), "tasks": [], "figures": False}
    settings["imports"] = [{"name": "mine", "paths": [str(folder / "cifs")]}]
    config = load_config(settings | {"references": {"source": "file", "path": str(table)}})
    layout = Layout(config)
    (trajectory,) = layout.trajectories
    elements = {x for structure, *_ in references.values() for x in structure.symbol_set}
    collection = load_collection(config.references, [sorted(elements)], folder / "cache")
    collection.write(layout.collection("screening", trajectory.scope))
    energies = {
        name: ReferenceEnergy(
            formula=structure.reduced_formula,
            atoms=atoms_in(structure),
            status="converged",
            relaxed=Cell.from_structure(structure),
            hull_energy_ev_per_atom=energy,
        )
        for name, (structure, energy, _) in references.items()
    }
    RelaxedReferences(
        collection=collection.info,
        potential=CORRECTED,
        settings=RelaxationConfig(),
        energies=energies,
        uncovered={},
    ).write(layout.references("screening", trajectory.scope))
    hull = Hull(energies)
    judged = [
        Candidate(
            candidate_id=name,
            structure_id=name,
            source=name,
            status="ok",
            formula=structure.reduced_formula,
            relaxed=Cell.from_structure(structure),
            space_group=space_group(structure)[0],
            novelty="new_framework",
            category="compound",
            **dict(hull.locate(atoms, height - hull.locate(atoms, 0).e_above_hull)),
        )
        for name, (structure, height) in candidates.items()
        for atoms in [atoms_in(structure)]
    ]
    write_candidates(layout.verdicts(trajectory), judged)
    predicted = (Properties(candidate_id=name, predictions={}) for name in candidates)
    write_jsonl(layout.predictions(trajectory), "predictions", predicted)
    run_candidates(layout, run / "candidates.parquet", run / "candidates.csv")
    run_provenance(layout, run / "provenance.json")
    tables = (run / "candidates.parquet", run / "provenance.json")
    run_summary(layout, *tables, config.thresholds, run / "summary.csv")
    return run
