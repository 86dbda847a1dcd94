"""Known structures of any chemistry, given one system's elements, the likeliest first.

The weights were chosen on ternary systems drawn at random from the Materials Project, with their
compounds hidden. benchmarks/rediscovery.py measures the ranking.
"""

import heapq
import itertools
import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from ase.data import atomic_numbers, chemical_symbols
from pymatgen.core import Structure

from himatgen.crystals.build.edit import substitute
from himatgen.crystals.chemistry import charge_imbalance
from himatgen.crystals.compare.outline import Distinct
from himatgen.crystals.geometry import require_crystal
from himatgen.crystals.symmetry import primitive, space_group
from himatgen.errors import StructureError
from himatgen.references.collection import Collection
from himatgen.references.hosts import NUMBERS, Hosts
from himatgen.references.likeness import likeness

MAX_HOST_SITES = 80  # in the primitive cell
EXAMINED, EXAMINED_AT_A_FORMULA = 5000, 1500  # pairs of a host and a way to give it the elements
# What each adds to the log-likelihood, beside the likeness of the elements.
OBSERVED, PER_EV_PER_ATOM, MERGED_ELEMENTS = 0.5, -25.0, -0.5
PER_ELECTRON_PER_ATOM, MAX_ELECTRONS_PER_ATOM = -3.0, 0.5  # of charge that the host did balance
PER_LOG_SUPPORT = 0.06  # from all the hosts that give the same formula
SYMMETRIES, SYMMETRIES_OF_ONE_SHAPE = 150, 2


Formula = tuple[tuple[str, int], ...]


class Guess(NamedTuple):
    host: str
    host_atoms: dict[str, int]
    mapping: dict[str, str]  # every element of the host, changed or not
    atoms: dict[str, int]
    log_likelihood: float
    space_group: int  # the host's
    observed: bool  # whether the collection says that the host has been made


class _Offer(NamedTuple):
    log_likelihood: float
    row: int
    elements: tuple[str, ...]  # in place of the host's, in the order of their atomic numbers


def _ways(size: int, elements: int) -> list[tuple[int, ...]]:
    """To fill a host of this many elements. One with an element too many merges two of its own."""
    if size <= elements:
        return list(itertools.permutations(range(elements), size))
    orders = (itertools.permutations([*range(elements), twice]) for twice in range(elements))
    return sorted(set(itertools.chain(*orders)))


def _best_offers(hosts: Hosts, elements: Sequence[str], counts: Sequence[int] = ()) -> list[_Offer]:
    """With `counts`, only those that give the elements in that ratio."""
    alike, sizes = likeness(hosts, tuple(elements)), hosts.elements
    if counts:
        sizes = sizes * (hosts.sites * math.gcd(*counts) % sum(counts) == 0)
    standing = OBSERVED * hosts.observed + PER_EV_PER_ATOM * hosts.heights
    best = [_Offer(-np.inf, 0, ())] * (EXAMINED_AT_A_FORMULA if counts else EXAMINED)
    # Subsystems are the best explored, so a guess has three elements, or both of a binary.
    for size in range(len(elements) if counts else min(3, len(elements)), len(elements) + 2):
        rows = np.flatnonzero(sizes == size)
        old = np.nonzero(hosts.atoms[rows])[1].reshape(-1, size)
        amounts = hosts.atoms[rows[:, None], old]
        base = standing[rows] + MERGED_ELEMENTS * (size > len(elements))
        for way in _ways(size, len(elements)):
            fits, new = alike[old, way], tuple(elements[index] for index in way)
            # The worst exchange counts twice: one misfit spoils a structure.
            scores = (base + fits.sum(axis=1) + fits.min(axis=1)).round(6)
            if counts:
                given = amounts @ np.eye(len(elements))[list(way)]
                scores[
                    (given * sum(counts) != np.outer(given.sum(axis=1), counts)).any(axis=1)
                ] = -np.inf
            for index in np.flatnonzero(scores > best[0].log_likelihood):
                heapq.heappushpop(best, _Offer(float(scores[index]), int(rows[index]), new))
    return [offer for offer in best if offer.elements]


def _added(elements: Iterable[str], counts: Iterable[int]) -> dict[str, int]:
    atoms = Counter[str]()
    for element, count in zip(elements, counts, strict=True):
        atoms[element] += count
    return dict(sorted(atoms.items()))


