"""Gives every converged candidate its distance from the reference hull. No threshold applies."""

from collections.abc import Sequence

from himatgen.crystals.symmetry import space_group
from himatgen.potentials.spec import Potential
from himatgen.progress import report_find
from himatgen.screening.candidate import Candidate, read_candidates, write_candidates
from himatgen.screening.hull import Hull, NoReferenceError
from himatgen.screening.neutral_atoms import unearned_ev_per_atom
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.screening.reliability import UnreliableError, trusted_position
from himatgen.storage import StrPath


def hull_screen(row: Candidate, hull: Hull, potential: Potential) -> Candidate:
    energy = row.energy_ev_per_atom
    if row.relaxed is None or energy is None:
        return row
    structure = row.relaxed.to_structure()
    symbol, number = space_group(structure)
    row = row.updated(space_group=symbol, space_group_number=number)
    try:
        position = trusted_position(structure, energy, hull, potential)
    except UnreliableError as error:
        return row.updated(status="unreliable", reason=str(error))
    except NoReferenceError as error:
        return row.updated(status="no_reference", reason=str(error))
    return row.updated(
        **dict(position), unearned_ev_per_atom=unearned_ev_per_atom(structure, potential)
    )


def run_hull_screen(parts: Sequence[StrPath], references_file: StrPath, output: StrPath) -> None:
    references = RelaxedReferences.read(references_file)
    hull = Hull(references.energies, references.uncovered)
    rows = [hull_screen(row, hull, references.potential) for row in read_candidates(*parts)]
    for row in rows:
        if row.e_above_hull is not None:
            report_find(str(row.formula), row.e_above_hull)
    write_candidates(output, rows)
