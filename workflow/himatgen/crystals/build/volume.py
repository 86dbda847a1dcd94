"""A starting volume from atomic volumes and bond lengths, with no potential."""

from __future__ import annotations

import numpy as np
from ase.data import covalent_radii
from pymatgen.core import Element, Structure
from pymatgen.core.structure_prediction.volume_predictor import bond_params

from himatgen.crystals.geometry import (
    ELECTRONEGATIVITY,
    Floats,
    Ints,
    distance_matrix,
    require_crystal,
)
from himatgen.errors import StructureError

# Cubic angstrom per atom at ionicity 0 and 1, from H to Pu. Fitted to Materials Project structures
# within 0.1 eV/atom of the hull (CC BY 4.0; Jain et al., APL Mater. 1, 011002) by the method in
# tests/crystals/test_volume.py. Po to Ra have no data and take 1.1 times the element above them.
_TABLE = """
H:10.9:3.6 He:16.0:12.2 Li:21.3:8.3 Be:8.2:4.9 B:5.0:8.2 C:4.9:11.7 N:11.1:9.7 O:13.6:9.7
F:17.4:12.3 Ne:18.5:18.4 Na:40.0:17.9 Mg:24.6:9.7 Al:16.8:9.8 Si:12.3:17.3 P:13.0:20.9 S:26.2:20.0
Cl:32.8:30.0 Ar:45.6:45.5 K:74.6:30.7 Ca:43.8:19.6 Sc:24.4:14.0 Ti:16.7:12.1 V:12.0:14.8
Cr:10.9:10.4 Mn:10.7:11.6 Fe:10.4:12.1 Co:10.2:7.1 Ni:10.2:6.7 Cu:11.6:9.9 Zn:14.4:14.1
Ga:17.3:12.8 Ge:16.3:18.4 As:17.0:23.5 Se:31.4:25.4 Br:37.8:38.0 Kr:47.0:18.9 Rb:85.1:37.9
Sr:57.9:24.3 Y:33.2:20.8 Zr:23.5:17.2 Nb:17.4:17.6 Mo:14.7:20.3 Tc:14.1:11.8 Ru:14.2:10.1
Rh:14.0:10.9 Pd:14.6:13.6 Ag:17.0:18.9 Cd:22.1:18.5 In:25.7:19.0 Sn:25.4:24.0 Sb:28.1:24.9
Te:42.6:23.4 I:49.3:49.3 Xe:64.9:42.2 Cs:99.8:47.5 Ba:70.5:33.1 La:43.2:24.4 Ce:36.4:23.5
Pr:39.5:24.7 Nd:38.8:22.6 Pm:34.7:27.7 Sm:35.9:21.7 Eu:43.2:22.2 Gd:34.7:20.2 Tb:33.6:21.3
Dy:32.6:19.2 Ho:32.0:19.3 Er:31.2:18.7 Tm:30.4:18.9 Yb:30.8:17.4 Lu:29.6:17.3 Hf:22.5:16.1
Ta:17.3:17.1 W:17.6:17.9 Re:14.9:14.6 Os:14.7:11.7 Ir:15.1:11.2 Pt:15.8:14.0 Au:16.3:22.2
Hg:23.8:23.7 Tl:23.5:31.3 Pb:32.6:24.1 Bi:34.4:24.8 Po:46.8:25.7 At:54.2:54.2 Rn:71.4:46.5
Fr:109.7:52.2 Ra:77.6:36.4 Ac:47.0:33.8 Th:35.8:24.2 Pa:26.2:20.4 U:24.6:23.5 Np:26.2:24.2
Pu:29.8:20.8
"""
ATOMIC_VOLUMES = np.array([(0, 0), *(x.split(":")[1:] for x in _TABLE.split())], dtype=float)
MAX_ERROR = 1.2  # of an estimated volume, as a factor


def _spread(numbers: Ints) -> float:
    return float(np.std(np.nan_to_num(ELECTRONEGATIVITY[numbers], nan=2.0)))


def ionicity(numbers: Ints) -> float:
    """The standard deviation of the atoms' electronegativities, capped at one."""
    return min(_spread(numbers), 1.0)


def composition_volume(numbers: Ints) -> float:
    """The usual volume of these atoms in cubic angstrom, whatever their arrangement."""
    ionic = ionicity(numbers)
    return float(ATOMIC_VOLUMES[numbers].sum(axis=0) @ [1 - ionic, ionic])


def contact_radii(numbers: Ints) -> Floats:
    """Radii in angstrom whose sums are the shortest bonds expected in this composition."""
    spread, radii = _spread(numbers), np.zeros(len(numbers))
    for z in np.unique(numbers):
        fitted = bond_params.get(Element.from_Z(int(z)).symbol)
        if fitted and fitted["r"] > 0:  # pymatgen's entry for argon is negative
            radius = fitted["r"] + fitted["k"] * spread
        else:  # mostly noble gases: close-packed spheres when alone, covalent in compounds
            packed = (ATOMIC_VOLUMES[z, 0] * 2**0.5) ** (1 / 3) / 2
            radius = np.interp(spread, [0, 0.5], [packed, covalent_radii[z]])
        radii[numbers == z] = radius
    return radii


def with_volume_like(changed: Structure, host: Structure) -> Structure:
    """Rescale a host that was given new elements. The estimate errs alike for both, so its error
    on the host is taken out, unless the host's own volume is far off."""
    estimate = with_plausible_volume(changed)
    error = with_plausible_volume(host).volume / host.volume
    return estimate.scale_lattice(estimate.volume / np.clip(error, 1 / MAX_ERROR, MAX_ERROR))


def with_plausible_volume(structure: Structure) -> Structure:
    """Rescale isotropically, to a blend of what the composition and the shortest bonds suggest.

    Either alone errs more: the first is blind to packing, the second to how bonds will relax.
    """
    require_crystal(structure)
    if max(structure.atomic_numbers) >= len(ATOMIC_VOLUMES):
        raise StructureError("Elements beyond Pu are not supported.")
    numbers = np.array(structure.atomic_numbers)
    radii = contact_radii(numbers)
    ratios = (distance_matrix(structure) / (radii[:, None] + radii)).min(axis=1)
    if ratios.min() < 1e-3:
        raise StructureError("Atoms overlap: two share a position, which no volume can mend.")
    typical = ratios.mean()
    by_bonds = (typical * max(ratios.min(), 0.8 * typical)) ** -0.5
    by_composition = (composition_volume(numbers) / structure.volume) ** (1 / 3)
    # The floor keeps the bonds of layers, frameworks and molecules from being crushed.
    scale = max(by_bonds ** (1 / 3) * by_composition ** (2 / 3), 0.95 / typical)
    return Structure(scale * structure.lattice.matrix, numbers.tolist(), structure.frac_coords)
