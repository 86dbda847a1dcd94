import numpy as np
import pytest

from himatgen.potentials.spec import resolve_potential
from himatgen.screening.accuracy import error_lines, find_validation, measure
from himatgen.storage import write_json
from toy import POTENTIAL

LABELS = np.linspace(0.005, 0.395, 40)


@pytest.fixture(scope="module")
def optimistic():
    return measure(POTENTIAL, "made up", LABELS - 0.1, LABELS)


def test_an_optimistic_potential_has_a_negative_bias_and_loses_precision(optimistic):
    assert optimistic.bias_ev_per_atom.value == pytest.approx(-0.1)
    assert optimistic.mae_ev_per_atom.value == pytest.approx(0.1)
    assert optimistic.spearman.value == 1
    at = next(item for item in optimistic.thresholds if item.threshold == 0.1)
    assert (at.precision.value, at.recall.value) == (0.5, 1.0)
    assert (at.precision.low, at.precision.high) == (0.299, 0.701)  # Wilson, 10 of 20


def test_figures_are_quoted_only_for_what_was_measured(optimistic, tmp_path):
    write_json(tmp_path / "validations" / "toy.json", "validation", optimistic)
    assert find_validation(POTENTIAL, tmp_path) == optimistic
    assert find_validation(POTENTIAL.model_copy(update={"sha256": "1"}), tmp_path) is None
    assert error_lines(None, [0.1]) == ["not validated"]
    assert error_lines(optimistic, [0.125, 0.1])[-2:] == [
        "at 0.1 eV/atom: precision 0.50 (0.30 to 0.70), recall 1.00 (0.72 to 1.00)",
        "at 0.125 eV/atom: not validated",
    ]


def test_the_shipped_figures_belong_to_the_default_potential(tmp_path):
    found = find_validation(resolve_potential("sevennet-l3i5", {}, tmp_path), tmp_path)
    assert found.potential == "sevennet-l3i5"
    assert found.crystals >= 100
