"""Where the rule-based agents spend the budget in one chemical system."""

import json

import pytest

from himatgen.agents.domains import domains
from himatgen.agents.messages import Idea
from himatgen.agents.rules.backend import RulesBackend
from himatgen.agents.rules.options import Option, Standing, worth
from himatgen.agents.rules.strategies import STRATEGIES
from himatgen.agents.write_briefing import make_briefing
from himatgen.config import AgentsConfig
from himatgen.config.tasks import load_task
from himatgen.organisation.phase import representative_phase
from himatgen.organisation.roster import Roster
from himatgen.organisation.schedule import DESIGNS
from himatgen.organisation.shifts import shares_of, shifts_of
from himatgen.organisation.stage import Stage
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.ledger import Ledger
from toy import ToyRelaxer

DEEP = {"Al": 2, "Li": 1, "V": 1}


class Landscape(ToyRelaxer):
    """Every ternary lies equally far above the hull, but for one formula below it, if given."""

    def __init__(self, lab, deep=None):
        super().__init__()
        self.hull, self.deep = lab.hull, deep

    def relax(self, cell):
        found = super().relax(cell)
        composition = found.cell.to_structure().composition.reduced_composition
        atoms = {element.symbol: int(n) for element, n in composition.items()}
        energy = (-0.05 if atoms == self.deep else 0.3) - self.hull.locate(atoms, 0).e_above_hull
        return found.model_copy(update={"energy_ev_per_atom": energy})


def phases(lab, method, budget, relaxer, count=3):
    design, ledger, briefing = DESIGNS[method], Ledger(), make_briefing(lab)
    for name in design.phases[:count]:
        stage = Stage(name, briefing, [], RulesBackend(AgentsConfig()), 0, 0, design)
        ledger = representative_phase(stage, budget, lab, relaxer, ledger)
    return ledger


def test_ten_representatives_try_the_controls_first_guesses_and_none_twice(lab, monkeypatch):
    # With so small a collection every guess is a long shot, and those are ranked by size too.
    monkeypatch.setattr("himatgen.agents.rules.options.PER_SITE", 0)
    relaxer = Landscape(lab)
    together = phases(lab, "himatgen", 30, relaxer, count=1)
    assert set(together.charged) == set(phases(lab, "substitution", 10, None).charged)
    assert len(relaxer.relaxed) == len({call.agent for call in together.calls}) == 10


@pytest.mark.parametrize("method", ["himatgen", "single"])
def test_the_search_goes_where_the_hull_was_lowered(lab, method):
    plain, led = (phases(lab, method, 21, Landscape(lab, x)).evidence() for x in (None, DEEP))
    there = [item for item in led if item.formula == "LiAl2V"]
    assert len(there) > sum(item.formula == "LiAl2V" for item in plain)
    # The toy gains nothing by a rattle, so that copy is not handed in.
    [rattled] = [item for item in led if item.built_by.count("relax") == 2]
    assert (rattled in there, rattled.submitted) == (True, False)
    assert not any("order_sites" in item.built_by for item in led)


@pytest.mark.parametrize("method", ["himatgen", "single"])
def test_a_few_units_go_to_binaries_that_the_references_lack(lab, method, monkeypatch):
    monkeypatch.setattr("himatgen.agents.rules.competitors.LONG_SHOT", -100)  # So few hosts.
    results = phases(lab, method, 21, Landscape(lab)).evidence()
    binaries = [item for item in results if len(item.atoms) == 2]
    assert 0 < len(binaries) <= len(results) / 5
    assert all(item.submitted for item in binaries)


def test_the_budget_follows_whoever_lowers_the_hull(lab):
    ledger = phases(lab, "himatgen", 45, Landscape(lab, DEEP), count=2)
    finders = {x.agent for x in ledger.evidence() if x.e_above_hull < 0 and "-1-" in x.structure_id}
    shares = {}
    for call in (call for call in ledger.calls if "-2-" in call.result_id):
        shares.setdefault(call.agent, call.result["budget_left"])
    assert sorted(shares.values()) == [1] * 9 + [6]
    assert max(shares, key=shares.get) in finders


