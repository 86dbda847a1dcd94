"""Fits every predictor, scores the files as written, and writes their cards."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from ase.data import chemical_symbols
from scipy.special import expit
from threadpoolctl import threadpool_limits

from himatgen.config.quantities import BUILT_IN
from himatgen.crystals.geometry import Floats
from himatgen.errors import HimatgenError
from himatgen.properties.elements import LAST, tabulate
from himatgen.properties.features import STRUCTURAL
from himatgen.properties.fitting.calibration import conformal_weights, domain_of, share_bounds
from himatgen.properties.fitting.halide_gap import at_level, fit_process, halide_rows
from himatgen.properties.fitting.scoring import METRICS, figures, metric, on_scale
from himatgen.properties.fitting.specifications import SPECIFICATIONS, SPLIT, Specification
from himatgen.properties.fitting.tables import STRUCTURES, Describer, Rows, columns_of, table_path
from himatgen.properties.model import Model, save_arrays
from himatgen.properties.perovskite import B_SITE, X_SITE
from himatgen.properties.predict import HALIDE_GAP, OXIDE_DIELECTRIC, refusals
from himatgen.properties.shipped import CARD, Card
from himatgen.storage import file_digest, write_json

MIN_ROWS = 10  # in each part of the split


def fit_all(data: Path, out: Path) -> Iterator[Card]:
    """Yields each card as it is written."""
    columns_of(data, STRUCTURES, ["material_id"])
    for spec in SPECIFICATIONS.values():
        columns_of(data, spec.table, [spec.label_column])
    if not find_spec("torch"):
        raise HimatgenError("A fit needs PyTorch. Install a potential, or `pip install torch`.")
    describer = Describer(data, tabulate())
    save_arrays(out / "elements.npz", describer.elements._asdict())
    for column, spec in SPECIFICATIONS.items():
        # More threads would change the order of sums, and with it the last digits.
        with threadpool_limits(1):
            if column == HALIDE_GAP:
                rows = halide_rows(data, spec.table, spec.label_column)
            else:
                rows = describer.rows(spec.table, spec.label_column)
            card = fit_one(column, rows, data, out)
        yield card


def fit_one(column: str, rows: Rows, data: Path, out: Path) -> Card:
    spec, path = SPECIFICATIONS[column], out / f"{column}.npz"
    model_of = cache(lambda name: Model.load(out / f"{name}.npz"))
    own = rows[at_level(rows)] if column == HALIDE_GAP else rows
    train, validation, test = (
        own.part("train").described(),
        own.part("validation"),
        own.part("test"),
    )
    if min(map(len, (train, validation, test))) < MIN_ROWS:
        raise HimatgenError(f"{table_path(data, spec.table)} has too few rows with a structure.")
    if spec.scale == "log10" and own.labels.min() <= 0:
        raise HimatgenError(f"{table_path(data, spec.table)} has a label that is not positive.")
    if column == HALIDE_GAP:
        _halide_model(rows.part("train"), validation).save(path)
    else:
        _structure_model(column, train, validation.described(), model_of).save(path)
    domain = model_of(column).domain
    tables = [spec.table] + [STRUCTURES] * (column not in (HALIDE_GAP, OXIDE_DIELECTRIC))
    card = Card(
        column=column,
        level=BUILT_IN[column].level,
        version=file_digest(path)[:12],
        label=spec.label,
        data={f"{name}.parquet": file_digest(table_path(data, name)) for name in tables},
        credit=spec.credit,
        method=spec.method,
        split=SPLIT,
        rows={"train": len(train), "validation": len(validation), "test": len(test)},
        metric=METRICS[spec.scale],
        test=figures(column, test, model_of)
        | {"composition_baseline_all": _baseline(spec, train, test.described(), domain is None)},
        validation=figures(column, validation, model_of),
        interval=spec.interval,
        domain=spec.domain,
        elements=("H", "C", "N", "K", "Rb", "Cs", *B_SITE, *X_SITE)
        if domain is None
        else tuple(chemical_symbols[z + 1] for z in np.flatnonzero(domain.elements)),
    )
    write_json(out / f"{column}.json", CARD, card)
    return card


def _structure_model(
    column: str, train: Rows, validation: Rows, model_of: Callable[[str], Model]
) -> Model:
    def tried(model: Model, rows: Rows) -> tuple[Floats, Floats, Floats]:
        """Values, signs and truths of the rows inside the domain."""
        reasons = refusals(column, rows.features, lambda c: model if c == column else model_of(c))
        rows = rows[np.array(reasons) == ""]
        return *model.central(rows.features), on_scale(model.scale, rows.labels)

    spec = SPECIFICATIONS[column]
    model = _uncalibrated(spec, train)
    trials = [tried(model, validation)]
    for fold in range(spec.folds):
        held = train.hashes // 10 % spec.folds == fold
        trials.append(tried(_uncalibrated(spec, train[~held]), train[held]))
    values, signs, truth = map(np.concatenate, zip(*trials, strict=True))
    if spec.scale == "logit":
        return replace(model, interval=share_bounds(expit(values), truth))
    return replace(model, interval=conformal_weights(signs, abs(values - truth)))


def _uncalibrated(spec: Specification, train: Rows) -> Model:
    spread = train.features.std(axis=0, dtype=float) + 1e-3
    spread[-LAST:] = 0.25  # Standardised, a rare element would outweigh everything else.
    model = Model(
        scale=spec.scale,
        centre=train.features.mean(axis=0, dtype=float),
        spread=spread,
        blend=np.array([share for share, _ in spec.blend]),
        fitted_on=np.unique(train.hashes),
    )
    inputs, targets = model.inputs(train.features), on_scale(spec.scale, train.labels)
    return replace(
        model,
        learners=tuple(fit(inputs, targets) for _, fit in spec.blend),
        domain=domain_of(train.features, model.scores(train.features), model.scale),
    )


def _halide_model(train: Rows, validation: Rows) -> Model:
    kernel, left_out, nearness = fit_process(train)
    count = train.features.shape[1]
    model = Model(
        scale="gap",
        centre=np.zeros(count),
        spread=np.ones(count),
        blend=np.ones(1),
        fitted_on=np.unique(train.hashes),
        learners=(kernel,),
    )
    # The validation part alone has some 25 rows, too few for a ninth decile.
    values, signs = model.central(validation.features)
    errors = np.append(values - validation.labels, left_out - train.labels[at_level(train)])
    signs = np.vstack([signs, np.column_stack([*model.value_signs(left_out), nearness])])
    return replace(model, interval=conformal_weights(signs, abs(errors)))


def _baseline(spec: Specification, train: Rows, test: Rows, whole: bool) -> float:
    """Boosted trees on the features that the formula alone gives."""
    start = 0 if whole else STRUCTURAL
    inputs, unseen = (rows.features[:, start:].astype(float) for rows in (train, test))
    trees = spec.baseline(inputs, on_scale(spec.scale, train.labels))
    return round(metric(spec.scale, test.labels, trees(unseen)), 4)
