"""What is never counted as a hit, and what a predictor of one's own may do."""

import pandas as pd
import pytest

from himatgen.config.predictors import PredictorConfig
from himatgen.config.tasks import load_task
from himatgen.crystals.build.edit import substitute
from himatgen.crystals.build.prototypes import prototype
from himatgen.crystals.build.volume import with_plausible_volume
from himatgen.crystals.io.write import cif_text
from himatgen.errors import HimatgenError
from himatgen.properties.conditions import met_across_intervals
from himatgen.properties.plugins import Predictors
from himatgen.properties.prediction import Prediction
from himatgen.report import counts
from himatgen.screening.candidate import Submission
from himatgen.screening.predict import judged
from himatgen.screening.validate import validate

HALIDE, HIGH_K = load_task("lead-free-halide"), load_task("high-k")


def perovskite(a, b, x):
    start = prototype("perovskite").structure()
    return with_plausible_volume(substitute(start, {"Sr": a, "Ti": b, "O": x}))


def member(name, eps, gap, e_above_hull=0.0, duplicate_of=None, novelty="substitution"):
    found = {
        column: Prediction(level="PBE", value=value, low=value * 0.8, high=value * 1.2)
        for column, value in (("dielectric_constant", eps), ("band_gap_ev", gap))
    }
    return judged(name, found, HIGH_K).row() | {
        "candidate_id": name,
        "status": "ok",
        "e_above_hull": e_above_hull,
        "duplicate_of": duplicate_of,
        "novelty": novelty,
    }


def hits(*rows, column="meets_conditions"):
    return list(counts.target(pd.DataFrame(rows), 0.1, column).candidate_id)


def test_members_that_each_meet_another_condition_make_no_hit():
    assert hits(member("a", 30, 2.9), member("b", 19, 4, duplicate_of="a")) == []


def test_the_member_that_meets_the_conditions_must_itself_be_stable():
    assert hits(member("a", 19, 4, 0.09), member("b", 21, 4, 0.11, "a")) == []
    assert hits(member("a", 19, 4, 0.08), member("b", 21, 4, 0.09, "a")) == ["b"]


def test_a_group_counts_once_and_a_known_one_never():
    assert hits(member("a", 20, 3), member("b", 30, 4, 0.01, "a")) == ["a"]
    assert hits(member("a", 30, 4, novelty="known")) == []


def test_across_the_interval_means_both_its_ends():
    rows = member("sure", 25, 3.75), member("likely", 24.9, 5)
    assert hits(*rows, column="meets_across_intervals") == ["sure"]


@pytest.mark.parametrize(
    ("eps", "gap_low", "expected"), [(30, 3.5, None), (30, 2.5, False), (10, 3.5, False)]
)
def test_a_value_with_no_interval_gives_no_claim_about_intervals(eps, gap_low, expected):
    found = {
        "dielectric_constant": Prediction(level="PBE", value=eps),
        "band_gap_ev": Prediction(level="PBE", value=4, low=gap_low, high=5),
    }
    assert met_across_intervals(HIGH_K, found) is expected


def test_lead_is_invalid_though_its_gap_would_do():
    structure = perovskite("Cs", "Pb", "Cl")
    assert judged("x", Predictors().predict(structure), HALIDE).meets_conditions
    submission = Submission(structure_id="x", source="test", cif=cif_text(structure, "x"))
    row = validate(submission, HALIDE, "run")
    assert (row.status, "holds Pb" in row.reason) == ("invalid", True)


@pytest.mark.parametrize("elements", [("Cs", "Cd", "Br"), ("Na", "Ge", "Br"), ("Sn", "Cs", "Br")])
def test_outside_the_halide_models_space_the_condition_is_not_met(elements):
    found = judged("x", Predictors().predict(perovskite(*elements)), HALIDE)
    assert found.predictions["band_gap_hse_soc_ev"].value is None
    assert (found.meets_conditions, found.meets_across_intervals) == (False, False)
    assert "band_gap (HSE+SOC)" in found.unmet_conditions


@pytest.mark.parametrize(
    ("body", "value", "reason"),
    [
        ("return len(structure)", 5, ""),
        ("structure.remove_sites([0]); return 5, 4, 6", 5, ""),
        ("return None", None, "Outside"),
        ("return float('nan')", None, "failed"),
        ("return 5, 6, 7", None, "not between"),
        ("return 1 / 0", None, "ZeroDivisionError"),
    ],
)
def test_a_predictor_of_ones_own_costs_at_most_its_value(tmp_path, body, value, reason):
    (tmp_path / "own.py").write_text(f"def predict(structure): {body}")
    own = PredictorConfig(property="hardness", level="my-model", path=str(tmp_path / "own.py"))
    structure = perovskite("Sr", "Ti", "O")
    found = Predictors([own]).predict(structure, ["hardness_my_model"])["hardness_my_model"]
    assert (found.value, found.level, len(structure)) == (value, "my-model", 5)
    assert reason in found.reason


def test_a_predictor_that_cannot_be_loaded_is_named(tmp_path):
    (tmp_path / "own.py").write_text("def other(structure): pass")
    own = PredictorConfig(property="hardness", level="x", path=str(tmp_path / "own.py"))
    with pytest.raises(HimatgenError, match="Cannot load the predictor `predict`"):
        Predictors([own])