@pytest.mark.parametrize("method", ["himatgen", "single"])
def test_structure_searches_start_at_the_formula_that_lowers_the_hull(lab, method):
    ledger = phases(lab, method, 48, Landscape(lab, DEEP))
    calls = [json.loads(x.arguments) for x in ledger.calls if "single_points" in x.result]
    assert "LiAl2V" in [calls[0]["formula"], *calls[0]["rivals"]]
    assert 45 <= ledger.spent <= 48


@pytest.mark.parametrize("method", ["himatgen", "single", "substitution"])
def test_a_task_of_one_formula_gets_that_formula_alone(lab, method):
    narrow = Laboratory(load_task("LiAl2V"), lab.collection, lab.references)
    ledger = phases(narrow, method, 9, ToyRelaxer())
    entries = (ledger.lineage(x.structure_id)[-1] for x in ledger.submissions.values())
    assert {entry.cell.to_structure().reduced_formula for entry in entries} == {"LiAl2V"}
    assert bool(ledger.samples) == (method != "substitution")


@pytest.mark.parametrize(
    ("units", "sizes"),
    [
        ([1] * 10, [10]),
        ([2] * 10, [5, 5]),
        ([5] * 10, [2, 3, 2, 3]),
        ([11, 11, 1, 1, 1, 11, 1, 1, 1, 11], [1, 4, 2, 3]),
        ([50], [1]),
        ([0] * 10, [10]),
    ],
)
def test_a_shift_has_enough_units_for_a_search(units, sizes):
    shifts = shifts_of(units)
    assert [len(shift) for shift in shifts] == sizes
    assert [holder for shift in shifts for holder in shift] == list(range(len(units)))


def test_a_find_is_credited_to_whoever_came_first_and_not_to_a_rattle_of_it(lab):
    members = Roster(0, False).representatives
    item = phases(lab, "single", 3, Landscape(lab), count=1).evidence()[0]

    def largest_share(gain):
        portfolio = [
            item.model_copy(update={"agent": x.name, "e_above_hull": -0.1, "e_above_joint_hull": h})
            for x, h in zip(members[:2], [gain, 0], strict=True)
        ]
        units = shares_of(40, members, portfolio, lab.task, 2, 3)
        return units.index(max(units))

    assert (largest_share(0.0001), largest_share(0.01)) == (0, 1)


def test_a_later_shift_takes_up_the_race_where_the_earlier_one_left_it(lab):
    ledger = phases(lab, "himatgen", 96, Landscape(lab, DEEP), count=2)
    calls = [x for x in ledger.calls if "single_points" in x.result and "-2-" in x.result_id]
    earlier, later = (set(call.result["at_most_above_joint_hull"]) for call in calls[:2])
    assert calls[0].agent != calls[1].agent
    assert earlier < later


def test_one_wrong_structure_does_not_bury_a_likely_analogue_of_its_formula():
    likely = Option(Idea(formula="LiAlV", start="reference", template="a"), "LiAlV", -1.0, "")
    other = likely._replace(log_likelihood=-3.0)
    untried = Standing(0.1, None, 0, 0, False)
    assert worth(likely, Standing(0.7, "s", 1, 0, False), 1) > worth(other, untried, 1)


def test_the_domains_take_different_options():
    def taker(option, standing):
        return next(name for name, x in STRATEGIES.items() if x.wants(option, standing))

    near, untried = Standing(0.03, "s", 1, 0, False), Standing(0.1, None, 0, 0, False)
    rattle = Idea(formula="Li2Al4V2", start="structure", template="s")
    assert taker(Option(rattle, "LiAl2V", -3, ""), near) == "defects"
    assert taker(Option(None, "K2PbO9", -9, ""), untried) == "composition"
    assert taker(Option(None, "K2PbO9", -4, ""), untried) == "data"
    assert taker(Option(None, "K2PbO9", -4, ""), near) == "symmetry"
    assert taker(Option(None, "K2PbO3", -4, ""), near) == "synthesis"
    assert taker(Option(None, "K2PbO3", -4, ""), near._replace(searches=1)) == "kinetics"
    assert taker(Option(None, "K2PbO3", -4, ""), near._replace(height=0)) == "thermodynamics"
    assert STRATEGIES.keys() == {domain.name for domain in domains()}
