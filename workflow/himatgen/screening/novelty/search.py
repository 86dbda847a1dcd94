"""Ranks every known structure, of the collection and of the whole table, by its distance."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from himatgen.crystals.cell import Cell
from himatgen.crystals.geometry import Floats
from himatgen.references.collection import Collection
from himatgen.screening.novelty.form import Form
from himatgen.screening.novelty.index import TypeIndex
from himatgen.screening.novelty.profile import LENGTH, quick_profiles
from himatgen.screening.novelty.sites import Sites

DECIMALS = 4  # of a distance; the index holds single precision
POOL = 400
SHORTLIST = 16
LONG_POOL, LONG_LIST = 1500, 200
LOOKALIKE = 0.01  # Of references this close to each other, one stands for all in a shortlist.

Key = tuple[str, bool]  # a reference's id, and whether its relaxed form is meant


class Hit(NamedTuple):
    distance: float
    key: Key


class KnownForms:
    def __init__(
        self, collection: Collection, relaxed: Mapping[str, Cell], index: TypeIndex | None
    ) -> None:
        self._collection, self._relaxed, self._index = collection, relaxed, index
        self._rows = index.rows if index else {}
        self._profiles: dict[Key, Floats] = {}
        self.form = lru_cache(maxsize=2000)(self._form)

    def _form(self, key: Key) -> Form:
        name, relaxed = key
        if relaxed:
            cell = self._relaxed[name]
            return Form(Sites.of(*map(np.array, (cell.lattice, cell.frac_coords, cell.numbers))))
        if self._index and name in self._rows:
            return Form(self._index.sites(self._rows[name]))
        return Form(Sites.from_structure(self._collection.get(name).to_structure()))

    def _profile(self, key: Key) -> Floats:
        if self._index and not key[1] and key[0] in self._rows:
            return self._index.profiles[self._rows[key[0]]]
        if key not in self._profiles:
            self._profiles[key] = self.form(key).profile
        return self._profiles[key]

    def _describe_relaxed(self, keys: list[Key]) -> None:
        """Many at once are much cheaper. Those that fail here are left to `_profile`."""
        if new := [key for key in keys if key[1] and key not in self._profiles]:
            cells = [self._relaxed[name] for name, _ in new]
            found = quick_profiles(
                np.array([cell.lattice for cell in cells]),
                np.concatenate([cell.frac_coords for cell in cells]),
                np.array([len(cell.numbers) for cell in cells]),
            )
            self._profiles |= {k: x for k, x in zip(new, found, strict=True) if np.isfinite(x[0])}

    def _stacked(self, keys: list[Key]) -> Floats:
        self._describe_relaxed(keys)
        return np.array([self._profile(key) for key in keys]).reshape(-1, LENGTH)

    @cached_property
    def _unindexed(self) -> tuple[list[Key], Floats]:
        keys = sorted((name, False) for name in self._collection.listings if name not in self._rows)
        return keys, self._stacked(keys)

    def _keys(self, names: Iterable[str]) -> list[Key]:
        return sorted((n, x) for n in names for x in (False, True) if not x or n in self._relaxed)

    def ranked(self, probe: Form, names: Iterable[str]) -> list[Hit]:
        """These references, as given and as relaxed, nearest first."""
        keys = self._keys(names)
        distances = _distances(probe, self._stacked(keys))
        return sorted(map(Hit, distances.tolist(), keys))

    def shortlist(self, probe: Form, relatives: Iterable[str] = ()) -> list[Hit]:
        """The nearest of all known structures, nearest first; `relatives` also count as relaxed."""
        keys = self._keys(relatives)
        hits = _varied(probe, keys, self._stacked(keys), SHORTLIST // 2)
        hits += _varied(probe, *self._unindexed, SHORTLIST)
        if index := self._index:
            for rows in map(np.sort, index.nearest(probe.profile, probe.sites.numbers, POOL)):
                keys = [(index.ids[row], False) for row in rows.tolist()]
                hits += _varied(probe, keys, index.profiles[rows], SHORTLIST)
        # The sort is stable: at a tie, a reference of the probe's own system comes first.
        return sorted({hit.key: hit for hit in hits}.values(), key=lambda hit: hit.distance)

    def long_list(self, probe: Form) -> list[Hit]:
        """Many more of the same stoichiometry: relaxing can take a profile far from its type's."""
        if not (index := self._index):
            return []
        rows = np.sort(index.nearest(probe.profile, probe.sites.numbers, LONG_POOL)[1])
        keys = [(index.ids[row], False) for row in rows.tolist()]
        return _varied(probe, keys, index.profiles[rows], LONG_LIST, LONG_POOL)


def _distances(probe: Form, profiles: Floats) -> Floats:
    return np.linalg.norm(profiles - probe.profile, axis=1).round(DECIMALS)


def _varied(
    probe: Form, keys: list[Key], profiles: Floats, count: int, pool: int = POOL
) -> list[Hit]:
    """The nearest few, so chosen that the many members of a common type do not crowd out others."""
    distances = _distances(probe, profiles)
    left = np.argsort(distances, kind="stable")[:pool]
    hits: list[Hit] = []
    while len(left) and len(hits) < count:
        hits.append(Hit(float(distances[left[0]]), keys[left[0]]))
        offsets = profiles[left] - profiles[left[0]]
        left = left[np.einsum("ij,ij->i", offsets, offsets) > LOOKALIKE**2]
    return hits
