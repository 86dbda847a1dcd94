"""Random, well-packed crystals with a chosen space group.

PyXtal draws such crystals faster, but other ones, so using it would change every seeded search.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import spglib
from pymatgen.core import Lattice, Structure
from scipy.linalg import block_diag, orth
from scipy.optimize import minimize

from himatgen.crystals.build.edit import element_named, within
from himatgen.crystals.build.volume import composition_volume, contact_radii, with_plausible_volume
from himatgen.crystals.geometry import (
    Floats,
    Ints,
    charge_signs,
    compact,
    geometry_problem,
    neighbours,
)
from himatgen.crystals.symmetry import primitive
from himatgen.errors import StructureError

MAX_ATOMS = 40
TRIALS = 6
MAX_ATTEMPTS = 30
GRID = 24  # every special position of every group passes through a grid of 24ths
PRESSURE = 0.02
LIKE_CHARGE_GAP = {1: 1.5, -1: 1.3}  # cation and anion pairs, in cation-anion bond lengths

_CENTRINGS = {  # primitive vectors, in sixths of the conventional ones
    "P": [[6, 0, 0], [0, 6, 0], [0, 0, 6]],
    "A": [[6, 0, 0], [0, 3, 3], [0, -3, 3]],
    "C": [[3, 3, 0], [-3, 3, 0], [0, 0, 6]],
    "I": [[-3, 3, 3], [3, -3, 3], [3, 3, -3]],
    "F": [[0, 3, 3], [3, 0, 3], [3, 3, 0]],
    "R": [[4, 2, 2], [-2, 2, 2], [-2, -4, 2]],
}


@dataclass(frozen=True, eq=False)
class _Position:
    """Points that the same operations leave in place: a Wyckoff position, or several alike."""

    points: Floats
    freedom: Floats  # columns span the moves that keep the site symmetry; none for a fixed point
    cosets: Ints  # one operation for each atom of the orbit


@dataclass(frozen=True)
class _Group:
    symbol: str
    rotations: Ints  # in the primitive basis
    translations: Floats
    positions: list[_Position]


@cache
def _group(number: int) -> _Group:
    hall = next(h for h in range(1, 531) if spglib.get_spacegroup_type(h).number == number)
    symbol = spglib.get_spacegroup_type(hall).international_short
    stored = spglib.get_symmetry_from_database(hall)
    basis = np.array(_CENTRINGS[symbol[0]]).T / 6
    _, kept = np.unique(stored["rotations"], axis=0, return_index=True)
    rotations = np.rint(np.linalg.inv(basis) @ stored["rotations"][kept] @ basis).astype(int)
    steps = np.rint(GRID * stored["translations"][kept] @ np.linalg.inv(basis).T).astype(int)

    grid = np.indices((GRID,) * 3).reshape(3, -1)
    images = GRID ** np.arange(2, -1, -1) @ ((rotations @ grid + steps[:, :, None]) % GRID)
    orbits = np.unique(images.min(axis=0))
    stabilisers = 2 ** np.arange(len(rotations)) @ (images[:, orbits] == orbits)
    positions = []
    for stabiliser in np.unique(stabilisers):
        members = orbits[stabilisers == stabiliser]
        image = images[:, members[0]]
        freedom = orth(rotations[image == members[0]].sum(axis=0), rcond=1e-6)
        cosets = np.unique(image, return_index=True)[1]
        for part in [members] if freedom.size else members[:, None]:
            positions.append(_Position(grid.T[part] / GRID, freedom, cosets))
    return _Group(symbol, rotations, steps / GRID, positions)


class _Seating:
    """Draws positions that hold exactly the wanted atoms. A fixed point is used at most once."""

    def __init__(self, group: _Group, counts: tuple[int, ...]) -> None:
        self._group, self._counts = group, counts
        self._free = {len(p.cosets) for p in group.positions if p.freedom.size}
        self._fits = cache(self._can_seat)

    def _can_seat(self, counts: tuple[int, ...], fixed: tuple[int, ...]) -> bool:
        """Whether the atoms left can be seated, given the sizes of the unused fixed orbits."""
        if not counts or counts[0] < 0:
            return not counts
        if counts[0] == 0:
            return self._fits(counts[1:], fixed)
        sizes = self._free.union(fixed)
        return any(self._allows(counts, fixed, size, size in self._free) for size in sorted(sizes))

    def _allows(
        self, counts: tuple[int, ...], fixed: tuple[int, ...], size: int, free: bool
    ) -> bool:
        if not free:
            fixed = fixed[: fixed.index(size)] + fixed[fixed.index(size) + 1 :]
        return self._fits((counts[0] - size, *counts[1:]), fixed)

    def draw(self, rng: np.random.Generator) -> list[_Position]:
        unused, chosen = list(self._group.positions), []
        for index, left in enumerate(self._counts):
            while left:
                counts = (left, *self._counts[index + 1 :])
                fixed = tuple(sorted(len(p.cosets) for p in unused if not p.freedom.size))
                options = [
                    p
                    for p in unused
                    if self._allows(counts, fixed, len(p.cosets), p.freedom.size > 0)
                ]
                if not options:
                    sizes = sorted({len(p.cosets) for p in self._group.positions})
                    raise StructureError(
                        f"Space group {self._group.symbol} cannot hold those counts. In its "
                        f"primitive cell, sites come in sets of {', '.join(map(str, sizes))}, and "
                        "a set with no free coordinate takes one element once. Change the counts "
                        "or choose a group of lower symmetry."
                    )
                # Large orbits are favoured: many small ones crowd the same axes and planes.
                weights = np.array([len(p.cosets) ** 2 for p in options])
                position = options[rng.choice(len(options), p=weights / weights.sum())]
                chosen.append(position)
                left -= len(position.cosets)
                if not position.freedom.size:
                    unused.remove(position)
        return chosen


def _contacts(numbers: Ints) -> Floats:
    """How close each pair of atoms may come. Like charges keep further apart than they touch."""
    radii, signs = contact_radii(numbers), charge_signs(numbers)
    contacts = radii[:, None] + radii
    for sign, gap in LIKE_CHARGE_GAP.items() if signs.any() else ():
        like = np.ix_(signs == sign, signs == sign)
        bonds = radii[signs == sign] + radii[signs == -sign].mean()
        contacts[like] = gap * (bonds[:, None] + bonds) / 2
    return contacts


def _start(
    group: _Group, positions: list[_Position], volume: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """A cell, coordinates, and the joint moves of the atoms that keep the symmetry."""
    # Averaging any metric over the rotations gives one that the group allows.
    edges = np.eye(3) + 0.3 * rng.normal(size=(3, 3))
    metric = edges @ edges.T + 0.2 * np.eye(3)
    lattice = np.linalg.cholesky((group.rotations.mT @ metric @ group.rotations).mean(axis=0))
    lattice *= (volume / np.linalg.det(lattice)) ** (1 / 3)
    coords, moves = [], []
    for position in positions:
        freedom, rotations = position.freedom, group.rotations[position.cosets]
        point = rng.choice(position.points) + freedom @ rng.uniform(-1, 1, freedom.shape[1])
        coords.append(rotations @ point + group.translations[position.cosets])
        in_angstrom = np.linalg.inv(lattice.T) @ np.linalg.qr(lattice.T @ freedom)[0]
        moves.append(np.concatenate(rotations @ in_angstrom))
    return lattice, np.concatenate(coords), block_diag(*moves)


def _push(
    group: _Group, lattice: Floats, coords: Floats, moves: Floats, contacts: Floats
) -> tuple[float, Floats, Floats]:
    """One bounded step of soft spheres under pressure: the enthalpy, cell and coordinates."""
    atoms = len(coords)
    i, j, vectors = neighbours(Structure(lattice, [1] * atoms, coords), 1.15 * contacts.max() + 1)
    pairs, reach = vectors @ np.linalg.inv(lattice), contacts[i, j]
    turns = lattice.T @ group.rotations @ np.linalg.inv(lattice.T)
    units = np.eye(9).reshape(9, 1, 3, 3)
    allowed = (turns @ (units + units.mT) @ turns.mT).mean(axis=1).reshape(9, 9)
    # Scaled so that a unit of strain is about as stiff as a unit of displacement.
    strains = orth(allowed, rcond=1e-6) * 0.25
    load = PRESSURE / np.mean(np.diag(contacts) ** 3)
    split = strains.shape[1]

    def unpack(x: Floats) -> tuple[Floats, Floats]:
        return np.eye(3) + (strains @ x[:split]).reshape(3, 3), (moves @ x[split:]).reshape(-1, 3)

    def enthalpy(x: Floats) -> tuple[float, Floats]:
        deformation, shifts = unpack(x)
        before = (pairs + shifts[j] - shifts[i]) @ lattice
        after = before @ deformation
        distances = np.sqrt((after**2).sum(axis=1)) + 1e-9
        overlap = np.maximum(1 - distances / reach, 0)
        pull = (-overlap / reach / distances)[:, None] * after
        work = load * abs(np.linalg.det(lattice @ deformation))
        stress = before.T @ pull + work * np.linalg.inv(deformation)
        # Each pair is listed both ways, so its two ends contribute equally.
        forces = np.stack([np.bincount(j, 2 * axis, atoms) for axis in pull.T], axis=1)
        slope = (forces @ (lattice @ deformation).T).ravel() @ moves
        return 0.5 * overlap @ overlap + work, np.concatenate([stress.ravel() @ strains, slope])

    size = split + moves.shape[1]
    best = minimize(
        enthalpy,
        np.zeros(size),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-0.5, 0.5)] * size,
        options={"maxfun": 15, "ftol": 1e-5},
    )
    deformation, shifts = unpack(best.x)
    return float(best.fun), lattice @ deformation, coords + shifts


def random_symmetric(counts: Mapping[str, int], space_group: int, seed: int) -> Structure:
    """A crystal with these atoms in its primitive cell and at least this symmetry."""
    group = _group(space_group)
    atoms = [(element_named(symbol).Z, count) for symbol, count in counts.items()]
    within(sum(count for _, count in atoms), "The number of atoms", 1, MAX_ATOMS)
    kinds, amounts = zip(*sorted(atoms), strict=True)
    numbers = np.repeat(kinds, amounts)
    rng, seating, contacts = (
        np.random.default_rng(seed),
        _Seating(group, amounts),
        _contacts(numbers),
    )
    volume = composition_volume(numbers)

    trials: list[tuple[float, Structure]] = []
    for _ in range(MAX_ATTEMPTS):
        lattice, coords, moves = _start(group, seating.draw(rng), volume, rng)
        previous = np.inf
        for _ in range(6):
            enthalpy, lattice, coords = _push(group, lattice, coords, moves, contacts)
            if abs(previous - enthalpy) < 0.01 * enthalpy:
                break
            previous = enthalpy
        packed = compact(Structure(Lattice(lattice), numbers.tolist(), coords))
        if geometry_problem(packed):
            continue
        packed = with_plausible_volume(packed)
        if not geometry_problem(packed) and len(primitive(packed)) == len(packed):
            trials.append((round(enthalpy, 6), packed))
        if len(trials) == TRIALS:
            break
    if not trials:
        raise StructureError(
            f"Space group {group.symbol} cannot hold those counts well: every trial overlapped or "
            "repeated a smaller cell. Try another seed, other counts or a group of lower symmetry."
        )
    return min(trials, key=lambda trial: trial[0])[1]
