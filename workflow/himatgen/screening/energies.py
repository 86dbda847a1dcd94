"""The one place where a potential's energy becomes an energy on the hull."""

import warnings

from pymatgen.analysis.compatibility import MaterialsProject2020Compatibility
from pymatgen.core import Structure
from pymatgen.entries.computed_entries import ComputedStructureEntry

from himatgen.potentials.spec import Potential

_MP2020 = MaterialsProject2020Compatibility(check_potcar=False)

# Common among candidates. MP2020 then corrects the most electronegative element, as MP does.
warnings.filterwarnings("ignore", "Failed to guess oxidation states")


def hull_energy_ev_per_atom(
    structure: Structure, energy_ev_per_atom: float, potential: Potential
) -> float:
    """The energy with MP2020 corrections, if the potential's training data lacked them."""
    if potential.corrections != "mp2020":
        return energy_ev_per_atom
    # The potential learned MP's own runs, so it stands for a run with the U values that MP uses.
    elements = sorted(structure.composition.elements, key=lambda element: element.X)
    u_values = _MP2020.u_settings.get(elements[-1].symbol, {})
    hubbards = {e.symbol: u_values[e.symbol] for e in elements if u_values.get(e.symbol)}
    entry = ComputedStructureEntry(
        structure,
        energy_ev_per_atom * len(structure),
        parameters={"run_type": "GGA+U" if hubbards else "GGA", "hubbards": hubbards},
    )
    # Unlike process_entry, this raises on an entry that it cannot correct.
    correction_ev = sum(adjustment.value for adjustment in _MP2020.get_adjustments(entry))
    return energy_ev_per_atom + correction_ev / len(structure)
