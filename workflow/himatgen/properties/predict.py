"""Predicts the built-in properties of structures, with no potential."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice
from typing import TypeVar

import numpy as np
from pymatgen.core import DummySpecies, Structure

from himatgen.config.quantities import BUILT_IN
from himatgen.crystals.assemble import MAX_READ_SITES
from himatgen.crystals.geometry import Floats, cell_problem
from himatgen.errors import HimatgenError, StructureError
from himatgen.properties.elements import LAST, Elements
from himatgen.properties.features import Crystal, describe
from himatgen.properties.formulas import formula_hash
from himatgen.properties.halide import halide_features, ideal_edge_angstrom
from himatgen.properties.model import Model, load_arrays
from himatgen.properties.perovskite import (
    A_SITE,
    B_SITE,
    X_SITE,
    corner_sharing_perovskite,
    halide_amounts,
)
from himatgen.properties.prediction import Prediction
from himatgen.properties.shipped import MODELS

DENSITY, GAP, HALIDE_GAP = "density_g_cm3", "band_gap_ev", "band_gap_hse_soc_ev"
OXIDE_DIELECTRIC = "dielectric_constant_pbesol"
DIELECTRICS = ("dielectric_constant", OXIDE_DIELECTRIC)
_BATCH = 256
Given = TypeVar("Given")
Made = TypeVar("Made")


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
    crystals = [_attempt(_crystal, structure) for structure in structures]
    hashes = [0 if isinstance(c, str) else formula_hash(c.numbers) for c in crystals]
    described: list[Floats | str] = []
    if set(columns) - {DENSITY, HALIDE_GAP}:
        described = [c if isinstance(c, str) else _attempt(_describe, c) for c in crystals]
    found = {}
    for column in columns:
        if column == DENSITY:
            found[column] = list(map(_density, structures))
        elif column == HALIDE_GAP:
            pairs = zip(crystals, structures, strict=True)
            inputs = [c if isinstance(c, str) else _attempt(_halide, s) for c, s in pairs]
            found[column] = _column(column, inputs, hashes)
        else:
            found[column] = _column(column, described, hashes)
    return [{column: found[column][row] for column in columns} for row in range(len(structures))]


def _column(column: str, inputs: list[Floats | str], hashes: list[int]) -> list[Prediction]:
    model, level = shipped_model(column), BUILT_IN[column].level
    outcomes = list(inputs)
    if rows := [row for row, entry in enumerate(inputs) if not isinstance(entry, str)]:
        features = np.array([inputs[row] for row in rows])
        estimates = model.estimate(features).round(3)
        reasons = refusals(column, features, shipped_model)
        for row, estimate, reason in zip(rows, estimates, reasons, strict=True):
            outcomes[row] = reason or estimate
    return [
        Prediction(level=level, reason=outcome)
        if isinstance(outcome, str)
        else Prediction(
            level=level,
            value=outcome[0],
            low=outcome[1],
            high=outcome[2],
            formula_in_training=model.saw(hashed),
        )
        for outcome, hashed in zip(outcomes, hashes, strict=True)
    ]


def _attempt(step: Callable[[Given], Made], given: Given) -> Made | str:
    try:
        return step(given)
    except StructureError as error:
        return str(error)


def _matter_problem(structure: Structure) -> str | None:
    if any(isinstance(kind, DummySpecies) for kind in structure.composition):
        return "A site holds something that is not a chemical element."
    return cell_problem(structure)


def _crystal(structure: Structure) -> Crystal:
    if len(structure) > MAX_READ_SITES:
        raise StructureError(
            f"The cell has {len(structure)} sites, and the limit is {MAX_READ_SITES}."
        )
    if problem := _matter_problem(structure):
        raise StructureError(problem)
    if not structure.is_ordered:
        raise StructureError("The structure is disordered: it has partly occupied or mixed sites.")
    numbers = np.array(structure.atomic_numbers)
    return Crystal(structure.lattice.matrix, numbers, structure.frac_coords)


def _describe(crystal: Crystal) -> Floats:
    return describe(shipped_elements(), crystal)


def _density(structure: Structure) -> Prediction:
    level = BUILT_IN[DENSITY].level
    if problem := _matter_problem(structure):
        return Prediction(level=level, reason=problem)
    value = round(float(structure.density), 6)
    return Prediction(level=level, value=value, low=value, high=value)


def _halide(structure: Structure) -> Floats:
    amounts = halide_amounts(structure)
    if amounts is None:
        a, b, x = map(", ".join, (A_SITE, B_SITE, X_SITE))
        raise StructureError(f"This model is only for ABX3 with A of {a}; B of {b}; X of {x}.")
    if not corner_sharing_perovskite(structure):
        raise StructureError("It is no corner-sharing perovskite, as the model's data all are.")
    units = sum(site.specie.symbol in B_SITE for site in structure)
    if not 0.8 < (structure.volume / units) ** (1 / 3) / ideal_edge_angstrom(amounts) < 1.25:
        raise StructureError("Its volume is far from that of a perovskite of these ions.")
    return halide_features(amounts)
