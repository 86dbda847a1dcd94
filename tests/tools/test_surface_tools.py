import itertools

import numpy as np
import pytest
from pymatgen.core import Lattice, Structure
from pymatgen.core.surface import SlabGenerator

from benches import BareBench
from himatgen.crystals.build.slabs import Surface
from himatgen.crystals.environments import find_bonds


def cubic(group, edge, species, coords):
    return Structure.from_spacegroup(group, Lattice.cubic(edge), species, coords)


SALT = cubic(225, 5.64, ["Na", "Cl"], [[0, 0, 0], [0.5, 0.5, 0.5]])
FLUORITE = cubic(225, 5.46, ["Ca", "F"], [[0, 0, 0], [0.25, 0.25, 0.25]])
BLENDE = cubic(216, 5.41, ["Zn", "S"], [[0, 0, 0], [0.25, 0.25, 0.25]])
COPPER = cubic(225, 3.61, ["Cu"], [[0, 0, 0]])
PYRITE = cubic(205, 5.42, ["Fe", "S"], [[0, 0, 0], [0.385] * 3])
SAL_AMMONIAC = cubic(215, 3.87, ["Cl", "N", "H"], [[0.5] * 3, [0] * 3, [0.154] * 3])
HAFNIA = Structure.from_spacegroup(
    14,
    Lattice.monoclinic(5.117, 5.175, 5.291, 99.2),
    ["Hf", "O", "O"],
    [[0.276, 0.04, 0.208], [0.074, 0.332, 0.347], [0.449, 0.758, 0.48]],
)
HFZRO4 = HAFNIA.copy().replace(0, "Zr").replace(1, "Zr")


def perovskite(a="Ba", b="Ti", x="OOO", edge=4.1):
    coords = [[0.5, 0.5, 0.5], [0, 0, 0], [0.5, 0, 0], [0, 0.5, 0], [0, 0, 0.5]]
    return Structure(Lattice.cubic(edge), [a, b, *x], coords)


def ask(tool, structure, **arguments):
    bench = BareBench()
    return bench(tool, structure_id=bench.add(structure), **arguments)


@pytest.mark.parametrize("rattle", [0, 0.12])
def test_the_three_places_of_fluorine_are_told_apart_and_can_be_edited(rattle):
    structure = (perovskite() * (1, 1, 2)).replace(2, "Sc").replace(8, "F")
    for site, step in enumerate(np.random.default_rng(0).uniform(-rattle, rattle, (10, 3))):
        structure.translate_sites(site, step, frac_coords=False)
    bench = BareBench()
    start = bench.add(structure)
    found = bench("local_environments", structure_id=start)
    assert found["bridges"] == {"Sc-F-Ti": 1, "Sc-O-Ti": 1, "Sc-O-Sc": 2, "Ti-O-Ti": 2}
    site = {x["bridge"]: x["indices"][0] for x in found["environments"] if "bridge" in x}
    for cation in ("Sc", "Ti"):
        second = site[f"{cation}-O-{cation}"]
        child = bench("swap_sites", structure_id=start, cause="plan", first=8, second=second)
        after = bench("local_environments", structure_id=child["structure_id"], element="F")
        assert after["bridges"] == {f"{cation}-F-{cation}": 1}
        assert "4 Ba" in after["environments"][0]["neighbours"]


def off_centre():
    return perovskite(edge=4.05).translate_sites(1, [0, 0, 0.3], frac_coords=False)


