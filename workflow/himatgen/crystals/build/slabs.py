"""The ways to cut a crystal along a lattice plane: as cut, with no relaxation or reconstruction.

Each cut is read off the bulk's bonds, so that it names the bulk's sites that lose them.
pymatgen's SlabGenerator finds as many cuts, and the tests hold the two together. But it does not
name those sites, it builds and matches a slab for every cut, and off the simplest planes it
rounds a slab up to several periods.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import spglib
from ase.geometry import minkowski_reduce
from pymatgen.core import Lattice, Structure

from himatgen.crystals.charges import formal_charges
from himatgen.crystals.environments import counted, find_bonds
from himatgen.crystals.geometry import MAX_CANDIDATE_SITES, Floats, Ints, compact
from himatgen.errors import StructureError

MAX_INDEX = 6
LAYER_ANGSTROM = 0.1  # atoms closer in height than this lie in one layer
POLAR_E_PER_NM2 = 0.2  # rock-salt NaCl (111) has 3.6
VACUUM_ANGSTROM = 15.0


@dataclass(frozen=True)
class Exposed:
    """Sites of one element that lose as many of as many bonds."""

    element: str
    bulk_coordination: int
    coordination: int
    indices: list[int]


@dataclass(frozen=True)
class Face:
    outer_layer: str
    under_coordinated: list[Exposed]


@dataclass(frozen=True)
class Termination:
    """One cut. `top` faces along the plane's normal, and `bottom` is the face it parts from."""

    shift: float  # the cut's height, as a fraction of the period
    top: Face
    bottom: Face
    broken_bonds_per_nm2: float
    charge_e_per_nm2: float | None  # what the top would need to gain to cancel the dipole

    @property
    def polar(self) -> bool | None:
        charge = self.charge_e_per_nm2
        return None if charge is None else abs(charge) > POLAR_E_PER_NM2


def conventional_lattice(structure: Structure) -> Lattice:
    """The standard cell of the structure's space group, in the structure's own orientation."""
    cell = compact(structure)
    try:
        found = spglib.get_symmetry_dataset(
            (cell.lattice.matrix, cell.frac_coords, cell.atomic_numbers), symprec=0.1
        )
    except spglib.SpglibError:
        raise StructureError("No conventional cell was found. Use the given cell.") from None
    # Among equivalent axes, spglib's choice is arbitrary; a standard cell keeps its own.
    standard = Lattice(np.linalg.inv(found.transformation_matrix).T @ cell.lattice.matrix)
    same = np.allclose(standard.parameters, structure.lattice.parameters, atol=1e-3)
    return structure.lattice if same else standard


