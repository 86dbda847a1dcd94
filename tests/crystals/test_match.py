import itertools

import numpy as np
import pandas as pd
import pytest
from pymatgen.core import Lattice, Structure
from scipy.spatial.transform import Rotation

from himatgen.crystals.build import edit
from himatgen.crystals.build.orderings import orderings
from himatgen.crystals.compare.match import Matchable, groups, same_structure

FCC = np.array([[0, 2.1, 2.1], [2.1, 0, 2.1], [2.1, 2.1, 0]])
PAIR = [[0, 0, 0], [0.5, 0.5, 0.5]]
SALT = Structure(FCC, ["Mg", "O"], PAIR)


def disguised(structure, rng):
    larger = edit.supercell(structure, [[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    larger = edit.rattle(edit.strain(larger, rng.uniform(-0.02, 0.02, 6)), 0.035, seed=0)
    order = rng.permutation(len(larger))
    return Structure(
        larger.lattice.matrix @ Rotation.random(rng=rng).as_matrix(),
        [larger[int(i)].specie for i in order],
        larger.frac_coords[order] + rng.random(3),
    )


def test_known_crystals_match_their_disguises(shared_data):
    table, rng = pd.read_parquet(shared_data / "mp_structures.parquet"), np.random.default_rng(0)
    for row in table[table.nsites <= 40].sample(40, random_state=0).itertuples():
        known = Structure(row.lattice, row.species.tolist(), row.frac_coords.reshape(-1, 3))
        assert same_structure(known, disguised(known, rng)), row.material_id


def test_setting_and_charges_do_not_matter():
    assert same_structure(SALT, disguised(SALT, np.random.default_rng(0)))
    assert same_structure(SALT, Structure(FCC, ["Mg2+", "O2-"], PAIR))


def test_other_crystals_differ():
    assert not same_structure(SALT, edit.substitute(SALT, {"Mg": "Ca"}))
    assert not same_structure(SALT, Structure(Lattice.cubic(2.7), ["Mg", "O"], PAIR))
    found = orderings(SALT, "Mg", "Ca", 2, 4, 10)
    assert groups([Matchable(s) for s in found]) == [[0], [1], [2], [3], [4]]


def test_near_twins_match_on_either_side_of_the_reduction_tolerance():
    def dimerised(shift):
        return Structure(np.diag([3, 3, 6]), ["Po", "Po"], [[0, 0, 0], [0, 0, 0.5 + shift / 6]])

    chain = [dimerised(shift) for shift in np.arange(0, 0.5, 0.05)]
    assert all(same_structure(a, b) for a, b in itertools.pairwise(chain))
    assert not same_structure(chain[0], chain[-1])


def test_groups_are_components_in_any_order():
    boxes = [Structure(np.diag([3, 3, c]), ["Po"], [[0, 0, 0]]) for c in (3, 3.7, 4.5, 9)]
    items = [Matchable(structure) for structure in boxes]
    assert not items[0].matches(items[2])
    for order in itertools.permutations(range(4)):
        found = groups([items[i] for i in order])
        assert sorted(sorted(order[i] for i in group) for group in found) == [[0, 1, 2], [3]]


@pytest.mark.parametrize(
    ("site", "replacement", "count", "cells", "expected"),
    [
        ({"Mg": 0.5, "Ca": 0.5}, "Ca", 2, 4, True),
        ({"Mg": 0.7, "Ca": 0.3}, "Ca", 1, 3, True),
        ({"Mg": 0.5, "Ca": 0.5}, "Ca", 8, 16, True),
        ({"Mg": 0.75}, None, 1, 4, True),
        ({"Mg": 0.5, "Ca": 0.5}, "Ca", 1, 4, False),
        ({"Mg": 0.5, "Ca": 0.5}, "Sr", 2, 4, False),
        ({"Mg": 0.75}, None, 2, 4, False),
    ],
)
def test_orderings_of_a_disordered_reference(site, replacement, count, cells, expected):
    reference = Matchable(Structure(FCC, [site, "O"], PAIR) * (1, 2, 1))
    for structure in orderings(SALT, "Mg", replacement, count, cells, 4):
        candidate = Matchable(structure)
        assert candidate.matches(reference) is reference.matches(candidate) is expected


def test_an_ordering_needs_the_same_framework():
    blende = Structure(FCC, [{"Mg": 0.5, "Ca": 0.5}, "O"], [[0, 0, 0], [0.25, 0.25, 0.25]])
    assert not same_structure(orderings(SALT, "Mg", "Ca", 1, 2, 1)[0], blende)
    assert same_structure(blende, blende * (2, 1, 1))


@pytest.mark.parametrize("scaling", [[3, 4, 5], [1, 1, 40]])
def test_large_strained_orderings(scaling):
    alloy = Matchable(Structure(FCC, [{"Al": 0.5, "Li": 0.5}], PAIR[:1]))
    host = edit.supercell(Structure(FCC, ["Al"], PAIR[:1]), scaling)
    half = np.random.default_rng(0).permutation(len(host))[::2]
    ordered = edit.strain(edit.replace_sites(host, half, "Li"), [0.04, -0.02, 0, 0.02, 0, 0])
    assert Matchable(edit.rattle(ordered, 0.1, seed=0)).matches(alloy)
    assert not Matchable(edit.rattle(ordered, 1.0, seed=0)).matches(alloy)


def test_needle_like_cells():
    stack = edit.replace_sites(edit.supercell(SALT, [1, 1, 30]), range(15), "Ca")
    assert same_structure(stack, edit.rattle(edit.strain(stack, [0.02] * 6), 0.1, seed=0))
    assert not same_structure(stack, edit.swap_sites(stack, 3, 20))
