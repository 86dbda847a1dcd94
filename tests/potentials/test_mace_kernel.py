"""Our evaluation of MACE against its makers' calculator, with random weights."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from kernel_cases import perturbed, symmetric

DISTINCT = {"quartz": 2, "pyrite": 2, "sparse": 3, "perturbed": 9}


@pytest.fixture(scope="module")
def report(mace_interpreter):
    cells = {name: symmetric(name) for name in ("quartz", "pyrite", "sparse")}
    cells["perturbed"] = perturbed("quartz") | {"numbers": [1, 3, 8, 17, 26, 55, 70, 83, 94]}
    command = [mace_interpreter, Path(__file__).with_name("mace_comparison.py")]
    output = subprocess.check_output(command, input=json.dumps(cells), text=True)
    return json.loads(output.splitlines()[-1])


def assert_close(found, stock, share):
    assert np.abs(stock[1]).max() > 1e-3
    for values, expected in zip(found, stock, strict=True):
        np.testing.assert_allclose(values, expected, rtol=0, atol=share * np.abs(expected).max())


def test_the_model_has_as_many_parameters_as_mace_mpa_0(report):
    assert report["parameters"] == 9_063_204


@pytest.mark.parametrize("name", DISTINCT)
def test_it_is_the_same_function(report, name):
    case = report["mpa-0"][name]
    assert_close(case["full"], case["stock"], 1e-7)


@pytest.mark.parametrize("name", DISTINCT)
def test_the_distinct_atoms_in_float32_give_the_forces_on_all(report, name):
    case = report["mpa-0"][name]
    assert case["distinct"] == DISTINCT[name]
    assert case["draft"] != case["full"]
    assert_close(case["draft"], case["stock"], 1e-4)


def test_a_relaxation_ends_in_the_checkpoints_precision(report):
    calls, ours, stock = report["relaxed"]
    assert (calls, ours) == (2, pytest.approx(stock, abs=1e-8))


def test_a_float32_model_with_two_heads_and_few_elements_is_the_same(report):
    for way in ("full", "draft"):
        assert_close(report["tuned"][way], report["tuned"]["stock"], 1e-4)


@pytest.mark.parametrize("case", ["other architecture", "hidden change"])
def test_any_other_model_gets_the_makers_calculator(report, case):
    assert report[case] == "CalculatorModel"
