"""Writes what every agent is told at the start: the task, and the structures to start from."""

from himatgen.agents.briefing import Briefing, Template
from himatgen.agents.survey import best_hosts
from himatgen.crystals.build.prototypes import prototypes
from himatgen.crystals.symmetry import space_group
from himatgen.screening.hull import atoms_in
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.predicting import against_conditions

# The briefing opens every prompt. Representatives can look up the references beyond these.
MAX_REFERENCES = 120
MAX_ANALOGUES = 40


def _template(lab: Laboratory, name: str) -> Template:
    structure = lab.reference_structure(name)
    stored = lab.collection.listings[name].stored_e_above_hull if lab.task.is_open else None
    return Template(
        name=name,
        atoms=atoms_in(structure),
        space_group=space_group(structure)[1],
        e_above_hull=None if lab.task.is_open else round(lab.distances[name], 3),
        stored_e_above_hull=None if stored is None else round(stored, 3),
        predicted=against_conditions(lab, structure).get("predicted"),
    )


def make_briefing(lab: Laboratory) -> Briefing:
    if lab.task.is_open:
        names = best_hosts(lab, MAX_REFERENCES)
    else:
        names = sorted(lab.distances, key=lambda n: (lab.distances[n], n))[:MAX_REFERENCES]
    types = [
        Template(
            name=p.name, atoms=atoms_in(p.structure()), space_group=p.space_group, bonding=p.bonding
        )
        for p in prototypes().values()
    ]
    return Briefing(
        task=lab.task,
        collection=lab.collection.info.name,
        potential=lab.references.potential.name,
        references=tuple(_template(lab, name) for name in names),
        prototypes=tuple(types),
        analogues=() if lab.task.is_open else lab.likeliest(lab.task.elements, MAX_ANALOGUES),
    )