def _ranked(
    hosts: Hosts, elements: Sequence[str], ratio: Sequence[int]
) -> list[tuple[_Offer, Formula]]:
    """Each offer with its formula, once charges and that formula's other offers are weighed."""
    imbalance = cache(lambda atoms: charge_imbalance(dict(atoms)))
    by_formula = defaultdict(list)
    for offer in _best_offers(hosts, elements, ratio):
        numbers = np.flatnonzero(hosts.atoms[offer.row])
        counts = hosts.atoms[offer.row, numbers]
        old = zip((chemical_symbols[z] for z in numbers), counts.tolist(), strict=True)
        new = _added(offer.elements, counts.tolist())
        units = np.gcd.reduce(list(new.values()))
        formula = tuple((element, int(n // units)) for element, n in new.items())
        lost = min(max(imbalance(formula) - imbalance(tuple(old)), 0), MAX_ELECTRONS_PER_ATOM)
        by_formula[formula].append((offer.log_likelihood + PER_ELECTRON_PER_ATOM * lost, offer))
    ranked: list[tuple[_Offer, Formula]] = []
    for formula, offers in by_formula.items():
        support = float(np.logaddexp.reduce(sorted(score for score, _ in offers)))
        for score, offer in offers:
            final = round(score + PER_LOG_SUPPORT * (support - score), 6)
            ranked.append((offer._replace(log_likelihood=final), formula))
    return sorted(
        ranked, key=lambda x: (-x[0].log_likelihood, hosts.names[x[0].row], x[0].elements)
    )


class Analogues:
    """`known` names the reference that a structure is, if any. Such a guess is left out, and so is
    one whose atoms `allows` refuses. With `formula`, only hosts that give it are looked at.
    """

    def __init__(
        self,
        collection: Collection,
        known: Callable[[Structure], str | None],
        allows: Callable[[Mapping[str, int]], bool] = lambda _: True,
        formula: Mapping[str, int] | None = None,
    ) -> None:
        self._allows, self._formula = allows, formula or {}
        self._collection, self._known = collection, known
        self._lock = threading.Lock()
        self._found: dict[object, tuple[list[Guess], Iterator[Guess]]] = {}
        self._symmetries: dict[tuple[str, ...], list[tuple[int, int]]] = {}

    @cached_property
    def _hosts(self) -> Hosts:
        return Hosts(self._collection)

    def likeliest(
        self,
        elements: Iterable[str],
        count: int,
        formula: Mapping[str, int] | None = None,
        one_each: bool = False,
    ) -> list[Guess]:
        """Hundreds of hosts may give one structure. Only the likeliest of them is listed, and with
        `one_each` only the likeliest of each formula."""
        system, formula = tuple(sorted(elements)), formula or self._formula
        ratio = tuple(formula[element] for element in system if formula)
        with self._lock:
            if (key := (system, ratio, one_each)) not in self._found:
                self._found[key] = [], self._guesses(*key)
            found, rest = self._found[key]
            found += itertools.islice(rest, max(count - len(found), 0))
            return found[:count]

    def frameworks(self, atoms: Mapping[str, int]) -> Iterator[tuple[str, Structure]]:
        """Every host that can give this formula, the likeliest first, at the host's own volume."""
        for offer in self._offers(sorted(atoms), [atoms[element] for element in sorted(atoms)]):
            with suppress(StructureError):
                host = self._hosts.structure(offer.row)
                numbers = np.unique(host.atomic_numbers, return_inverse=True)[1]
                species = [offer.elements[index] for index in numbers]
                require_crystal(built := Structure(host.lattice, species, host.frac_coords))
                yield self._hosts.names[offer.row], built

    def symmetries(self, elements: Iterable[str]) -> list[tuple[int, int]]:
        """The space groups and primitive sizes in which like compounds form."""
        if (system := tuple(sorted(elements))) not in self._symmetries:
            found, seen = [], Counter[tuple[int, ...]]()
            for offer in self._offers(system):
                seen[shape := tuple(sorted(self._hosts.atoms[offer.row].tolist())[-7:])] += 1
                if seen[shape] <= SYMMETRIES_OF_ONE_SHAPE:
                    with suppress(StructureError):
                        host = primitive(self._hosts.structure(offer.row))
                        found.append((space_group(host)[1], len(host)))
                if len(found) == SYMMETRIES:
                    break
            self._symmetries[system] = found
        return self._symmetries[system]

    def _offers(self, elements: Sequence[str], counts: Sequence[int] = ()) -> list[_Offer]:
        if max(atomic_numbers[element] for element in elements) >= NUMBERS:
            return []
        with self._lock:
            return sorted(_best_offers(self._hosts, elements, counts), reverse=True)

    def structure(self, name: str) -> Structure | None:
        with self._lock:
            hosts = self._hosts
        return primitive(hosts.structure(hosts.names.index(name))) if name in hosts.names else None

    def _guesses(
        self, elements: Sequence[str], ratio: Sequence[int], one_each: bool
    ) -> Iterator[Guess]:
        if max(atomic_numbers[element] for element in elements) >= NUMBERS:
            return
        hosts, distinct = self._hosts, defaultdict[object, Distinct](Distinct)
        for offer, formula in _ranked(hosts, elements, ratio):
            if (one_each and formula in distinct) or not self._allows(dict(formula)):
                continue
            old = (chemical_symbols[z] for z in np.flatnonzero(hosts.atoms[offer.row]))
            mapping = dict(zip(old, offer.elements, strict=True))
            try:
                require_crystal(host := hosts.structure(offer.row))
                if len(host) > MAX_HOST_SITES and len(primitive(host)) > MAX_HOST_SITES:
                    continue
                built = substitute(host, mapping)
                if not distinct[formula].admits(built) or self._known(built):
                    continue
                group = space_group(host)[1]
            except StructureError:  # One bad row costs one guess.
                continue
            symbols = [site.specie.symbol for site in primitive(host)]
            before, after = Counter(symbols), Counter(mapping[symbol] for symbol in symbols)
            if self._allows(after):
                name, observed = hosts.names[offer.row], bool(hosts.observed[offer.row])
                yield Guess(name, before, mapping, after, offer.log_likelihood, group, observed)
