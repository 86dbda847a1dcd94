"""Known low-hull structures of any chemistry, given one system's elements, the likeliest first.

How often one element can stand for another is counted in the collection itself, from formulas
that differ in just that element. Likeness in size and electronegativity fills the gaps.
"""

import itertools
import math
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ase.data import chemical_symbols
from pymatgen.core import Structure

from himatgen.crystals import chemistry
from himatgen.crystals.build.prototypes import prototypes
from himatgen.crystals.compare.misfit import KnownEnvironments
from himatgen.crystals.symmetry import primitive, space_group
from himatgen.references.collection import Collection
from himatgen.references.table import low_rows

MAX_HOST_SITES = 28
MAX_EV_PER_ATOM = 0.05
PRIOR_COUNTS = 10
# What lowers the likelihood by a factor of e.
HEIGHT_EV_PER_ATOM = 0.03
SITES = 20
UNUSUAL_CHARGE_COST = 1.5
SAME_SHAPE = 0.05  # in site spacings; far tighter than the matcher
EXAMINED, KEPT = 1500, 500  # of the likeliest, when they are ranked again by their misfit
# In units of misfit. A larger cell has more ways to relax.
PER_LOG_LIKELIHOOD, PER_SITE = -0.03, -0.007


class Host(NamedTuple):
    name: str
    atoms: dict[str, int]
    stored_e_above_hull: float | None


class Analogue(NamedTuple):
    host: Host
    mapping: dict[str, str]  # every element of the host, changed or not
    atoms: dict[str, int]
    log_likelihood: float


class Fit(NamedTuple):
    analogue: Analogue
    space_group: str
    misfit: float


class _Geometry(NamedTuple):
    """A host's distances and reduced cell edges, in units of its site spacing."""

    symbols: list[str]
    distances: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, host: Structure) -> "_Geometry":
        spacing = (host.volume / len(host)) ** (1 / 3)
        edges = np.sort(host.lattice.get_lll_reduced_lattice().abc)
        return cls(
            [x.symbol for x in host.species], host.distance_matrix / spacing, edges / spacing
        )

    def shape(self, mapping: dict[str, str]) -> np.ndarray:
        """The edges, and the sorted distances of each pair of the new elements."""
        symbols = np.array([mapping[symbol] for symbol in self.symbols])
        pairs = itertools.combinations_with_replacement(sorted(mapping.values()), 2)
        blocks = (self.distances[symbols == a][:, symbols == b] for a, b in pairs)
        return np.concatenate([self.edges, *(np.sort(block, axis=None) for block in blocks)])


class _Swaps:
    def __init__(self, hosts: Sequence[Host]) -> None:
        places = defaultdict(set)
        for host in hosts:
            for element, count in host.atoms.items():
                rest = frozenset(item for item in host.atoms.items() if item[0] != element)
                places[rest, count].add(element)
        self._seen = Counter(element for elements in places.values() for element in elements)
        self._pairs = Counter(
            pair for elements in places.values() for pair in itertools.permutations(elements, 2)
        )

    def log_chance(self, old: str, new: str, role: str) -> float:
        """That a structure with `old` also exists with `new`."""
        if old == new:
            return 0.0
        prior = 0.4 * math.exp(-2 * chemistry.unlikeness(old, new, role))
        found = self._pairs[old, new] + PRIOR_COUNTS * prior
        return math.log(found / (self._seen[old] + PRIOR_COUNTS))


