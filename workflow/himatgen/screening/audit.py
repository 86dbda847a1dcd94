"""A closer look at the best candidates: phonons, elastic moduli, and a second potential's verdict.

The audit adds columns. It confirms nothing, and changes no count unless a task asks for a modulus.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from himatgen.config import AuditConfig, RelaxationConfig
from himatgen.crystals.compare.match import same_structure
from himatgen.crystals.symmetry import primitive
from himatgen.errors import StructureError
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import Potential
from himatgen.potentials.workers import Workers
from himatgen.progress import Progress
from himatgen.references.collection import Collection
from himatgen.screening import elasticity, phonons
from himatgen.screening.candidate import Candidate, read_candidates, write_candidates
from himatgen.screening.hull import Hull
from himatgen.screening.hull_screen import hull_screen
from himatgen.screening.predict import Properties, read_predictions
from himatgen.screening.priority import CATEGORIES, LISTED, merit
from himatgen.screening.reference_selection import hull_energies
from himatgen.screening.relax import with_relaxation
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.screening.reliability import checked
from himatgen.storage import StrPath, read_json

PHONON_FMAX_EV_PER_ANGSTROM = 0.005


def chosen(
    rows: Sequence[Candidate], predicted: Mapping[str, Properties], config: AuditConfig
) -> list[Candidate]:
    """In the shortlist's order, by the hull of this trajectory: the best of each formula first."""

    def rank(row: Candidate) -> tuple[bool, int, bool, tuple[float, ...], str]:
        own = predicted[row.candidate_id]
        joint, depth = row.e_above_own_hull or 0.0, row.e_above_hull or 0.0
        worth = merit(str(row.formula), joint, own.p_stable, depth)
        place = CATEGORIES.index(row.category or "known")
        unmet, unsure = own.meets_conditions is False, not own.meets_across_intervals
        return unmet, place, unsure, worth, row.candidate_id

    eligible = [
        row
        for row in rows
        if row.duplicate_of is None
        and row.novelty not in ("defect", "solid_solution")  # They cost most, and decide nothing.
        and row.e_above_hull is not None
        and row.e_above_hull <= config.max_e_above_hull
    ]
    eligible.sort(key=rank)
    best = {row.formula: row for row in reversed(eligible) if row.category in LISTED}
    eligible.sort(key=lambda row: best.get(row.formula) is not row)
    return eligible[: config.budget]


def _noted(row: Candidate, note: str) -> Candidate:
    return row.updated(audit_note=f"{row.audit_note or ''} {note}".strip())


def with_phonons_and_moduli(row: Candidate, tight: Relaxer) -> Candidate:
    assert row.relaxed is not None
    result = checked(tight.relax(row.relaxed), tight.potential)
    if result.status != "converged" or result.cell is None:
        return _noted(row, f"No phonons, as the tighter relaxation failed: {result.reason}")
    structure = primitive(result.cell.to_structure(), idealize=True)
    if not same_structure(structure, row.relaxed.to_structure()):
        # The phonons would be another structure's.
        note = "A tighter relaxation turns it into another structure."
        return _noted(row.updated(phonon_stable=False), note)
    try:
        repeats = phonons.supercell_repeats(structure)
        forces = partial(tight.forces_many, label=f"Phonons of {row.formula}")
        phonon = phonons.harmonic(structure, repeats, forces)
    except StructureError as error:
        return _noted(row, f"No phonons: {error}")
    lowest = phonons.lowest_frequency_thz(phonon)
    row = row.updated(
        phonon_stable=lowest >= phonons.IMAGINARY_THZ, min_frequency_thz=round(lowest, 3)
    )
    row = _noted(row, f"Phonons in a {'x'.join(map(str, repeats))} supercell.")
    try:
        hessian = phonons.cell_hessian(phonon)
        tensor = elasticity.elastic_tensor_gpa(structure, hessian, tight.gradient)
    except StructureError as error:
        return _noted(row, f"No moduli: {error}")
    if not elasticity.is_stable(tensor):
        return _noted(
            row.updated(elastic_stable=False), "No moduli, as a strain lowers its energy."
        )
    return row.updated(elastic_stable=True, **elasticity.moduli_gpa(tensor))


def with_second_opinion(
    rows: Sequence[Candidate], collection: Collection, second: Relaxer
) -> list[Candidate]:
    cells = [row.relaxed for row in rows if row.relaxed]
    systems = [cell.to_structure().chemical_system.split("-") for cell in cells]
    hull = Hull(hull_energies(collection, systems, second))
    judged = []
    for row, result in zip(rows, second.relax_many(cells, "Second potential"), strict=True):
        other = with_relaxation(row.updated(relaxed=None), result, second.potential)
        other = hull_screen(other, hull, second.potential)
        if other.status != "ok" or other.relaxed is None or row.relaxed is None:
            judged.append(_noted(row, f"{second.potential.name}: {other.reason}"))
            continue
        if not same_structure(other.relaxed.to_structure(), row.relaxed.to_structure()):
            row = _noted(row, f"{second.potential.name} relaxes it to another structure.")
        judged.append(row.updated(second_e_above_hull=other.e_above_hull))
    return judged


def run_audit(
    verdicts: StrPath,
    predictions: StrPath,
    collection_file: StrPath,
    references_file: StrPath,
    second_potential_file: StrPath | None,
    config: AuditConfig,
    workers: Workers,
    output: StrPath,
) -> None:
    rows = read_candidates(verdicts)
    references = RelaxedReferences.read(references_file)
    settings = references.settings
    tighter = RelaxationConfig(
        fmax_ev_per_angstrom=min(settings.fmax_ev_per_angstrom, PHONON_FMAX_EV_PER_ANGSTROM),
        max_steps=settings.max_steps,
    )
    audited = chosen(rows, read_predictions(predictions), config)
    progress = Progress("Audit", len(audited))
    with workers.relaxer(references.potential, tighter) as relaxer:
        for index, row in enumerate(audited):
            audited[index] = with_phonons_and_moduli(row, relaxer)
            progress.advance()
    if second_potential_file is not None:
        second = read_json(second_potential_file, "potential", Potential)
        with workers.relaxer(second, settings) as relaxer:
            audited = with_second_opinion(audited, Collection.read(Path(collection_file)), relaxer)
    by_id = {row.candidate_id: row for row in audited}
    write_candidates(output, (by_id.get(row.candidate_id, row) for row in rows))
