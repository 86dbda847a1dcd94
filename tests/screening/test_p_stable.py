"""`p_stable`: the shipped numbers, the stage that applies them, and the benchmark's fit."""

import importlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pymatgen.core import Element

from himatgen.config import RelaxationConfig, load_config
from himatgen.crystals.cell import Cell
from himatgen.potentials.spec import resolve_potential
from himatgen.potentials.workers import Workers
from himatgen.screening.accuracy import find_validation
from himatgen.screening.candidate import Candidate
from himatgen.screening.predict import p_stable
from himatgen.storage import write_json
from toy import POTENTIAL, cubic


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    potential = resolve_potential("sevennet-l3i5", {}, cache)
    return potential, find_validation(potential, cache)


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


def chances(rows, potential, cache, goal=0.1):
    workers = Workers(load_config({"tasks": ["Al-Li-V"], "compute": {"cache": str(cache)}}), 1)
    references = SimpleNamespace(potential=potential, settings=RelaxationConfig())
    return p_stable(rows, references, goal, workers)


def candidate(name, structure, energy=-3.36, **fields):
    return Candidate(
        **{"status": "ok", "e_above_hull": 0.08} | fields,
        candidate_id=name,
        structure_id=name,
        source=name,
        formula=structure.reduced_formula,
        relaxed=Cell.from_structure(structure),
        energy_ev_per_atom=energy,
    )


def test_it_falls_with_the_hull_distance_and_rises_with_the_goal_for_any_crystal(default):
    chance, random = default[1].calibration.p_stable, np.random.default_rng(0)
    for _ in range(40):
        numbers = random.choice(np.arange(1, 104), random.integers(1, 6), replace=False)
        formula = "".join(f"{Element.from_Z(z)}{random.integers(1, 9)}" for z in numbers)
        apart = random.choice([-1, 1]) * 10 ** random.uniform(-4, 2)
        falling = [chance(formula, e, apart, 0.1) for e in (-1, -0.1, 0, 0.05, 0.1, 0.2, 1, 50)]
        rising = [chance(formula, 0.1, apart, goal) for goal in (0, 0.03, 0.1, 0.3, 1)]
        assert falling == sorted(falling, reverse=True)
        assert rising == sorted(rising)
        assert 0 <= falling[-1] < 0.01
        assert falling[0] <= 1


def test_disagreement_and_an_unseen_element_make_it_less_sure(default):
    chance = default[1].calibration.p_stable
    assert chance("LiAl3", 0, 0, 0.1) > 0.9
    assert chance("LiAl3", 0.3, 0, 0.1) < 0.05
    assert "Xe" not in default[1].calibration.elements
    assert chance("LiXe3", 0, 0, 0.1) < chance("LiAl3", 0, 0, 0.1)
    for apart in (-50, -1, 1, 50):
        assert chance("LiAl3", 0, apart, 0.1) < chance("LiAl3", 0, 0, 0.1) - 0.1
        assert chance("LiAl3", 0.5, apart, 0.1) < 0.5
    assert chance("LiAl3", -0.9, 5, 0.1) < 0.1


def test_each_verdict_gets_one_whatever_its_cell(default, tmp_path):
    crystal = cubic(4.02, ["Li", "Al", "Al", "Al"])
    skewed = crystal * [[1, 1, 0], [0, 1, 0], [0, 1, 2]]
    skewed.translate_sites(range(len(skewed)), [0.1, 0.2, 0.3])
    skewed.reverse()
    rows = [candidate("plain", crystal), candidate("skewed", skewed)]
    rows.append(candidate("disputed", crystal, energy=-3.8))
    rows.append(candidate("refused", crystal, status="unreliable", e_above_hull=None))
    found = chances(rows, default[0], tmp_path)
    assert list(found) == ["plain", "skewed", "disputed"]
    assert found["skewed"] == pytest.approx(found["plain"], abs=2e-4)
    assert found["disputed"] < found["plain"] < 0.95
    assert chances(rows, default[0], tmp_path, goal=0)["plain"] < 0.2


def test_other_weights_get_none(default, tmp_path):
    potential, validation = default
    rows = [candidate("a", cubic(4.02, ["Li", "Al", "Al", "Al"]))]
    assert chances(rows, POTENTIAL, tmp_path) == {}
    assert chances(rows, potential.model_copy(update={"sha256": "0"}), tmp_path) == {}
    other = validation.calibration.model_copy(update={"second_sha256": "0"})
    stored = validation.model_copy(update={"calibration": other})
    write_json(tmp_path / "validations" / "own.json", "validation", stored)
    assert chances(rows, potential, tmp_path) == {}


def test_the_fit_recovers_a_known_distribution(benchmark):
    random = np.random.default_rng(0)
    terms = np.column_stack([np.ones(4000), random.uniform(-1, 1, 4000)])
    errors = terms @ [0.01, -0.03] + 0.05 * np.exp(terms @ [-0.5, 0.8]) * random.standard_t(3, 4000)
    found = benchmark("calibrate").fit_student(errors, terms, terms)
    assert found.shift == pytest.approx([0.01, -0.03], abs=0.003)
    assert found.log_width == pytest.approx([-0.5, 0.8], abs=0.07)
    assert found.degrees_of_freedom == pytest.approx(3, abs=0.4)


def test_an_optimistic_potential_has_a_negative_bias_and_loses_precision(benchmark, monkeypatch):
    monkeypatch.setattr(benchmark("agreement"), "RESAMPLES", 200)
    labels = np.linspace(0.005, 0.395, 40)
    rows = pd.DataFrame({"chemsys": range(40), "label": labels, "predicted": labels - 0.1})
    identity = {"potential": "toy", "sha256": "0", "head": None, "corrections": "none"}
    found = benchmark("agreement").measure(rows, labels="made up", **identity)
    assert (found.bias_ev_per_atom.value, found.mae_ev_per_atom.value) == (-0.1, 0.1)
    assert (found.at(0.1).precision.value, found.at(0.1).recall.value) == (0.5, 1.0)
    # Copies within a system are no further evidence.
    again = benchmark("agreement").measure(pd.concat([rows] * 9), labels="made up", **identity)
    assert again.at(0.1) == found.at(0.1)
    assert found.at(0.1).precision.low == pytest.approx(0.28, abs=0.06)
