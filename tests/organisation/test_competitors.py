"""Which binaries the rules try, in case the references lack them."""

from types import SimpleNamespace

import pytest

from himatgen.agents.briefing import Briefing, Template
from himatgen.agents.rules.competitors import competitors
from himatgen.config.tasks import load_task
from himatgen.crystals.chemistry import atoms_of
from himatgen.tools.substitution import Analogue

GUESSES = {
    ("Ca", "P"): {"Ca21P20": -1.0, "Ca2P2": -1.0, "Ca5P3": -1.4, "Ca9P": -7.0},
    ("Ca", "K"): {"KCa2": -3.0, "KCa": -3.1},
    ("K", "P"): {},
    ("I", "P"): {"PI3": -1.0},
    ("Ca", "I"): {"CaI": -1.0},
    ("I", "K"): {"KI": -1.0},
}


def due(results, task="Ca-K-P", tried=()):
    def analogues(pair, count, one_for_each_formula):
        for gives, score in list(GUESSES[tuple(sorted(pair))].items())[:count]:
            host = {"reference_id": gives, "its_formula": gives, "substitute": {}}
            yield Analogue(**host, gives=gives, log_likelihood=score, tried=gives in tried), ""

    known = [Template(name="CaP", atoms=atoms_of("CaP"), e_above_hull=0)]
    known += [Template(name="high", atoms=atoms_of("Ca5P3"), e_above_hull=0.2)]
    briefing = Briefing(
        task=load_task(task), collection="", potential="", references=known, prototypes=()
    )
    found = competitors(SimpleNamespace(analogues=analogues), briefing, results)
    return [option.idea.formula for option in found]


@pytest.mark.parametrize(
    ("results", "expected"), [(4, []), (5, ["Ca5P3"]), (500, ["Ca5P3", "KCa2", "Ca21P20"])]
)
def test_the_likely_ones_in_the_widest_gaps_of_the_hull_come_first(results, expected):
    assert due(results) == expected


def test_one_that_was_tried_keeps_its_place():
    assert due(10, tried=["Ca5P3"]) == ["KCa2"]


def test_a_binary_system_has_none():
    assert due(500, "Ca-P") == []


def test_an_unbalanced_halide_is_not_tried_nor_a_binary_with_no_metal():
    assert due(500, "Ca-I-K") == ["KI", "KCa2"]
    assert due(500, "I-K-P") == ["KI"]
