"""What each graded group is worth as a find, beside the other candidates of its trajectory."""

from collections.abc import Mapping, Sequence
from typing import Any

from himatgen.crystals.balance import charge_balanced
from himatgen.progress import Progress
from himatgen.references.collection import Collection
from himatgen.screening.candidate import Candidate
from himatgen.screening.joint_hull import JointHull
from himatgen.screening.novelty.derivatives import Derivatives
from himatgen.screening.novelty.description import describe, formula_of
from himatgen.screening.novelty.search import KnownForms
from himatgen.screening.priority import category
from himatgen.screening.relaxed_references import ReferenceEnergy


def _known_form(row: Candidate, collection: Collection, joint: JointHull) -> dict[str, Any]:
    """The lowest reference of its formula, and how far above that it lies."""
    names = [row.candidate_id, *collection.with_formula(str(row.formula))]
    (own, _), *forms = (
        (energy, name)
        for name in names
        if name in joint.phases
        and (energy := joint.phases[name].hull_energy_ev_per_atom) is not None
    )
    if not forms:
        return {}
    lowest, name = min(forms)
    return {"best_known_form": name, "e_above_known_form": round(own - lowest, 6) + 0.0}


def finds(
    rows: Sequence[Candidate],
    collection: Collection,
    known: KnownForms,
    references: Mapping[str, ReferenceEnergy],
    namesakes: Mapping[str, ReferenceEnergy],
) -> list[Candidate]:
    """`namesakes` were relaxed for comparison only, and never enter a hull."""
    joint = JointHull(references, rows)
    joint.phases |= {n: x for n, x in namesakes.items() if x.hull_energy_ev_per_atom is not None}
    groups = {
        row.candidate_id: row.updated(charge_balanced=charge_balanced(row.relaxed.to_structure()))
        for row in rows
        if row.status == "ok" and row.relaxed and not row.duplicate_of
    }
    progress, shared = Progress("Defects and solid solutions", len(groups)), {}
    for name, found in Derivatives(collection, known, joint, list(groups.values())).found():
        row = groups[name]
        fields: dict[str, Any] = {"novelty": row.novelty, "charge_balanced": row.charge_balanced}
        if found:
            fields |= found._asdict() | {"parent_formula": joint.phases[found.parent].formula}
        else:
            fields["description"] = describe(row, collection, known)
        if row.novelty in ("distortion", "ordering") and (parent := row.nearest_known):
            fields |= {"parent": parent, "parent_formula": formula_of(parent, collection, known)}
        shared[name] = fields
        progress.advance()

    def placed(row: Candidate) -> Candidate:
        fields = shared[row.duplicate_of or row.candidate_id] | _known_form(row, collection, joint)
        novelty = fields["novelty"]
        kind = category(novelty, fields["charge_balanced"], fields.get("e_above_known_form"))
        return row.updated(
            **fields, category=kind, e_above_own_hull=joint.distance(row.candidate_id)
        )

    return [placed(row) if row.status == "ok" else row for row in rows]
