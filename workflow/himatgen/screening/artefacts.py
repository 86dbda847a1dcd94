"""A potential can come to rest in a hole: a geometry far from its training data and far too low."""

from pymatgen.core import Structure

from himatgen.crystals.geometry import geometry_problem, neighbours
from himatgen.potentials.results import Relaxation

# Two oxygen atoms are either bonded, as in a peroxide, or apart, as in a nitrate. In between,
# SevenNet-l3i5 binds O2 molecules to each other by a spurious 0.4 eV/atom.
OXYGEN_GAP_ANGSTROM = (1.65, 2.0)


def _oxygen_problem(structure: Structure) -> str | None:
    if not (oxygen := [site for site in structure if site.specie.symbol == "O"]):
        return None
    low, high = OXYGEN_GAP_ANGSTROM
    vectors = neighbours(Structure.from_sites(oxygen), high)[2]
    if (longest := (vectors**2).sum(axis=1).max(initial=0) ** 0.5) > low:
        return f"Two O atoms lie {longest:.2f} angstrom apart, neither bonded nor separate."
    return None


def checked(result: Relaxation, began_valid: bool = True) -> Relaxation:
    """The result, unless its geometry shows that its energy means nothing.

    `began_valid` is false for a real reference that is larger or emptier than a candidate may be.
    """
    if result.cell is None:
        return result
    structure = result.cell.to_structure()
    if problem := (began_valid and geometry_problem(structure)) or _oxygen_problem(structure):
        reason = result.reason or f"It collapsed into a hole of the potential. {problem}"
        return Relaxation(status="failed", reason=reason, force_calls=result.force_calls)
    return result
