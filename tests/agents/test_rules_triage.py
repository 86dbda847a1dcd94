import pytest

from himatgen.agents.rules.first_guess import IdeaPool
from himatgen.agents.rules.triage import Features, Triage
from himatgen.agents.write_briefing import make_briefing
from himatgen.tools.ledger import Evidence

RICH = Features({"Al": 10, "Li": 1, "V": 1}, 0.15, "order_sites", "one")
POOR = Features({"Al": 1, "Li": 10, "V": 1}, 0.15, "order_sites", "other")


@pytest.fixture(scope="module")
def pool(lab):
    return IdeaPool(make_briefing(lab))


def result(features, e_above_hull, **fields):
    given = {
        "structure_id": "s",
        "result_id": "r",
        "agent": "data",
        "origin": features.origin,
        "built_by": ("build_from_reference", features.route, "apply_strain", "relax"),
        "formula": "",
        "atoms": features.atoms,
        "space_group": "P1",
        "status": "converged",
        "e_above_hull": e_above_hull,
        "environment_misfit": features.misfit,
        "submitted": True,
    }
    return Evidence(**given | fields)


def worth(pool, evidence, *built):
    return Triage(pool, evidence).worth(built, [0.0] * len(built))


def test_with_no_results_the_misfit_decides(pool):
    fitting, same, unfit = worth(pool, [], RICH, POOR, RICH._replace(misfit=0.4))
    assert fitting == same > 2 * unfit


def test_results_move_their_own_region_most(pool):
    before = worth(pool, [], RICH)[0]
    rich, poor = worth(pool, [result(RICH, 0.0), result(POOR, 0.3)] * 3, RICH, POOR)
    assert poor < before < rich


def test_a_route_that_keeps_failing_loses_to_an_untried_one(pool):
    swap = RICH._replace(route="swap_sites")
    ordered, swapped = worth(pool, [result(RICH, None, status="failed")] * 5, RICH, swap)
    assert ordered < swapped < worth(pool, [], swap)[0]


def test_results_stored_without_a_misfit_are_passed_over(pool):
    old = [result(RICH, 0.0, environment_misfit=None)]
    assert worth(pool, old, RICH) == worth(pool, [], RICH)
