"""The structure search as a tool: what it finds with a real potential, and what it is charged."""

import json
from collections import Counter

import pytest

from himatgen.config import RelaxationConfig
from himatgen.config.references import ReferencesConfig
from himatgen.config.tasks import load_task
from himatgen.config.tasks.names import lowest_terms
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.results import Relaxation
from himatgen.potentials.spec import resolve_potential
from himatgen.references.analogues import Analogues
from himatgen.references.load import load_collection
from himatgen.screening.hull import atoms_in
from himatgen.screening.relaxed_references import RelaxedReferences
from himatgen.tools.catalogue import call_tool
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.ledger import Ledger
from himatgen.tools.workbench import Assignment, Workbench
from toy import ToyRelaxer


def search(lab, relaxer, share, ledger=None, phase=1, seed=0, **arguments):
    assignment = Assignment("data", "data", phase, share, (), {}, (), seed)
    bench = Workbench(lab, relaxer, ledger or Ledger(), assignment)
    return call_tool(bench, "search_formula", json.dumps(arguments)), bench.ledger()


def test_it_finds_a_perovskite_with_no_host_and_no_reference(tmp_path, monkeypatch):
    monkeypatch.setattr(Analogues, "frameworks", lambda *_: iter(()))
    task = load_task("KMgF3").model_copy(update={"max_sites": 10})
    collection = load_collection(ReferencesConfig(source="demo"), [task.elements], tmp_path)
    potential, settings = resolve_potential("sevennet-l3i5", {}, tmp_path), RelaxationConfig()
    references = RelaxedReferences(
        collection=collection.info,
        potential=potential,
        settings=settings,
        energies={},
        uncovered={},
    )
    lab = Laboratory(task, collection, references)
    with Relaxer(potential, settings, cache=tmp_path, workers=1) as relaxer:
        result, ledger = search(lab, relaxer, 4, formula="KMgF3", units=4)
        # The second time every energy comes from the cache.
        assert search(lab, relaxer, 4, formula="KMgF3", units=4) == (result, ledger)
    [row] = result["structures"]
    assert (row["space_group"], row["formula"]) == ("Pm-3m", "KMgF3")
    assert [x.structure_id for x in ledger.submissions.values()] == [row["structure_id"]]
    assert max(len(cell.numbers) for cell in ledger.samples) <= 10
    assert sum(ledger.atom_force_calls.values()) > sum(len(x.numbers) for x in ledger.samples)


@pytest.mark.parametrize(("share", "units"), [(1, 6), (3, 2), (3, 50)])
def test_all_that_it_evaluates_is_charged_and_within_its_units(lab, few_trials, share, units):
    relaxer = ToyRelaxer()
    result, ledger = search(lab, relaxer, share, formula="LiAl2V", units=units)
    relaxed = {cell.key for cell in relaxer.relaxed}
    points = {cell.key for cell in relaxer.evaluated} - relaxed
    assert len(relaxed) == len(result["structures"]) == 1
    assert min(share, units) - 0.2 <= 1 + len(points) / 10 <= ledger.spent <= min(share, units)


class OneLowFormula(ToyRelaxer):
    """LiAl2V lies below the hull, and every other ternary far above it."""

    def __init__(self, hull):
        super().__init__()
        self.hull = hull

    def _placed(self, found, cell):
        atoms = lowest_terms(atoms_in(cell.to_structure()))
        height = -0.02 if atoms == {"Li": 1, "Al": 2, "V": 1} else 0.4
        energy = height - self.hull.locate(atoms, 0).e_above_hull
        return found.model_copy(update={"energy_ev_per_atom": energy})

    def evaluate(self, cell):
        return self._placed(super().evaluate(cell), cell)

    def relax(self, cell):
        return self._placed(super().relax(cell), cell)


def test_rivals_each_get_a_round_and_the_rest_goes_to_the_lowest(lab, few_trials):
    rivals = ["LiAl2V", "Li2AlV", "Li2Al2V2"]
    relaxer = OneLowFormula(lab.hull)
    result, ledger = search(lab, relaxer, 3, formula="LiAlV", rivals=rivals, units=3)
    samples = Counter(cell.to_structure().reduced_formula for cell in ledger.samples)
    assert samples.keys() == {"LiAlV", "LiAl2V", "Li2AlV"}
    assert samples["LiAl2V"] > samples.total() / 2
    assert [row["formula"] for row in result["structures"]] == ["LiAl2V"]
    assert result["at_most_above_joint_hull"]["LiAl2V"] == 0
    assert result["at_most_above_joint_hull"]["LiAlV"] > 0.35
    assert "same elements" in search(lab, relaxer, 3, formula="LiAlV", rivals=["LiAl"])[0]["error"]


def test_a_race_relaxes_nothing_that_is_far_above_the_hull(lab, few_trials):
    result, ledger = search(lab, OneLowFormula(lab.hull), 2, formula="LiAlV", rivals=["Li2AlV"])
    assert (result["structures"], ledger.spent) == ([], 1)


def test_a_later_search_does_not_relax_the_same_sample_again(lab, few_trials):
    class FallsApart(OneLowFormula):
        def relax(self, cell):
            super().relax(cell)
            return Relaxation(status="unconverged", reason="It fell apart.")

    relaxer, race = FallsApart(lab.hull), {"formula": "LiAl2V", "rivals": ["Li2AlV"]}
    _, first = search(lab, relaxer, 2, **race)
    search(lab, relaxer, 1, first, 2, **race)
    assert len({cell.key for cell in relaxer.relaxed}) == len(relaxer.relaxed) == 2


def test_a_later_search_reads_earlier_samples_for_free_and_a_seed_changes_it(lab, few_trials):
    _, first = search(lab, ToyRelaxer(), 2, formula="LiAl2V")
    _, both = search(lab, relaxer := ToyRelaxer(), 2, first, 2, formula="Li2Al4V2")
    assert set(first.samples) < set(both.samples) <= set(relaxer.evaluated)
    assert both.spent <= 4
    assert search(lab, ToyRelaxer(), 2, seed=1, formula="LiAl2V")[1].samples != first.samples


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("NaCl", "outside the Al-Li-V system"),
        ("Li0.5AlV", "whole numbers"),
        ("Xx2Al", "not an element"),
        ("", "not a formula"),
        ("Li41Al40V", "80 atoms"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause_and_costs_nothing(lab, formula, cause):
    result, ledger = search(lab, ToyRelaxer(), 5, formula=formula)
    assert cause in result["error"]
    assert ledger.charged == ()
