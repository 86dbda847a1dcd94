"""A submitted structure, and the record that each screening stage adds to."""

from collections.abc import Iterable
from typing import Literal

from himatgen.crystals.cell import Cell
from himatgen.storage import Record, StrPath, read_jsonl, write_jsonl

Novelty = Literal[
    "known",
    "distortion",
    "ordering",
    "defect",
    "solid_solution",
    "substitution",
    "new_framework",
    "unmatched",
]
Category = Literal["compound", "polymorph", "unbalanced", "derivative", "known"]


class Submission(Record):
    """What the screening is handed, whoever made it."""

    structure_id: str
    source: str
    cif: str
    rationale: str = ""
    built_from: Cell | None = None  # the first structure of an agent's lineage
    # For an imported file that could not be turned into a CIF: why not, and what was read.
    problem: str | None = None
    formula: str | None = None


class Candidate(Record):
    candidate_id: str
    structure_id: str
    source: str
    status: Literal["ok", "invalid", "unconverged", "no_reference", "unreliable"]
    reason: str = ""
    formula: str | None = None
    built_from: Cell | None = None
    submitted: Cell | None = None
    relaxed: Cell | None = None  # set only if the relaxation converged
    energy_ev_per_atom: float | None = None  # as the potential gives it
    e_above_hull: float | None = None
    formation_energy_ev_per_atom: float | None = None
    unearned_ev_per_atom: float | None = None  # of its corrections, which the joint hull leaves out
    decomposition: dict[str, float] | None = None
    competing_phases: dict[str, float] | None = None
    space_group: str | None = None
    space_group_number: int | None = None
    duplicate_of: str | None = None
    reference_match: str | None = None
    novelty: Novelty | None = None
    nearest_known: str | None = None
    nearest_distance: float | None = None
    e_above_own_hull: float | None = None  # the joint hull of its trajectory alone
    charge_balanced: bool | None = None
    category: Category | None = None
    description: str | None = None
    parent: str | None = None  # the reference or candidate that a derivative comes from
    parent_formula: str | None = None
    best_known_form: str | None = None
    e_above_known_form: float | None = None
    phonon_stable: bool | None = None
    min_frequency_thz: float | None = None
    elastic_stable: bool | None = None
    bulk_modulus_potential_gpa: float | None = None
    shear_modulus_potential_gpa: float | None = None
    youngs_modulus_potential_gpa: float | None = None
    second_e_above_hull: float | None = None
    audit_note: str | None = None

    def updated(self, **fields: object) -> "Candidate":
        return Candidate.model_validate(dict(self) | fields)


def read_candidates(*paths: StrPath) -> list[Candidate]:
    return [row for path in paths for row in read_jsonl(path, "candidates", Candidate)]


def write_candidates(path: StrPath, candidates: Iterable[Candidate]) -> None:
    write_jsonl(path, "candidates", sorted(candidates, key=lambda row: row.candidate_id))
