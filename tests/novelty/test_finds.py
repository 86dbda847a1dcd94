"""The joint hull, defects and solid solutions, on invented energies."""

import numpy as np
import pytest
from pymatgen.analysis.phase_diagram import PDEntry, PhaseDiagram
from pymatgen.core import Lattice, Structure

from himatgen.crystals.build.prototypes import prototype
from himatgen.crystals.cell import Cell
from himatgen.crystals.symmetry import space_group
from himatgen.references.collection import Collection
from himatgen.references.reference import Reference
from himatgen.screening.candidate import Candidate
from himatgen.screening.hull import Hull, atoms_in
from himatgen.screening.novelty.finds import finds
from himatgen.screening.novelty.search import KnownForms
from himatgen.screening.relaxed_references import ReferenceEnergy


def made(name, volume=None, **swaps):
    crystal = prototype(name).structure()
    crystal = crystal.replace_species(swaps) if swaps else crystal
    return crystal.scale_lattice(volume * len(crystal)) if volume else crystal


def changed(crystal, old, new=None, count=1, cells=(1, 1, 1)):
    cell = crystal * cells
    sites = cell.indices_from_symbol(old)[:count]
    for site in sites if new else ():
        cell.replace(site, new)
    return cell if new else cell.remove_sites(sites)


class World:
    """References with their formation energies. The elements are added."""

    def __init__(self, *compounds):
        symbols = sorted({x for crystal, _ in compounds for x in crystal.symbol_set})
        elements = [(Structure(Lattice.cubic(3), [x], [[0, 0, 0]]), 0.0) for x in symbols]
        phases = {f"ref-{x.reduced_formula}": (x, energy) for x, energy in (*elements, *compounds)}
        references = [Reference.from_structure(name, x) for name, (x, _) in phases.items()]
        self.collection = Collection.of("invented", "file", [symbols], references)
        self.energies = {
            name: ReferenceEnergy(
                formula=x.reduced_formula,
                atoms=atoms_in(x),
                status="single_point",
                hull_energy_ev_per_atom=energy - 3,
            )
            for name, (x, energy) in phases.items()
        }
        self.hull = Hull(self.energies)

    def row(self, name, crystal, e_above_hull, **fields):
        on_hull = -self.hull.locate(atoms_in(crystal), 0).e_above_hull
        return Candidate(
            candidate_id=name,
            structure_id=name,
            source="",
            status="ok",
            formula=crystal.reduced_formula,
            relaxed=Cell.from_structure(crystal),
            space_group_number=space_group(crystal)[1],
            **dict(self.hull.locate(atoms_in(crystal), on_hull + e_above_hull)),
            **{"novelty": "substitution"} | fields,
        )

    def judged(self, *rows):
        known = KnownForms(self.collection, {}, None)
        return {x.candidate_id: x for x in finds(rows, self.collection, known, self.energies, {})}

    def one(self, crystal, e_above_hull, **fields):
        return self.judged(self.row("x", crystal, e_above_hull, **fields))["x"]


NACL, KCL = made("rocksalt"), made("rocksalt", 31, Na="K")
NA3YCL6 = made("cryolite", 27, Al="Y", F="Cl")
HALIDES = World((NACL, -2.0), (made("ReO3", 33, Re="Y", O="Cl"), -2.4))
LIAL3 = made("L12", 16, Cu="Al", Au="Li")
ALLOYS = World((LIAL3, -0.1), (made("D022", 15, Ti="V"), -0.3))


def test_an_unbalanced_vacancy_cell_is_a_defect_even_below_its_parent():
    found = HALIDES.judged(
        HALIDES.row("Na", changed(NA3YCL6, "Na"), -0.07),
        HALIDES.row("Cl", changed(NA3YCL6, "Cl"), -0.05),
        HALIDES.row("whole", NA3YCL6, -0.02),
    )
    assert found["Na"].description == "Na3YCl6 with one Na vacancy in 20 sites"
    assert found["Cl"].description == "Na3YCl6 with one Cl vacancy in 20 sites"
    assert [(x.novelty, x.parent, x.charge_balanced, x.category) for x in found.values()] == [
        *[("defect", "whole", False, "derivative")] * 2,
        ("substitution", None, True, "compound"),
    ]