@pytest.mark.parametrize(
    ("structure", "bridges", "coordination"),
    [
        (off_centre(), {"Ti-O-Ti": 3}, {"Ba": 12, "Ti": 6, "O": 6}),
        (perovskite("Cs", "Sn", ["Br"] * 3, 5.8), {"Sn-Br-Sn": 3}, {"Cs": 12, "Sn": 6, "Br": 6}),
        (
            perovskite("Ba", "Ta", "OON"),
            {"Ta-N-Ta": 1, "Ta-O-Ta": 2},
            {"Ba": 12, "Ta": 6, "O": 6, "N": 6},
        ),
        (SALT, {"Cl(Na6)": 4}, {"Na": 6, "Cl": 6}),
        (FLUORITE, {"F(Ca4)": 8}, {"Ca": 8, "F": 4}),
        (PYRITE, {"S(Fe3)": 8}, {"Fe": 6, "S": 4}),
        (COPPER, {}, {"Cu": 12}),
    ],
)
def test_textbook_environments(structure, bridges, coordination):
    found = ask("local_environments", structure)
    assert found["bridges"] == bridges
    assert {(x["element"], x["coordination"]) for x in found["environments"]} == {
        *coordination.items()
    }


def test_a_long_answer_is_cut_and_says_so():
    structure = COPPER * (3, 3, 3)
    for site, element in enumerate(np.random.default_rng(0).choice(["Cu", "Ni", "Zn"], 108)):
        structure[site] = str(element)
    found = ask("local_environments", structure)
    assert len(found["environments"]) == 12
    assert "left out" in found["note"]
    assert ask("local_environments", structure, indices=[7])["environments"][0]["indices"] == [7]


@pytest.mark.parametrize(
    ("structure", "miller", "tasker"),
    [
        (SALT, [1, 0, 0], 1),
        (SALT, [1, 1, 0], 1),
        (SALT, [1, 1, 1], 3),
        (FLUORITE, [1, 1, 0], 1),
        (FLUORITE, [1, 1, 1], 2),
        (FLUORITE, [1, 0, 0], 3),
        (BLENDE, [1, 1, 0], 1),
        (BLENDE, [1, 1, 1], 3),
        (perovskite("Sr", "Ti", edge=3.9), [0, 0, 1], 1),
        (perovskite("La", "Al", edge=3.8), [0, 0, 1], 3),
        (perovskite("Sr", "Ti", edge=3.9), [1, 1, 0], 3),
    ],
)
def test_tasker_types_do_not_depend_on_the_cell_given(structure, miller, tasker):
    skewed = structure.get_primitive_structure() * [[1, 2, 0], [0, 1, 0], [1, 0, 3]]
    for cell in (structure, structure.get_primitive_structure(), skewed):
        found = ask("cut_slab", cell, miller=miller)
        assert found["tasker_type"] == tasker
        assert found["polarity"] == ("polar" if tasker == 3 else "non-polar")


def test_the_indices_refer_to_the_cell_that_is_named():
    primitive = Structure(2.82 * (1 - np.eye(3)), ["Na", "Cl"], [[0, 0, 0], [0.5, 0.5, 0.5]])
    standard = ask("cut_slab", primitive, miller=[1, 0, 0])
    assert standard["miller_refers_to"]["lengths_angstrom"] == [5.64] * 3
    assert sorted(map(abs, standard["miller_in_given_cell"])) == [0, 1, 1]
    # The primitive cell's (100) is the cube's (111), with half a charge to each surface atom.
    given = ask("cut_slab", primitive, miller=[1, 0, 0], cell="given")
    (cut,) = given["terminations"]
    half_a_charge = 0.5 / (0.564**2 * 3**0.5 / 4)
    assert abs(cut["compensating_charge_e_per_nm2"]) == pytest.approx(half_a_charge, abs=0.01)
    sodium_on_top = cut["top"]["outer_layer"] == "Na"
    assert (cut["compensating_charge_e_per_nm2"] < 0) == sodium_on_top


@pytest.mark.parametrize(("miller", "left"), [([1, 1, 1], 9), ([1, 0, 0], 8), ([1, 1, 0], 7)])
def test_a_metal_has_broken_bonds_and_no_polarity(miller, left):
    found = ask("cut_slab", COPPER, miller=miller)
    assert found["polarity"].startswith("not assessed")
    (cut,) = found["terminations"]
    assert cut["top"]["under_coordinated"][0].startswith(f"Cu: {left} of 12")


