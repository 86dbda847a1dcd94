import random

import pytest
from pymatgen.analysis.phase_diagram import PDEntry, PhaseDiagram
from pymatgen.core import Composition

from himatgen.screening.hull import Hull, NoReferenceError
from himatgen.screening.relaxed_references import ReferenceEnergy


def phase(energy, **atoms):
    formula = Composition(atoms).reduced_formula
    return ReferenceEnergy(
        formula=formula, atoms=atoms, status="converged", hull_energy_ev_per_atom=energy
    )


ENERGIES = {"al": phase(-3.0, Al=1), "li": phase(-2.0, Li=2), "lial": phase(-2.7, Al=2, Li=2)}


def test_a_worked_example():
    position = Hull(ENERGIES).locate({"Al": 3, "Li": 1}, -2.8)
    assert position.e_above_hull == pytest.approx(0.05)
    assert position.formation_energy_ev_per_atom == pytest.approx(-0.05)
    assert position.decomposition == {"Al": 0.5, "LiAl": 0.5}
    assert position.competing_phases == {"al": 0.5, "lial": 0.5}


def test_a_candidate_below_the_hull_is_negative_and_does_not_move_it():
    hull = Hull(ENERGIES)
    assert hull.locate({"Al": 3, "Li": 1}, -3.0).e_above_hull == pytest.approx(-0.15)
    assert hull.locate({"Al": 3, "Li": 1}, -2.8).e_above_hull == pytest.approx(0.05)


def test_an_element_or_system_with_no_reference_gives_no_number():
    with pytest.raises(NoReferenceError, match="energy for V"):
        Hull(ENERGIES | {"alv": phase(-7.0, Al=1, V=1)}).locate({"Al": 1, "V": 1}, -7.0)
    with pytest.raises(NoReferenceError, match="why not"):
        Hull(ENERGIES, {"Al-Li": "why not"}).locate({"Li": 1, "Al": 1}, -7.0)


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_pymatgen(seed):
    rng = random.Random(seed)
    elements = ["Al", "Cu", "Li", "Mg"]

    def draw():
        chosen = rng.sample(elements, rng.randint(2, 4))
        return phase(rng.uniform(-4.6, -3.8), **{e: rng.randint(1, 6) for e in chosen})

    def entry(item):
        return PDEntry(
            Composition(item.atoms), item.hull_energy_ev_per_atom * sum(item.atoms.values())
        )

    energies = {e: phase(rng.uniform(-4.2, -3.8), **{e: 1}) for e in elements}
    energies |= {f"r{n}": draw() for n in range(40)}
    hull, diagram = Hull(energies), PhaseDiagram([entry(item) for item in energies.values()])
    for item in (*(draw() for _ in range(20)), *energies.values()):
        wanted = diagram.get_e_above_hull(entry(item), allow_negative=True)
        found = hull.locate(item.atoms, item.hull_energy_ev_per_atom)
        assert found.e_above_hull == pytest.approx(wanted, abs=2e-6)


def test_a_reference_with_no_energy_leaves_its_systems_without_a_hull():
    hull = Hull(ENERGIES | {"v": phase(-9.0, V=1), "lost": phase(None, Al=3, V=1)})
    for atoms in ({"Al": 1, "V": 1}, {"Al": 1, "Li": 1, "V": 1}):
        with pytest.raises(NoReferenceError, match=r"lost \(Al3V\) has no energy"):
            hull.locate(atoms, -7.0)
    assert hull.locate({"Al": 1, "Li": 1}, -2.7).e_above_hull == 0