def test_with_no_parent_in_sight_an_unbalanced_cell_is_still_set_apart():
    assert HALIDES.one(changed(NA3YCL6, "Na"), -0.07).category == "unbalanced"


def scrambled(crystal):
    places = np.random.default_rng(0).random((len(crystal), 3))
    return Structure(crystal.lattice, crystal.species, places)


def test_a_cell_that_fell_apart_is_no_new_framework():
    salt = scrambled(changed(NACL, "Na", cells=(2, 2, 2)))
    found = HALIDES.one(salt, -0.031, novelty="new_framework")
    assert (found.novelty, found.description) == ("defect", "NaCl with one Na vacancy in 16 sites")
    start = changed(LIAL3, "Al", cells=(2, 2, 1))
    for told in {"submitted": start}, {"built_from": made("L12")}:
        cells = {name: Cell.from_structure(x) for name, x in told.items()}
        assert ALLOYS.one(scrambled(start), 0.05, **cells).novelty == "defect"
    assert ALLOYS.one(scrambled(start), 0.05).novelty == "substitution"


def test_each_kind_of_defect_is_named():
    filled = (LIAL3 * (2, 2, 2)).append("V", [0.25, 0.25, 0.25])
    swapped = changed(changed(LIAL3, "Li", "V", cells=(2, 2, 2)), "Al", "Li").replace_species(
        {"V": "Al"}
    )
    for crystal, words in [
        (changed(LIAL3, "Al", count=3, cells=(2, 2, 2)), "three Al vacancies in 32 sites"),
        (changed(LIAL3, "Li", "V", cells=(2, 2, 2)), "one V in place of one Li in 32 sites"),
        (filled, "one V added in 33 sites"),
        (swapped, "two atoms out of place in 32 sites"),
    ]:
        assert ALLOYS.one(crystal, 0.02).description == f"LiAl3 with {words}"


@pytest.mark.parametrize(("height", "grade"), [(-0.001, "solid_solution"), (-0.05, "substitution")])
def test_a_stacking_is_a_compound_only_if_it_gains_energy(height, grade):
    found = ALLOYS.one(changed(LIAL3, "Li", "V", cells=(1, 1, 3)), height)
    assert found.novelty == grade
    if grade == "solid_solution":
        assert found.description == "An ordering or stacking between LiAl3 and Al3V"
        assert (found.parent, found.parent_formula) == ("ref-LiAl3", "LiAl3")


@pytest.mark.parametrize(("height", "grade"), [(-0.03, "defect"), (-0.06, "substitution")])
def test_one_change_in_a_large_cell_needs_a_larger_gain(height, grade):
    assert ALLOYS.one(changed(LIAL3, "Al", cells=(2, 2, 2)), height).novelty == grade


def test_a_mixture_of_two_lattices_is_no_solid_solution():
    mixed = changed(NACL, "Na", "K", count=2, cells=(4, 1, 1))
    assert World((NACL, -2.0), (KCL, -2.1)).one(mixed, 0.01).novelty == "solid_solution"
    other = made("B2", 28).replace_species(
        dict(zip(made("B2").symbol_set, ["K", "Cl"], strict=True))
    )
    assert World((NACL, -2.0), (other, -2.1)).one(mixed, 0.01).novelty == "substitution"


def test_heuslers_and_double_perovskites_survive_a_small_gain():
    def b2(first, second):
        return Structure(Lattice.cubic(2.95), [first, second], [[0, 0, 0], [0.5] * 3])

    world = World((b2("Cu", "Mn"), -0.1), (b2("Cu", "Al"), -0.2))
    assert world.one(made("Heusler"), -0.008).category == "compound"
    assert world.one(made("Heusler"), 0.002).novelty == "solid_solution"
    double = made("elpasolite", 13, K="Ba", Na="Ca", Al="W", F="O")
    simple = double.copy().replace_species({"Ca": "W"})
    world = World((simple, -2.0), (made("rocksalt", Na="Ca", Cl="O"), -3.0))
    assert world.one(double, 0.01).category == "compound"


