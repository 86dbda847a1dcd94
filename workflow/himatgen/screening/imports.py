"""Hands anyone's structure files to the screening, as the agents' submissions are."""

import re
from collections.abc import Sequence

from himatgen.crystals.collect import Found, collect
from himatgen.crystals.geometry import geometry_problem
from himatgen.crystals.io.write import cif_text
from himatgen.crystals.symmetry import manageable
from himatgen.screening.candidate import Submission
from himatgen.storage import StrPath, digest, write_jsonl


def file_stem(name: str) -> str:
    """A name that is safe on any file system, and as distinct as `name` is."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name)[-60:].strip('-')}-{digest(name)[:8]}".lstrip("-")


def submission(found: Found) -> Submission:
    entry = Submission(structure_id=file_stem(found.source), source=found.source, cif="")
    if found.structure is None:
        return entry.model_copy(update={"problem": f"Unreadable: {found.problem}"})
    structure = manageable(found.structure)
    formula = structure.composition.reduced_formula
    if problem := geometry_problem(structure):
        return entry.model_copy(update={"problem": problem, "formula": formula})
    return entry.model_copy(update={"cif": cif_text(structure, "imported")})


def run_import(paths: Sequence[str], output: StrPath) -> None:
    write_jsonl(output, "submissions", map(submission, collect(paths)))
