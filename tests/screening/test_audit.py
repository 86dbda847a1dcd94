import pytest
from pymatgen.core import Lattice, Structure

from himatgen.config import AuditConfig, RelaxationConfig
from himatgen.crystals.cell import Cell
from himatgen.errors import StructureError
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import resolve_potential
from himatgen.screening import audit
from himatgen.screening.candidate import Candidate
from himatgen.screening.phonons import supercell_repeats
from himatgen.screening.predict import Properties
from toy import ToyRelaxer, cubic


def row(name, structure=None, **fields):
    cell = Cell.from_structure(structure) if structure else None
    return Candidate(
        candidate_id=name, structure_id=name, source="", status="ok", relaxed=cell, **fields
    )


@pytest.fixture(scope="module")
def sevennet(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    settings = RelaxationConfig(fmax_ev_per_angstrom=audit.PHONON_FMAX_EV_PER_ANGSTROM)
    potential = resolve_potential("sevennet-l3i5", {}, cache)
    with Relaxer(potential, settings, cache=cache, workers=1) as relaxer:
        yield relaxer


def test_silicon_passes(sevennet):
    lattice = Lattice([[0, 2.73, 2.73], [2.73, 0, 2.73], [2.73, 2.73, 0]])
    silicon = Structure(lattice, ["Si", "Si"], [[0] * 3, [0.25] * 3])
    found = audit.with_phonons_and_moduli(row("Si", silicon), sevennet)
    assert found.phonon_stable is True
    assert 1 < found.min_frequency_thz < 5  # the transverse acoustic branch
    # Measured, they are 98 and 66 GPa. PBE is softer, and the potential softer still in shear.
    assert found.elastic_stable is True
    assert found.bulk_modulus_potential_gpa == pytest.approx(92, abs=3)
    assert found.shear_modulus_potential_gpa == pytest.approx(48, abs=3)


def test_cubic_cesium_tin_bromide_fails(sevennet):
    sites = [[0, 0, 0], [0.5, 0.5, 0.5], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]]
    perovskite = cubic(5.85, ["Cs", "Sn", "Br", "Br", "Br"], sites)
    found = audit.with_phonons_and_moduli(row("CsSnBr3", perovskite), sevennet)
    assert found.phonon_stable is False
    assert found.min_frequency_thz == pytest.approx(-0.57, abs=0.15)


def test_supercells_are_even_and_bounded():
    assert supercell_repeats(cubic(5.9, ["Al"] * 4)) == [2, 2, 2]
    assert supercell_repeats(cubic(3.9, ["Al"] * 4) * (4, 1, 1)) == [1, 2, 4]
    with pytest.raises(StructureError, match="exceeds 250 atoms"):
        supercell_repeats(cubic(4, ["Al"] * 4) * (1, 6, 6))


def test_the_budget_follows_the_shortlist():
    formulas = (f"LiAl{n}" for n in range(2, 20))

    def placed(name, category, joint, formula=None, **fields):
        found = {"e_above_hull": -0.1, "e_above_own_hull": joint, "category": category}
        return row(name, formula=formula or next(formulas), **found | fields)

    wanted = [
        placed("likelier", "compound", 0.004, "LiAl"),
        placed("on the hull", "compound", 0.0),
        placed("deeper but beaten", "compound", 0.05, e_above_hull=-0.2),
        placed("polymorph", "polymorph", 0.0),
        placed("off target", "compound", 0.0),
        placed("second form", "compound", 0.02, "LiAl"),
        placed("tilted", "derivative", 0.0, novelty="distortion"),
        placed("known", "known", 0.0),
    ]
    others = [
        placed("twin", "compound", 0.0, duplicate_of="likelier"),
        placed("high", "compound", 0.11, e_above_hull=0.11),
        placed("vacancy", "derivative", 0.0, e_above_hull=-0.3, novelty="defect"),
        row("failed"),
    ]
    told = {"likelier": {"p_stable": 0.99}, "off target": {"meets_conditions": False}}
    predicted = {
        name: Properties(
            candidate_id=name, predictions={}, **{"p_stable": 0.9} | told.get(name, {})
        )
        for name in (x.candidate_id for x in wanted)
    }
    for budget in 0, 2, 20:
        chosen = audit.chosen([*others, *wanted[::-1]], predicted, AuditConfig(budget=budget))
        assert chosen == wanted[:budget]


def test_the_second_potential_is_judged_on_its_own_hull(lab):
    class Shifted(ToyRelaxer):
        """Another zero of energy, which a hull of its own cancels."""

        def relax(self, cell):
            found = super().relax(cell)
            return found.model_copy(update={"energy_ev_per_atom": found.energy_ev_per_atom - 3})

    structure = cubic(4.1, ["Li", "Al", "Al", "V"])
    first = lab.hull.locate(
        {"Al": 2, "Li": 1, "V": 1},
        ToyRelaxer().relax(Cell.from_structure(structure)).energy_ev_per_atom,
    )
    [found] = audit.with_second_opinion([row("a", structure)], lab.collection, Shifted())
    assert found.second_e_above_hull == pytest.approx(first.e_above_hull, abs=0.02)
    assert first.e_above_hull > 0.05
