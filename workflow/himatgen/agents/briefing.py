"""Writes what every agent is told at the start: the task, the known phases, the structure types."""

from pymatgen.core import Structure

from himatgen.agents.backend import Briefing, Template
from himatgen.crystals.prototypes import prototypes
from himatgen.crystals.symmetry import space_group
from himatgen.screening.hull import Hull
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath, write_json
from himatgen.tasks import Task

# The briefing opens every prompt. Representatives can look up the references beyond these.
MAX_REFERENCES = 120


def _atoms(structure: Structure) -> dict[str, int]:
    return {element: int(n) for element, n in sorted(structure.composition.as_dict().items())}


def make_briefing(task: Task, references: RelaxedReferences) -> Briefing:
    positions = Hull(references).reference_positions()
    known = []
    for name in sorted(positions, key=lambda n: (positions[n].e_above_hull, n))[:MAX_REFERENCES]:
        cell = references.relaxations[name].cell
        assert cell is not None  # It has a position on the hull.
        structure = cell.to_structure()
        known.append(
            Template(
                name=name,
                atoms=_atoms(structure),
                space_group=space_group(structure)[1],
                e_above_hull=round(positions[name].e_above_hull, 3),
            )
        )
    types = [
        Template(
            name=p.name, atoms=_atoms(p.structure()), space_group=p.space_group, bonding=p.bonding
        )
        for p in prototypes().values()
    ]
    return Briefing(
        task=task,
        collection=references.collection.name,
        potential=references.potential.name,
        references=tuple(known),
        prototypes=tuple(types),
    )


def run_briefing(task: Task, references_file: StrPath, output: StrPath) -> None:
    write_json(output, "briefing", make_briefing(task, RelaxedReferences.read(references_file)))
