"""Says what a graded structure is, in a chemist's words."""

import math
from collections import Counter
from itertools import islice, permutations

import numpy as np
from pymatgen.core import Composition

from himatgen.references.collection import Collection
from himatgen.screening.candidate import Candidate
from himatgen.screening.novelty.form import Form
from himatgen.screening.novelty.overlay import Pattern, overlays
from himatgen.screening.novelty.parents import form_of
from himatgen.screening.novelty.search import KnownForms
from himatgen.screening.novelty.tolerances import SAME_SITES

WORDS = {
    "known": "The known {formula} ({id})",
    "distortion": "A distortion of the known {formula} ({id})",
    "ordering": "Similar elements arranged otherwise on the known {formula} ({id})",
    "substitution": "Related to the framework or lattice of {formula} ({id})",
    "new_framework": "Of no structure type in the collection; the nearest is {formula} ({id})",
    "unmatched": "Matches no reference of these few systems; the nearest is {formula} ({id})",
}
OF_ITS_TYPE = "{formula} type ({id})"
MAX_ELEMENTS = 6  # beyond which the elements are not paired off


def formula_of(name: str, collection: Collection, known: KnownForms) -> str:
    """A run's collection holds only its own systems, and the index all others."""
    if name in collection.listings:
        return collection.listings[name].formula
    return str(
        Composition(Counter(known.form((name, False)).sites.numbers.tolist())).reduced_formula
    )


def describe(row: Candidate, collection: Collection, known: KnownForms) -> str:
    if (name := row.nearest_known) is None or row.relaxed is None:
        return "Matches no reference"
    words = WORDS[str(row.novelty)]
    if row.novelty == "substitution" and _isotypic(form_of(row.relaxed), known.form((name, False))):
        words = OF_ITS_TYPE
    return words.format(formula=formula_of(name, collection, known), id=name)


def _amounts(form: Form) -> dict[int, int]:
    counts = Counter(form.sites.numbers.tolist())
    return {number: n // math.gcd(*counts.values()) for number, n in sorted(counts.items())}


def _isotypic(own: Form, other: Form) -> bool:
    """Whether one becomes the other when each element is replaced by one other."""
    ours, theirs = _amounts(own), _amounts(other)
    if len(ours) > MAX_ELEMENTS or sorted(ours.values()) != sorted(theirs.values()):
        return False
    pairings = (x for x in permutations(theirs) if [theirs[z] for z in x] == list(ours.values()))
    places = np.searchsorted(list(ours), own.sites.numbers)
    return any(
        any(overlays(Pattern(own.sites, np.array(pairing)[places]), other.by_element, SAME_SITES))
        for pairing in islice(pairings, 24)
    )
