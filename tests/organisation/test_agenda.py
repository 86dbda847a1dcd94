"""Where the rule-based agents spend the budget in one chemical system."""

from collections import Counter

import pytest

from himatgen.agents.rules.backend import RulesBackend
from himatgen.agents.write_briefing import make_briefing
from himatgen.config import AgentsConfig
from himatgen.organisation.phase import representative_phase
from himatgen.organisation.schedule import DESIGNS
from himatgen.organisation.stage import Stage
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
    monkeypatch.setattr("himatgen.agents.rules.agenda.PER_SITE", 0)
    relaxer = Landscape(lab)
    together = phases(lab, "himatgen", 30, relaxer, count=1)
    assert set(together.charged) == set(phases(lab, "substitution", 10, None).charged)
    assert len(relaxer.relaxed) == len({call.agent for call in together.calls}) == 10


@pytest.mark.parametrize("method", ["himatgen", "single"])
def test_the_search_goes_where_the_hull_was_lowered(lab, method):
    plain, led = (phases(lab, method, 30, Landscape(lab, x)).evidence() for x in (None, DEEP))
    there = [item for item in led if item.formula == "LiAl2V"]
    assert len(there) > sum(item.formula == "LiAl2V" for item in plain)
    # The toy gains nothing by a rattle, so that copy is not handed in.
    [rattled] = [item for item in led if item.built_by.count("relax") == 2]
    assert (rattled in there, rattled.submitted) == (True, False)
    assert not any("order_sites" in item.built_by for item in led)


def test_the_budget_follows_whoever_lowers_the_hull(lab):
    evidence = phases(lab, "himatgen", 30, Landscape(lab, DEEP)).evidence()
    finders = {x.agent for x in evidence if x.e_above_hull < 0 and "-1-" in x.structure_id}
    spent = Counter(item.agent for item in evidence)
    assert spent.total() == 30
    assert min(spent[agent] for agent in finders) > 3 >= min(spent.values()) > 0