class Surface:
    def __init__(self, structure: Structure, miller: Sequence[int], conventional: bool) -> None:
        if not any(miller) or max(map(abs, miller)) > MAX_INDEX:
            raise StructureError(
                f"Miller indices lie between -{MAX_INDEX} and {MAX_INDEX}, and not all are 0."
            )
        self._bonds = find_bonds(structure)
        self._cell = compact(structure)
        self.basis = conventional_lattice(structure) if conventional else structure.lattice
        across = np.linalg.solve(self.basis.matrix, np.array(miller, dtype=float))
        self.given_miller = _whole(structure.lattice.matrix @ across)
        self._miller = _whole(self._cell.lattice.matrix @ across)
        across = np.linalg.solve(self._cell.lattice.matrix, self._miller)
        self.period_angstrom = float(1 / np.linalg.norm(across))
        self.area_angstrom2 = structure.volume / self.period_angstrom
        self._normal = across * self.period_angstrom
        self._heights = (self._cell.frac_coords @ self._miller) % 1.0
        self.ionic = bool(self._bonds.signs.any())
        bonds = self._bonds
        self.charges = None if bonds.joins_anions else formal_charges(bonds.symbols, bonds.signs)
        order = np.sort(self._heights)
        gaps = np.diff(order, append=order[0] + 1)
        wide = gaps >= min(LAYER_ANGSTROM / self.period_angstrom, gaps.max() - 1e-9)
        self._shifts = np.sort((order + gaps / 2)[wide] % 1.0)
        self._layers = (np.searchsorted(self._shifts, self._heights) - 1) % len(self._shifts)

    def terminations(self) -> list[Termination]:
        """The distinct cuts: non-polar ones first, then those that break the fewest bonds."""
        distinct: dict[object, Termination] = {}
        for cut in map(self._cut, range(len(self._shifts))):
            faces = frozenset((_signature(cut.top), _signature(cut.bottom)))
            distinct.setdefault((faces, round(abs(cut.charge_e_per_nm2 or 0), 1)), cut)
        return sorted(
            distinct.values(),
            key=lambda x: (bool(x.polar), x.broken_bonds_per_nm2, abs(x.charge_e_per_nm2 or 0)),
        )

    def tasker_type(self, terminations: Sequence[Termination]) -> int | None:
        """1: neutral layers. 2: charged layers, and a cut with no dipole. 3: every cut has one."""
        if self.charges is None:
            return None
        if all(cut.polar for cut in terminations):
            return 3
        return 1 if np.allclose(np.bincount(self._layers, self.charges), 0, atol=1e-6) else 2

    def _cut(self, index: int) -> Termination:
        shift, bonds = float(self._shifts[index]), self._bonds
        above = (self._heights - shift) % 1.0
        rise = bonds.vectors @ self._normal / self.period_angstrom
        # A bond may span several periods, and so be cut at that many images of its atom.
        crossings = np.floor(above[bonds.centres] + rise).astype(np.int64)
        per_nm2 = 100 / self.area_angstrom2
        charge = None if self.charges is None else -float(self.charges @ above) * per_nm2
        return Termination(
            shift=shift,
            top=self._face((index - 1) % len(self._shifts), crossings),
            bottom=self._face(index, -crossings),
            broken_bonds_per_nm2=round(float(crossings.clip(0).sum()) * per_nm2, 2),
            charge_e_per_nm2=None if charge is None else round(charge, 2) + 0.0,
        )

    def _face(self, layer: int, crossings: Ints) -> Face:
        bonds, groups = self._bonds, defaultdict(set)
        bulk = bonds.coordination
        for depth in range(int(crossings.max(initial=0))):
            lost = np.bincount(bonds.centres[crossings > depth], minlength=len(bulk))
            for site in np.flatnonzero(lost):
                key = bonds.symbols[site], int(bulk[site]), int(bulk[site] - lost[site])
                groups[key].add(int(site))
        exposed = [Exposed(*key, sorted(sites)) for key, sites in groups.items()]
        exposed.sort(key=lambda x: (x.coordination - x.bulk_coordination, x.element, x.indices))
        outer = (bonds.symbols[site] for site in np.flatnonzero(self._layers == layer))
        return Face(counted(outer), exposed)

    def periods(self, thickness_angstrom: float) -> int:
        return max(math.ceil(thickness_angstrom / self.period_angstrom - 1e-6), 1)

    def slab(self, termination: Termination, periods: int) -> Structure:
        """Whole periods of the crystal, with the top face towards +c and vacuum between images."""
        if (atoms := periods * len(self._cell)) > MAX_CANDIDATE_SITES:
            raise StructureError(
                f"That slab has {atoms} atoms, and at most {MAX_CANDIDATE_SITES} are written. "
                "Ask for a thinner one, or for no CIF."
            )
        matrix = self._cell.lattice.matrix
        plane = _plane_basis(self._miller) @ matrix
        *edges, step = minkowski_reduce(plane, pbc=(True, True, False))[0]
        first, second = sorted(edges, key=np.linalg.norm)
        if np.cross(first, second) @ self._normal < 0:
            second = -second
        height = periods * self.period_angstrom + VACUUM_ANGSTROM
        coords = self._cell.frac_coords
        lowest = (
            coords @ matrix - np.floor(coords @ self._miller - termination.shift)[:, None] * step
        )
        lift = (VACUUM_ANGSTROM / 2 - termination.shift * self.period_angstrom) * self._normal
        points = np.concatenate([lowest + lift + n * step for n in range(periods)])
        lattice = Lattice([first, second, height * self._normal])
        return Structure(
            lattice, self._bonds.symbols * periods, lattice.get_fractional_coords(points) % 1.0
        )


def _signature(face: Face) -> tuple[object, ...]:
    kinds = [
        (x.element, x.bulk_coordination, x.coordination, len(x.indices))
        for x in face.under_coordinated
    ]
    return face.outer_layer, *sorted(kinds)


def _whole(indices: Floats) -> Ints:
    """The smallest whole numbers in these ratios."""
    ratios = [Fraction(x).limit_denominator(10_000) for x in indices / np.abs(indices).max()]
    scale = math.lcm(*(x.denominator for x in ratios))
    return np.array([int(x * scale) for x in ratios])


def _plane_basis(miller: Ints) -> Ints:
    """Two lattice vectors that span the plane, and one that leads to the next plane (by Euclid)."""
    basis: Ints = np.eye(3, dtype=np.int64)
    while True:
        basis = basis[np.argsort(np.abs(basis @ miller), kind="stable")]
        _, middle, largest = basis @ miller
        if not middle:
            basis[2] *= largest
            return basis
        basis[2] -= largest // middle * basis[1]
