"""Predicts the built-in properties of structures, with no potential."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from pymatgen.core import DummySpecies, Structure

from himatgen.config.quantities import BUILT_IN
from himatgen.crystals.assemble import MAX_READ_SITES
from himatgen.crystals.geometry import Floats, cell_problem
from himatgen.errors import HimatgenError, StructureError
from himatgen.properties.elements import LAST, Elements
from himatgen.properties.features import Crystal, describe
from himatgen.properties.formulas import formula_hash
from himatgen.properties.halide import describe_halide
from himatgen.properties.model import Model, load_arrays
from himatgen.properties.prediction import Prediction
from himatgen.properties.shipped import MODELS

DENSITY, GAP, HALIDE_GAP = "density_g_cm3", "band_gap_ev", "band_gap_hse_soc_ev"
OXIDE_DIELECTRIC = "dielectric_constant_pbesol"
DIELECTRICS = ("dielectric_constant", OXIDE_DIELECTRIC)
_BATCH = 256


class Inputs(NamedTuple):
    features: Floats
    formula_hash: int


@cache
def shipped_model(column: str) -> Model:
    return Model.load(MODELS / f"{column}.npz")


@cache
def shipped_elements() -> Elements:
    return Elements(**load_arrays(MODELS / "elements.npz"))


def predict(structure: Structure, columns: Iterable[str] | None = None) -> dict[str, Prediction]:
    """By column of BUILT_IN. Outside a model's domain there is a reason and no value."""
    return predict_many([structure], columns)[0]


def predict_many(
    structures: Iterable[Structure], columns: Iterable[str] | None = None
) -> list[dict[str, Prediction]]:
    wanted = list(BUILT_IN if columns is None else columns)
    if unknown := [column for column in wanted if column not in BUILT_IN]:
        raise HimatgenError(
            f"There is no built-in predictor of {', '.join(unknown)}. "
            f"Choose from {', '.join(BUILT_IN)}."
        )
    results, rest = [], iter(structures)
    while batch := list(islice(rest, _BATCH)):
        results += _batch(batch, wanted)
    return results


def refusals(column: str, features: Floats, model_of: Callable[[str], Model]) -> list[str]:
    """For each row of features, why it gets no value, or else an empty string."""
    reasons = model_of(column).reasons(features)
    if column in DIELECTRICS:
        for row in np.flatnonzero(model_of(GAP).central(features)[0] == 0):
            reasons[row] = reasons[row] or "It is predicted to be a metal in PBE."
    if column == OXIDE_DIELECTRIC:
        for row in np.flatnonzero(features[:, -LAST:][:, 7] == 0):
            reasons[row] = "This model is for oxides only."
    return reasons


def _batch(structures: list[Structure], columns: list[str]) -> list[dict[str, Prediction]]:
    described = cache(lambda: [_inputs(_describe, structure) for structure in structures])
    found = {}
    for column in columns:
        if column == DENSITY:
            found[column] = list(map(_density, structures))
        elif column == HALIDE_GAP:
            found[column] = _column(column, [_inputs(describe_halide, s) for s in structures])
        else:
            found[column] = _column(column, described())
    return [{column: found[column][row] for column in columns} for row in range(len(structures))]


def _column(column: str, inputs: list[Inputs | str]) -> list[Prediction]:
    answer = partial(Prediction, level=BUILT_IN[column].level)
    found = {row: answer(reason=x) for row, x in enumerate(inputs) if isinstance(x, str)}
    if usable := {row: x for row, x in enumerate(inputs) if not isinstance(x, str)}:
        model, features = shipped_model(column), np.array([x.features for x in usable.values()])
        outcomes = model.estimate(features).round(3), refusals(column, features, shipped_model)
        for row, (value, low, high), reason in zip(usable, *outcomes, strict=True):
            seen = model.saw(usable[row].formula_hash)
            given = answer(value=value, low=low, high=high, formula_in_training=seen)
            found[row] = answer(reason=reason) if reason else given
    return [found[row] for row in range(len(inputs))]


def _inputs(describer: Callable[[Structure], Floats], structure: Structure) -> Inputs | str:
    """Or the reason that the structure has none."""
    if len(structure) > MAX_READ_SITES:
        return f"The cell has {len(structure)} sites, and the limit is {MAX_READ_SITES}."
    if problem := _matter_problem(structure):
        return problem
    if not structure.is_ordered:
        return "The structure is disordered: it has partly occupied or mixed sites."
    try:
        return Inputs(describer(structure), formula_hash(np.array(structure.atomic_numbers)))
    except StructureError as error:
        return str(error)


def _matter_problem(structure: Structure) -> str | None:
    if any(isinstance(kind, DummySpecies) for kind in structure.composition):
        return "A site holds something that is not a chemical element."
    return cell_problem(structure)


def _describe(structure: Structure) -> Floats:
    numbers = np.array(structure.atomic_numbers)
    crystal = Crystal(structure.lattice.matrix, numbers, structure.frac_coords)
    return describe(shipped_elements(), crystal)


def _density(structure: Structure) -> Prediction:
    level = BUILT_IN[DENSITY].level
    if problem := _matter_problem(structure):
        return Prediction(level=level, reason=problem)
    value = round(float(structure.density), 6)
    return Prediction(level=level, value=value, low=value, high=value)
