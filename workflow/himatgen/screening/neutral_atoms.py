"""The part of the MP2020 corrections that goes to atoms which are no anions.

The corrections were fitted to anions, but go to every atom of the element. So S8 rings beside a
sulfide seem 0.5 eV lower for each atom than in sulfur, in the Materials Project's DFT too, and any
such mixture lies far below the hull. MP2020 itself mends this for oxygen alone.
"""

import numpy as np
from pymatgen.core import Structure

from himatgen.crystals.geometry import neighbours
from himatgen.potentials.spec import Potential
from himatgen.screening.energies import mp2020_ev_for_each_atom

# In the element's own molecule, ring or chain: the bond in angstrom by PBE, and each atom's bonds.
ELEMENTAL_BONDS = {
    "H": (0.75, 1),
    "N": (1.11, 1),
    "F": (1.42, 1),
    "Cl": (2.0, 1),
    "Br": (2.33, 1),
    "I": (2.73, 1),
    "S": (2.06, 2),
    "Se": (2.39, 2),
    "Te": (2.89, 2),
}
SOFTNESS_ANGSTROM = 0.37  # of a bond's valence (Brown and Altermatt, Acta Cryst. B41, 244)
# A contact that is longer than the bond by the first fades out, and by the second is no bond.
STRETCH_ANGSTROM = (0.3, 0.5)


def neutral_atoms(structure: Structure, symbol: str) -> float:
    """An atom is neutral as far as it is bound to its own kind as in the element.

    So one of the two atoms of a persulfide counts, and two of the three of a triiodide.
    """
    length, bonds = ELEMENTAL_BONDS[symbol]
    own = Structure.from_sites([site for site in structure if site.specie.symbol == symbol])
    atoms, _, vectors = neighbours(own, length + STRETCH_ANGSTROM[1])
    stretch = np.linalg.norm(vectors, axis=1) - length
    valences = np.exp(-stretch / SOFTNESS_ANGSTROM) * np.interp(stretch, STRETCH_ANGSTROM, (1, 0))
    return float(np.minimum(np.bincount(atoms, valences) / bonds, 1).sum())


def mp2020_unearned_ev_per_atom(structure: Structure) -> float:
    """How much too low the corrections put this crystal. It is never negative."""
    present = (x for x in structure.symbol_set if x in ELEMENTAL_BONDS)
    if not (neutral := {x: count for x in present if (count := neutral_atoms(structure, x))}):
        return 0.0
    each = mp2020_ev_for_each_atom(structure)
    return round(sum(-each.get(x, 0) * n for x, n in neutral.items()) / len(structure), 6) + 0.0


def unearned_ev_per_atom(structure: Structure, potential: Potential) -> float:
    """A potential that was trained on corrected energies has learnt this fault with them."""
    return 0.0 if potential.corrections == "none" else mp2020_unearned_ev_per_atom(structure)
