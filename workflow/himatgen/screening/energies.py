"""The one place where a potential's energy becomes an energy on the hull.

The corrections are MP2020 (Wang et al., Sci. Rep. 11, 15496), and tests hold them to pymatgen's.
Its own class is not called, because its answer depends on the order of the sites, on the cell and
on whether the formula has over 20 atoms. Here it depends on the crystal alone.
"""

from functools import cache

import numpy as np
from pymatgen.core import Composition, Element, Structure

from himatgen.crystals.charges import likeliest_oxidation_states
from himatgen.crystals.geometry import ELECTRONEGATIVITY, Floats, Ints, neighbours
from himatgen.potentials.spec import Potential

# In eV for each atom of the element. MP uses a Hubbard U only in oxides and fluorides.
HUBBARD_EV = {
    "V": -1.7,
    "Cr": -1.999,
    "Mn": -1.668,
    "Fe": -2.256,
    "Co": -1.638,
    "Ni": -2.541,
    "W": -4.438,
    "Mo": -3.202,
}
ANION_EV = {
    "F": -0.462,
    "Cl": -0.614,
    "Br": -0.534,
    "I": -0.379,
    "N": -0.361,
    "Se": -0.472,
    "Si": 0.071,
    "Sb": -0.192,
    "Te": -0.422,
    "H": -0.179,
}
OXYGEN_EV = {"oxide": -0.687, "peroxide": -0.465, "superoxide": -0.161, "ozonide": 0.0}
SULFIDE_EV = -0.503
HYDROXIDE_ANGSTROM, SUPEROXIDE_ANGSTROM, PEROXIDE_ANGSTROM = (1.05 * x for x in (0.93, 1.35, 1.49))
NEIGHBOUR_ANGSTROM, SHELL_ANGSTROM = 4.0, 0.4


def hull_energy_ev_per_atom(
    structure: Structure, energy_ev_per_atom: float, potential: Potential
) -> float:
    """The energy with MP2020 corrections, if the potential's training data lacked them."""
    if potential.corrections != "mp2020":
        return energy_ev_per_atom
    return energy_ev_per_atom + mp2020_correction_ev(structure) / len(structure)


def mp2020_correction_ev(structure: Structure) -> float:
    counts = structure.composition.element_composition
    return sum(each * counts[symbol] for symbol, each in mp2020_ev_for_each_atom(structure).items())


def mp2020_ev_for_each_atom(structure: Structure) -> dict[str, float]:
    """By element, for those that are corrected in this crystal."""
    # Helium, neon and argon have no electronegativity. They only look on, so N2 beside them is
    # still the element.
    numbers = np.array(structure.atomic_numbers)
    kinds, counts = np.unique(numbers[np.isfinite(ELECTRONEGATIVITY[numbers])], return_counts=True)
    order = np.argsort(ELECTRONEGATIVITY[kinds], kind="stable")
    atoms = {Element.from_Z(int(kinds[k])).symbol: int(counts[k]) for k in order}
    if len(atoms) < 2:
        return {}
    each = {symbol: ANION_EV[symbol] for symbol in _anions(tuple(atoms.items()))}
    if list(atoms)[-1] in ("O", "F"):
        each |= {symbol: HUBBARD_EV[symbol] for symbol in atoms if symbol in HUBBARD_EV}
    if "O" in atoms:
        i, j, vectors = neighbours(structure, PEROXIDE_ANGSTROM)
        each["O"] = OXYGEN_EV[_oxide_type(numbers, i, j, np.linalg.norm(vectors, axis=1))]
    if "S" in atoms and not _is_sulfate(structure, numbers):
        each["S"] = SULFIDE_EV
    return each


@cache
def _anions(atoms: tuple[tuple[str, int], ...]) -> list[str]:
    """Those with a charge of -1 or less, and the most electronegative element, which comes last.

    As in MP, even that one is left alone if its charge lies between -1 and 0.
    """
    listed, strongest = [symbol for symbol, _ in atoms if symbol in ANION_EV], atoms[-1][0]
    states = likeliest_oxidation_states(Composition(dict(atoms))) if listed else {}
    charges = {symbol: states.get(symbol, 0) for symbol in listed}
    return [s for s, charge in charges.items() if charge <= -1 or (s == strongest and charge >= 0)]


def _oxide_type(numbers: Ints, i: Ints, j: Ints, lengths: Floats) -> str:
    to_hydrogen, to_oxygen = ((numbers[i] == 8) & (numbers[j] == z) for z in (1, 8))
    if (lengths[to_hydrogen] < HYDROXIDE_ANGSTROM).any() or not to_oxygen.any():
        return "oxide"
    short_bonds = np.bincount(i[to_oxygen & (lengths < SUPEROXIDE_ANGSTROM)], minlength=1).max()
    return ("peroxide", "superoxide", "ozonide")[min(short_bonds, 2)]


def _is_sulfate(structure: Structure, numbers: Ints) -> bool:
    """Whether some sulfur's nearest atoms, up to four, are on average more electronegative."""
    values, sulfur = ELECTRONEGATIVITY[numbers], ELECTRONEGATIVITY[16]
    if not (values > sulfur).any():
        return False
    i, j, vectors = neighbours(structure, NEIGHBOUR_ANGSTROM)
    # Rounded, so that the element and not the arithmetic decides between equal distances.
    lengths = np.linalg.norm(vectors, axis=1).round(4)
    for site in np.flatnonzero(numbers == 16):
        around = (i == site) & np.isfinite(values[j])
        nearest = sorted(zip(lengths[around], values[j[around]], strict=True))[:4]
        shell = [value for length, value in nearest if length < nearest[0][0] + SHELL_ANGSTROM]
        if shell and np.mean(shell) > sulfur + 1e-9:
            return True
    return False
