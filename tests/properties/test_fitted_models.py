from itertools import islice

import numpy as np
import pandas as pd
import pytest
from pymatgen.core import Structure
from sklearn.metrics import roc_auc_score

from himatgen.properties.elements import tabulate
from himatgen.properties.fitting import fit
from himatgen.properties.fitting.calibration import conformal_weights
from himatgen.properties.fitting.halide_gap import at_level, halide_rows
from himatgen.properties.fitting.scoring import figures
from himatgen.properties.fitting.specifications import SPECIFICATIONS
from himatgen.properties.fitting.tables import Describer, Rows, labelled
from himatgen.properties.fitting.training import fit_kernel, fit_trees
from himatgen.properties.formulas import formula_hash, part_of
from himatgen.properties.predict import (
    HALIDE_GAP,
    OXIDE_DIELECTRIC,
    predict_many,
    shipped_model,
)
from himatgen.properties.shipped import MODELS, cards

STRUCTURE_MODELS = [column for column in SPECIFICATIONS if column != HALIDE_GAP]
MGO_HASH = 92303127053449


def test_the_split_is_fixed_and_follows_the_reduced_formula():
    assert formula_hash(np.array([8, 12, 12, 8])) == formula_hash(np.array([12, 8])) == MGO_HASH
    assert formula_hash(np.array([12, 8, 8])) != MGO_HASH


@pytest.mark.parametrize("column", SPECIFICATIONS)
def test_no_model_was_fitted_on_a_formula_held_out(column):
    assert {part_of(hashed) for hashed in shipped_model(column).fitted_on} == {"train"}


@pytest.fixture(scope="module")
def sample(shared_data, tmp_path_factory):
    """The tables, with every sixteenth of the Materials Project's structures."""
    folder = tmp_path_factory.mktemp("data")
    for name in ("properties", "synthesis"):
        (folder / name).symlink_to(shared_data / name)
    table = pd.read_parquet(shared_data / "mp_structures.parquet").iloc[::16]
    table.to_parquet(folder / "mp_structures.parquet")
    return folder


@pytest.mark.parametrize("column", STRUCTURE_MODELS)
def test_a_rattled_sample_of_the_test_part_bears_out_the_card(shared_data, sample, column):
    spec, card, random = SPECIFICATIONS[column], cards()[column], np.random.default_rng(0)
    data = sample if card.rows["test"] > 2000 else shared_data
    rows = labelled(data, spec.table, spec.label_column)
    test = (row for row in rows if part_of(formula_hash(row[1].numbers)) == "test")
    _, crystals, labels = zip(*islice(test, 300), strict=True)
    structures = [
        Structure(
            lattice, numbers, xyz + random.normal(0, 0.01, xyz.shape) @ np.linalg.inv(lattice)
        )
        for lattice, numbers, xyz in crystals
    ]
    found = [row[column] for row in predict_many(structures, [column])]
    assert not any(p.formula_in_training for p in found)
    given = [
        (y, p.value, p.low, p.high) for y, p in zip(labels, found, strict=True) if not p.reason
    ]
    truth, value, low, high = np.array(given).T
    assert len(given) >= 0.9 * len(found)
    if spec.scale == "logit":
        assert roc_auc_score(truth, value) == pytest.approx(card.test["score"], abs=0.03)
        return
    errors = abs(np.log10(value / truth) if spec.scale == "log10" else value - truth)
    assert errors.mean() == pytest.approx(
        card.test["score"], abs=3 * errors.std() / len(errors) ** 0.5
    )
    assert ((low <= truth) & (truth <= high)).mean() == pytest.approx(
        card.test["coverage"], abs=0.05
    )


def test_a_formula_that_was_fitted_on_is_marked(shared_data):
    spec = SPECIFICATIONS[OXIDE_DIELECTRIC]
    crystals = [row[1] for row in islice(labelled(shared_data, spec.table, "eps_total"), 40)]
    found = predict_many([Structure(*crystal) for crystal in crystals], [OXIDE_DIELECTRIC])
    for crystal, row in zip(crystals, found, strict=True):
        fitted = part_of(formula_hash(crystal.numbers)) == "train"
        assert row[OXIDE_DIELECTRIC].formula_in_training == fitted


def test_the_halide_card_is_exact(shared_data):
    rows = halide_rows(shared_data, SPECIFICATIONS[HALIDE_GAP].table, "gap_ev")
    found = figures(HALIDE_GAP, rows[at_level(rows)].part("test"), shipped_model)
    assert found.items() <= cards()[HALIDE_GAP].test.items()


@pytest.mark.parametrize("learn", [fit_kernel, lambda x, y: fit_trees(x, y, 80, 8, 0.2)])
def test_a_learner_finds_the_signal_among_idle_features(learn):
    inputs = np.random.default_rng(0).normal(size=(900, 6))
    targets = np.sin(2 * inputs[:, 1]) + inputs[:, 4]
    assert abs(learn(inputs[:700], targets[:700])(inputs[700:]) - targets[700:]).mean() < 0.2


def test_intervals_cover_easy_and_hard_cases_alike():
    random = np.random.default_rng(0)
    signs = np.column_stack([np.ones(8000), random.normal(size=8000)])
    errors = abs(random.normal(0, np.exp(signs[:, 1])))
    covered = (errors <= np.exp(signs @ conformal_weights(signs[:4000], errors[:4000])))[4000:]
    hard = signs[4000:, 1] > 0
    assert [covered[hard].mean(), covered[~hard].mean()] == pytest.approx([0.9, 0.9], abs=0.025)


@pytest.mark.long
def test_a_refit_is_repeatable_and_blind_to_test_labels(shared_data, tmp_path):
    rows = Describer(shared_data, tabulate()).rows(
        SPECIFICATIONS[OXIDE_DIELECTRIC].table, "eps_total"
    )
    is_test = np.array([part_of(hashed) == "test" for hashed in rows.hashes])
    spoilt = Rows(rows.features, np.where(is_test, 1000, rows.labels), rows.hashes)
    (tmp_path / "band_gap_ev.npz").symlink_to(MODELS / "band_gap_ev.npz")
    honest, other = (
        fit.fit_one(OXIDE_DIELECTRIC, r, shared_data, tmp_path) for r in (rows, spoilt)
    )
    assert honest.version == other.version
    assert honest.test == pytest.approx(cards()[OXIDE_DIELECTRIC].test, abs=0.01)
    assert other.test["score"] > 1


@pytest.mark.long
def test_a_whole_fit_on_a_sample(sample, tmp_path):
    made = {card.column: card for card in fit.fit_all(sample, tmp_path)}
    assert made == cards(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in MODELS.iterdir()}
    assert made["band_gap_ev"].test["score"] < 0.7
    assert made["synthesizability"].test["score"] > 0.85
