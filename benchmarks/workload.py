"""Unrelaxed crystals, made from a seed by the tools that the agents use."""

import itertools

import numpy as np
from pymatgen.core import Element, Structure

from himatgen.crystals.build import edit
from himatgen.crystals.build.prototypes import prototypes
from himatgen.crystals.build.symmetric_search import random_symmetric
from himatgen.crystals.build.volume import with_plausible_volume
from himatgen.crystals.cell import Cell
from himatgen.crystals.geometry import geometry_problem
from himatgen.errors import HimatgenError, StructureError

SEEDS = {"tuning": 1, "held-out": 2}
ANIONS = {"metal": [], "oxide": ["O"], "sulfide": ["S"], "halide": ["F", "Cl", "Br", "I"]}
METALS = ["Li", "Mg", "Al", "Si", "Ca", "Sc", "Ti", "V", "Fe", "Ni", "Cu", "Zn", "Ga", "Y", "Zr"]
# Cations that stand in for one another: the same charge, and about the same size.
ALIKE = [
    group.split()
    for group in [
        "K Rb Cs Tl",
        "Li Na Cu Ag",
        "Ca Sr Ba Pb",
        "Mg Zn Mn Ni Co Cd",
        "Al Ga Fe Cr Sc In",
        "La Y Gd Bi",
        "Ti Zr Sn Ge Pt",
        "Si Ge",
        "P As V Nb Sb Ta",
        "Mo W",
    ]
]
# As substituted; with one site changed; with noise and no symmetry, as from a generative
# model; and packed at random into a space group.
ORIGINS = ["substituted", "substituted", "edited", "noisy", "searched"]
SPACE_GROUPS = [1, 2, 4, 8, 11, 12, 14, 15, 36, 62, 63, 139, 148, 164, 166, 194]
# The peer's cost grows fast with size, so most cells are small, as most candidates are.
SIZES = [(4, 8), (4, 8), (4, 12), (9, 14), (4, 12), (9, 14), (15, 24)]
LARGEST = (25, 40)
ATTEMPTS = 500


def workload(seed: int, count: int) -> dict[str, Cell]:
    """Named structures of 4 to 40 atoms. No two share a formula, and all cells are primitive."""
    rng = np.random.default_rng(seed)
    plan = zip(*map(itertools.cycle, (ANIONS, ORIGINS, SIZES)), strict=True)
    cells: dict[str, Cell] = {}
    formulas: set[str] = set()
    for index, (family, origin, sizes) in enumerate(itertools.islice(plan, count)):
        low, high = LARGEST if index % 21 == 1 else sizes
        for _ in range(ATTEMPTS):
            try:
                structure = _propose(family, origin, low, high, rng)
            except StructureError:
                continue
            formula = structure.reduced_formula
            if (
                low <= len(structure) <= high
                and formula not in formulas
                and geometry_problem(structure) is None
                and len(structure.get_primitive_structure()) == len(structure)
            ):
                break
        else:
            raise HimatgenError(f"No new {family} of {low} to {high} atoms is left to make.")
        formulas.add(formula)
        cells[f"{formula} ({family}, {origin})"] = Cell.from_structure(structure)
    return cells


def _propose(
    family: str, origin: str, least: int, most: int, rng: np.random.Generator
) -> Structure:
    bonding = "metallic" if family == "metal" else "ionic"
    sizes = range(least // 2 if origin == "edited" else least, most + 1)
    fitting = [p for p in prototypes().values() if p.bonding == bonding and p.sites in sizes]
    structure = _substitute(fitting[rng.integers(len(fitting))].structure(), family, rng)
    seed = int(rng.integers(2**32))
    if origin == "searched":
        counts = {str(element): int(n) for element, n in structure.composition.items()}
        return random_symmetric(counts, int(rng.choice(SPACE_GROUPS)), seed)
    if origin == "edited":
        if 2 * len(structure) <= most:
            structure = edit.supercell(structure, [2, 1, 1])
        site = min(range(len(structure)), key=lambda index: structure[index].specie.X)
        like = METALS if family == "metal" else _alike(str(structure[site].specie))
        structure = edit.replace_sites(structure, [site], str(rng.choice(like)))
    structure = with_plausible_volume(structure)
    if origin == "noisy":
        structure = edit.strain(edit.rattle(structure, 0.15, seed), rng.normal(0, 0.03, 6).tolist())
    return structure


def _substitute(structure: Structure, family: str, rng: np.random.Generator) -> Structure:
    if family == "metal":
        old = sorted(structure.symbol_set, key=_radius)
        new = sorted(rng.choice(METALS, len(old), replace=False).tolist(), key=_radius)
        return edit.substitute(structure, dict(zip(old, new, strict=True)))
    *cations, anion = sorted(structure.symbol_set, key=lambda symbol: Element(symbol).X)
    if anion not in (ANIONS["halide"] if family == "halide" else ["O", "S"]):
        raise StructureError("The anion has another charge.")
    mapping = {cation: str(rng.choice(_alike(cation))) for cation in cations}
    return edit.substitute(structure, mapping | {anion: str(rng.choice(ANIONS[family]))})


def _alike(symbol: str) -> list[str]:
    return next((group for group in ALIKE if symbol in group), [symbol])


def _radius(symbol: str) -> float:
    return float(Element(symbol).atomic_radius)