def test_the_joint_hull_is_pymatgens_and_holds_no_untrusted_candidate():
    random = np.random.default_rng(1)
    rows = [
        ALLOYS.row(str(k), changed(changed(LIAL3, "Al", "V", a, (2, 1, 1)), "Al", "Li", b), height)
        for k, (a, b, height) in enumerate(
            zip(*random.integers(1, 3, (2, 8)), random.uniform(-0.2, 0.1, 8), strict=True)
        )
    ]
    wild = rows[0].updated(candidate_id="wild", status="unreliable", e_above_hull=None)
    found = ALLOYS.judged(*rows, wild.updated(formation_energy_ev_per_atom=-5.0))
    entries = [
        PDEntry(x.atoms, (x.hull_energy_ev_per_atom + 3) * sum(x.atoms.values()))
        for x in ALLOYS.energies.values()
    ]
    own = [
        PDEntry(x.relaxed.to_structure().composition, 8 * x.formation_energy_ev_per_atom)
        for x in rows
    ]
    expected = list(map(PhaseDiagram(entries + own).get_e_above_hull, own))
    assert [found[x.candidate_id].e_above_own_hull for x in rows] == pytest.approx(
        expected, abs=1e-5
    )
    assert max(expected) > max(x.e_above_hull for x in rows)
    assert found["wild"].e_above_own_hull is None


def test_a_new_form_of_a_known_formula_is_measured_against_the_best_known_one():
    found = ALLOYS.one(made("D019", 16).replace_species(_as_lial3("D019")), -0.03)
    assert (found.category, found.best_known_form) == ("polymorph", "ref-LiAl3")
    assert found.e_above_known_form == pytest.approx(-0.03)


def test_a_stable_formula_is_no_defect_of_a_larger_one():
    filled = made("elpasolite", 30, K="Cs", Na="Ge", Al="Ge", F="Cl")
    ordered_vacancies = changed(filled, "Ge")
    known = World((ordered_vacancies, -1.6), (scrambled(filled), -1.7))
    assert known.one(filled, 0.002).category == "polymorph"
    assert World((ordered_vacancies, -1.6)).one(filled, 0.002).novelty == "defect"


def _as_lial3(name):
    return {x.symbol: "Li" if n < 3 else "Al" for x, n in made(name).composition.items()}


def test_a_type_is_named_only_if_the_elements_pair_off():
    world = World((LIAL3, -0.1), (KCL, -2.0))
    told = {"nearest_known": "ref-LiAl3"}
    assert (
        world.one(made("L12", Cu="K", Au="Li"), 0, **told).description == "LiAl3 type (ref-LiAl3)"
    )
    stacked = world.one(made("D022", Al="K", Ti="Li"), 0, **told)
    assert stacked.description == "Related to the framework or lattice of LiAl3 (ref-LiAl3)"


def test_any_cell_and_order_gives_the_same_verdicts():
    random = np.random.default_rng(2)
    crystals = {
        "whole": (NA3YCL6, -0.02),
        "vacancy": (changed(NA3YCL6, "Na", cells=(2, 1, 1)), -0.03),
        "doped": (changed(NACL, "Na", "Y", cells=(2, 2, 3)), 0.04),
    }

    def verdicts(disguise, order):
        rows = [HALIDES.row(name, disguise(crystals[name][0]), crystals[name][1]) for name in order]
        return {
            name: (x.novelty, x.description, x.parent, x.category, round(x.e_above_own_hull, 5))
            for name, x in HALIDES.judged(*rows).items()
        }

    def disguised(crystal):
        large = crystal * (
            np.diag(random.permutation([2, 1, 1])) + np.triu(np.ones((3, 3), int), 1)
        )
        large.translate_sites(range(len(large)), random.random(3))
        return Structure.from_sites([large[k] for k in random.permutation(len(large))])

    expected = verdicts(lambda crystal: crystal, list(crystals))
    assert [x[0] for x in expected.values()] == ["substitution", "defect", "defect"]
    for _ in range(3):
        assert verdicts(disguised, random.permutation(list(crystals)).tolist()) == expected
