"""Gives every converged candidate its distance from the reference hull. No threshold applies."""

from collections.abc import Sequence

from himatgen.crystals.symmetry import space_group
from himatgen.screening.candidate import Candidate, read_candidates, write_candidates
from himatgen.screening.hull import Hull, NoReferenceError
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath


def hull_screen(row: Candidate, hull: Hull) -> Candidate:
    energy = row.energy_ev_per_atom
    if row.relaxed is None or energy is None:
        return row
    structure = row.relaxed.to_structure()
    symbol, number = space_group(structure)
    row = row.updated(space_group=symbol, space_group_number=number)
    try:
        return row.updated(**dict(hull.locate(structure, energy)))
    except NoReferenceError as error:
        return row.updated(status="no_reference", reason=str(error))


def run_hull_screen(parts: Sequence[StrPath], references_file: StrPath, output: StrPath) -> None:
    hull = Hull(RelaxedReferences.read(references_file))
    write_candidates(output, [hull_screen(row, hull) for row in read_candidates(*parts)])