def test_charges_are_guessed_only_where_usual_ones_fit():
    assert ask("cut_slab", SAL_AMMONIAC, miller=[1, 1, 0])["assumed_charges"] == "Cl-1 H+1 N-3"
    mixed = (perovskite("La", "Mn", edge=3.9) * (1, 1, 2)).replace(0, "Sr")
    assert ask("cut_slab", mixed, miller=[0, 0, 1])["assumed_charges"] == "La+3 Mn+3.5 O-2 Sr+2"
    assert ask("cut_slab", PYRITE, miller=[1, 0, 0])["polarity"].startswith("not assessed")


def test_a_slab_of_hfzro4_shows_under_coordinated_hafnium():
    found = ask("cut_slab", HFZRO4, miller=[-1, 1, 1], cell="given", cif=True)
    assert found["polarity"] == "non-polar"
    assert "Hf: 6 of 7 bonds (sites 2, 3)" in found["terminations"][0]["top"]["under_coordinated"]
    slab = Structure.from_str(found["cif"], fmt="cif")
    assert (slab.reduced_formula, len(slab)) == (HFZRO4.reduced_formula, found["slab"]["atoms"])


@pytest.mark.parametrize("miller", [(0, 0, 1), (-1, 1, 1), (2, 0, -3), (1, -2, 3), (0, -2, 0)])
def test_the_figures_are_those_of_the_slab_itself(miller):
    surface = Surface(HFZRO4, miller, conventional=False)
    bulk = find_bonds(HFZRO4).coordination
    for cut in surface.terminations():
        periods = surface.periods(9)
        slab = surface.slab(cut, periods)
        heights = slab.frac_coords[:, 2] * slab.lattice.c
        dipole = np.tile(surface.charges, periods) @ heights
        charge = -100 * dipole / (periods * HFZRO4.volume)
        assert charge == pytest.approx(cut.charge_e_per_nm2, abs=0.01)
        seen = {True: set(), False: set()}
        for index, near in enumerate(slab.get_all_neighbors(2.4)):
            if len(near) != bulk[index % 12]:
                seen[heights[index] > slab.lattice.c / 2].add((index % 12, len(near)))
        for top, face in ((True, cut.top), (False, cut.bottom)):
            told = (itertools.product(x.indices, [x.coordination]) for x in face.under_coordinated)
            assert seen[top] == set(itertools.chain(*told))


@pytest.mark.parametrize(
    ("structure", "miller"), [(FLUORITE, (1, 1, 1)), (BLENDE, (1, 1, 1)), (HFZRO4, (-1, 1, 1))]
)
def test_pymatgen_finds_as_many_cuts_and_as_many_polar_ones(structure, miller):
    surface = Surface(structure, miller, conventional=False)
    ions = structure.copy().add_oxidation_state_by_site(list(surface.charges))
    theirs = SlabGenerator(ions, miller, 10, 15, center_slab=True, primitive=False).get_slabs()
    assert [cut.polar for cut in surface.terminations()] == sorted(x.is_polar() for x in theirs)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("cut_slab", {"miller": [0, 0, 0]}, "not all are 0"),
        ("cut_slab", {"miller": [10**30, 1, 0]}, "between -6 and 6"),
        ("cut_slab", {"miller": [1, 0, 0], "thickness_angstrom": 1e6}, "thickness_angstrom"),
        ("cut_slab", {"miller": [6, 5, 1], "cif": True, "thickness_angstrom": 50}, "at most 200"),
        ("local_environments", {"indices": [8]}, "0 to 7"),
        ("local_environments", {"element": "F"}, "F"),
    ],
)
def test_bad_requests_are_refused(tool, arguments, cause):
    assert cause in ask(tool, SALT, **arguments)["error"]


def test_overlapping_atoms_are_refused():
    broken = SALT.copy().append("Na", [0.01, 0, 0])
    assert "overlap" in ask("cut_slab", broken, miller=[1, 0, 0])["error"]
    assert "overlap" in ask("local_environments", broken)["error"]
