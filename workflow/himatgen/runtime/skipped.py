"""Names the files in a user's folders and archives that are not read."""

from collections.abc import Sequence

from himatgen.crystals.collect import skipped_files
from himatgen.crystals.io.inputs import listed
from himatgen.progress import say


def tell_skipped(paths: Sequence[str], references: bool = False) -> None:
    """From within a job, whose log gets the whole list."""
    if paths and (skipped := skipped_files(paths, references=references)):
        lines = [f"{name}: {reason}" for name, reason in skipped.items()]
        kind = "references" if references else "inputs"
        say(f"Skipped {len(lines)} of the files among the {kind}:{listed(lines)}")
        print("The whole list:", *lines, sep="\n", flush=True)
