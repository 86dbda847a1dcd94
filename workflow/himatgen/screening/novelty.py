"""Tells known structures from the rest, against one named collection."""

from collections.abc import Sequence

from pymatgen.core import Structure

from himatgen.crystals.match import Matchable
from himatgen.references.collection import Reference
from himatgen.screening.candidate import Candidate, read_candidates, write_candidates
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.storage import StrPath


class KnownStructures:
    """Every reference, as given and as relaxed: a potential may move a phase off its record."""

    def __init__(self, references: RelaxedReferences) -> None:
        self._references = references
        self._forms: dict[str, list[Matchable]] = {}

    def _forms_of(self, reference: Reference) -> list[Matchable]:
        name = reference.reference_id
        if name not in self._forms:
            forms = [reference.to_structure()]
            result = self._references.relaxations.get(name)
            if result is not None and result.cell is not None:
                forms.append(result.cell.to_structure())
            self._forms[name] = [Matchable(form) for form in forms]
        return self._forms[name]

    def match(self, structure: Structure) -> str | None:
        """The id of a reference that is this structure; an ordered one if there is one."""
        probe = Matchable(structure)
        formula = structure.composition.reduced_formula
        for reference in sorted(
            self._references.collection.references, key=lambda r: not r.ordered
        ):
            if reference.ordered and reference.formula != formula:
                continue
            if any(probe.matches(form) for form in self._forms_of(reference)):
                return reference.reference_id
        return None


def novelty(rows: Sequence[Candidate], known: KnownStructures) -> list[Candidate]:
    """A whole duplicate group is `known` if any of its members is."""
    own = {row.candidate_id: known.match(row.relaxed.to_structure()) for row in rows if row.relaxed}
    of_group: dict[str, str] = {}
    for row in sorted(rows, key=lambda row: row.candidate_id):
        if match := own.get(row.candidate_id):
            of_group.setdefault(row.duplicate_of or row.candidate_id, match)

    def graded(row: Candidate) -> Candidate:
        match = own[row.candidate_id] or of_group.get(row.duplicate_of or row.candidate_id)
        return row.updated(reference_match=match, novelty="known" if match else "unmatched")

    return [graded(row) if row.relaxed else row for row in rows]


def run_novelty(grouped: StrPath, references_file: StrPath, output: StrPath) -> None:
    known = KnownStructures(RelaxedReferences.read(references_file))
    write_candidates(output, novelty(read_candidates(grouped), known))
