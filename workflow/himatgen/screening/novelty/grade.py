"""The grade of a structure that is not known: the most modest one that some reference supports.

A `distortion` needs an overlay that keeps the short bonds, or else equal coordination sequences.
A `substitution` is sought on a shortlist by neighbour profile (see `search`), then among the common
lattices; a profile within `SAME_PROFILE` counts with no overlay. Before `new_framework` is given,
the structure's own host and a longer list of its stoichiometry are tried.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

from pymatgen.core import Structure

from himatgen.crystals.build.prototypes import prototype
from himatgen.crystals.cell import Cell
from himatgen.crystals.compare.match import COMPOSITION_TOLERANCE
from himatgen.references.collection import Collection
from himatgen.screening.novelty.form import Form
from himatgen.screening.novelty.host_framework import descends
from himatgen.screening.novelty.index import TypeIndex
from himatgen.screening.novelty.network import keeps_bonds
from himatgen.screening.novelty.overlay import Pattern, overlays
from himatgen.screening.novelty.search import Hit, KnownForms
from himatgen.screening.novelty.sites import Sites
from himatgen.screening.novelty.tolerances import DISTORTED, ONE_TYPE, SAME_SITES
from himatgen.storage import Record

Novelty = Literal["distortion", "ordering", "substitution", "new_framework", "unmatched"]

# Nearer than this, a structure has a known one's local order, as a new polytype does.
SAME_PROFILE = 0.015
MAX_POLYMORPHS = 30  # forms of the candidate's formula that are tried, nearest first
# Relaxation and vacancies take a profile far from its parent's, so these are always tried.
PARENTS = (
    *("bcc", "fcc", "hcp", "rocksalt", "perovskite", "fluorite", "zincblende", "wurtzite"),
    *("NiAs", "rutile", "spinel", "AlB2", "C14", "C15"),
)


class Grade(Record):
    novelty: Novelty
    nearest_known: str | None  # the nearest reference that supports the grade, or else of all
    nearest_distance: float | None  # between neighbour profiles, in site spacings


def _grade(novelty: Novelty, hit: Hit | None) -> Grade:
    return Grade(
        novelty=novelty,
        nearest_known=hit.key[0] if hit else None,
        nearest_distance=hit.distance if hit else None,
    )


def _same_type(a: Pattern, b: Pattern) -> bool:
    return any(overlays(a, b, *ONE_TYPE))


class Grader:
    def __init__(
        self, collection: Collection, relaxed: Mapping[str, Cell], index: TypeIndex | None
    ) -> None:
        self._collection, self._whole = collection, index is not None
        self.known = KnownForms(collection, relaxed, index)
        self._disordered = [x for x in collection.listings.values() if not x.ordered]

    def distance(self, structure: Structure, reference_id: str) -> float:
        """To the nearer of the reference's forms, as given and as relaxed."""
        return self.known.ranked(Form(Sites.from_structure(structure)), [reference_id])[0].distance

    def grade(self, structure: Structure, starts: Iterable[Structure] = ()) -> Grade:
        """`starts` are the structures that it was built or relaxed from."""
        probe = Form(Sites.from_structure(structure))
        same_formula = self._collection.with_formula(structure.composition.reduced_formula)
        polymorphs = self.known.ranked(probe, same_formula)[:MAX_POLYMORPHS]
        if hit := self._distorted(probe, polymorphs):
            return _grade("distortion", hit)
        solutions = self.known.ranked(probe, self._solid_solutions(structure))
        if hit := self._reordered(probe, sorted(polymorphs + solutions)):
            return _grade("ordering", hit)

        hits = self.known.shortlist(probe, self._collection.within(structure.chemical_system_set))
        nearest = hits[0] if hits else None
        if not self._whole:
            return _grade("unmatched", nearest)
        if hit := self._of_its_type(probe, hits) or self._parent(probe):
            return _grade("substitution", hit)
        if nearest and nearest.distance <= SAME_PROFILE:
            return _grade("substitution", nearest)
        # The boldest grade gets the longest search.
        if hit := self._host(probe, starts) or self._far_relative(probe, hits):
            return _grade("substitution", hit)
        return _grade("new_framework", nearest)

    def _host(self, probe: Form, starts: Iterable[Structure]) -> Hit | None:
        """The known type of a start whose framework is still there."""
        for structure in starts:
            start = Form(Sites.from_structure(structure))
            if descends(probe, start):
                own = self._collection.within(structure.chemical_system_set)
                if hit := self._of_its_type(start, self.known.shortlist(start, own)):
                    return self.known.ranked(probe, [hit.key[0]])[0]
        return None

    def _far_relative(self, probe: Form, tried: list[Hit]) -> Hit | None:
        hits = (hit for hit in self.known.long_list(probe) if hit not in tried)
        return next((x for x in hits if _same_type(probe.bare, self.known.form(x.key).bare)), None)

    def _distorted(self, probe: Form, hits: list[Hit]) -> Hit | None:
        for hit in hits:
            known = self.known.form(hit.key)
            found = overlays(probe.by_element, known.by_element, DISTORTED)
            if any(map(keeps_bonds, found)) or probe.nets & known.nets:
                return hit
        return None

    def _solid_solutions(self, structure: Structure) -> list[str]:
        """The disordered references that have this composition."""

        def fits(name: str) -> bool:
            theirs = self._collection.get(name).to_structure().composition.fractional_composition
            ours = structure.composition.fractional_composition
            return all(abs(theirs[x] - ours[x]) <= COMPOSITION_TOLERANCE for x in theirs)

        elements = structure.chemical_system_set
        names = (x.reference_id for x in self._disordered if x.elements == elements)
        return list(filter(fits, names))

    def _reordered(self, probe: Form, hits: list[Hit]) -> Hit | None:
        if not hits:
            return None
        elements = frozenset(probe.sites.numbers.tolist())
        merged = probe.by_family(elements)
        if len(set(merged.kinds)) == len(elements):
            return None
        for hit in hits:
            if any(overlays(merged, self.known.form(hit.key).by_family(elements), SAME_SITES)):
                return hit
        return None

    def _of_its_type(self, probe: Form, hits: list[Hit]) -> Hit | None:
        for hit in hits:
            if _same_type(probe.bare, self.known.form(hit.key).bare):
                return hit
        # The reference's reflections fixed those overlays. The candidate's find a few more.
        return next((x for x in hits if _same_type(self.known.form(x.key).bare, probe.bare)), None)

    def _parent(self, probe: Form) -> Hit | None:
        names = [name for parent, name in self._parents if _same_type(probe.bare, parent.bare)]
        return min(self.known.ranked(probe, names), default=None)

    @cached_property
    def _parents(self) -> list[tuple[Form, str]]:
        """Those common lattices that are known here, each with a reference that has it."""
        found = []
        for name in PARENTS:
            parent = Form(Sites.from_structure(prototype(name).structure()))
            for hit in self.known.shortlist(parent):
                if any(overlays(parent.bare, self.known.form(hit.key).bare, SAME_SITES)):
                    found.append((parent, hit.key[0]))
                    break
        return found