class Analogues:
    """A collection that covers only some systems offers its own structures and the prototypes."""

    def __init__(self, collection: Collection) -> None:
        self._own = collection
        self._lock = threading.Lock()
        self._found: dict[tuple[str, ...], tuple[list[Analogue], Iterator[Analogue]]] = {}

    @cached_property
    def _collection(self) -> Collection:
        if (table := self._own.info.whole_table) is None:
            return self._own
        return Collection(self._own.info, low_rows(Path(table), MAX_HOST_SITES, MAX_EV_PER_ATOM))

    @cached_property
    def _hosts(self) -> list[Host]:
        rows = self._collection.rows.select(["reference_id", "species", "stored_e_above_hull"])
        hosts = [
            Host(name, {chemical_symbols[z]: n for z, n in sorted(Counter(numbers).items())}, high)
            for name, numbers, high in zip(*rows.to_pydict().values(), strict=True)
            if 0 < len(numbers) <= MAX_HOST_SITES and (high or 0.0) <= MAX_EV_PER_ATOM
        ]
        for name, found in prototypes().items():
            hosts.append(
                Host(name, dict(Counter(s.specie.symbol for s in found.structure())), None)
            )
        return hosts

    def likeliest(self, elements: Iterable[str], count: int) -> list[Analogue]:
        """Hundreds of hosts may give one structure. Plain repeats of it are left out."""
        with self._lock:
            if (system := tuple(sorted(elements))) not in self._found:
                self._found[system] = [], self._without_repeats(self._ranked(system))
            found, rest = self._found[system]
            found += itertools.islice(rest, max(count - len(found), 0))
            return found[:count]

    def best_fitting(self, environments: KnownEnvironments) -> list[Fit]:
        """The likeliest ranked again, by how well their sites suit the new elements."""
        found = self.likeliest(environments.elements, EXAMINED)
        misfits = [environments.misfit(self.built(item)) for item in found]
        costs = [
            misfit + PER_LOG_LIKELIHOOD * item.log_likelihood + PER_SITE * sum(item.atoms.values())
            for item, misfit in zip(found, misfits, strict=True)
        ]
        best = sorted(range(len(found)), key=costs.__getitem__)[:KEPT]
        return [Fit(found[i], space_group(self.built(found[i]))[0], misfits[i]) for i in best]

    def _stored(self, name: str) -> Structure:
        if name in self._collection.listings:
            return self._collection.get(name).to_structure()
        return prototypes()[name].structure()

    def built(self, analogue: Analogue) -> Structure:
        """The host as it is stored, with the new elements and at its old size."""
        host = self._stored(analogue.host.name)
        symbols = [analogue.mapping[element.symbol] for element in host.species]
        return Structure(host.lattice, symbols, host.frac_coords)

    def _without_repeats(self, analogues: list[Analogue]) -> Iterator[Analogue]:
        seen: dict[str, np.ndarray] = {}
        geometry = cache(lambda name: _Geometry.of(self._stored(name)))
        for analogue in analogues:
            shape = geometry(analogue.host.name).shape(analogue.mapping)[None]
            earlier = seen.get(formula := chemistry.cell_formula(analogue.atoms), shape[:0])
            if not (abs(earlier - shape).max(axis=1) < SAME_SHAPE).any():
                seen[formula] = np.concatenate([earlier, shape])
                yield analogue

    def structure(self, name: str) -> Structure | None:
        with self._lock:
            listing = self._collection.listings.get(name)
        if listing is not None and listing.ordered:
            return primitive(self._collection.get(name).to_structure())
        return prototypes()[name].structure() if name in prototypes() else None

    def _ranked(self, elements: tuple[str, ...]) -> list[Analogue]:
        ionic = bool(chemistry.anions(elements))
        hosts = [host for host in self._hosts if bool(chemistry.anions(host.atoms)) == ionic]
        found = self._all(hosts, elements, _Swaps(hosts))
        return sorted(found, key=lambda a: (-a.log_likelihood, a.host.name, [*a.mapping.values()]))

    def _all(self, hosts: list[Host], elements: Sequence[str], swaps: _Swaps) -> Iterator[Analogue]:
        role, chance = chemistry.roles(elements), cache(swaps.log_chance)
        # Subsystems are the best explored, so a result has three elements, or both of a binary.
        fewest = min(3, len(elements))
        for host in hosts:
            if not fewest <= len(host.atoms) <= len(elements):
                continue
            old_role = chemistry.roles(host.atoms)
            options = [[e for e in elements if role[e] == old_role[old]] for old in host.atoms]
            stored = host.stored_e_above_hull
            base = -(MAX_EV_PER_ATOM / 2 if stored is None else stored) / HEIGHT_EV_PER_ATOM
            base -= sum(host.atoms.values()) / SITES
            for choice in itertools.product(*options):
                atoms = dict(zip(choice, host.atoms.values(), strict=True))
                if (
                    len(atoms) < len(choice)
                    or chemistry.charge_imbalance(atoms) > chemistry.MIXED_VALENCE
                ):
                    continue
                mapping = dict(zip(host.atoms, choice, strict=True))
                if all(old == new for old, new in mapping.items()):
                    continue
                score = base + math.fsum(chance(a, b, role[b]) for a, b in mapping.items())
                score -= UNUSUAL_CHARGE_COST * (not chemistry.has_usual_charges(atoms))
                yield Analogue(host, mapping, atoms, round(score, 6))
