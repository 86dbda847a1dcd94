"""Synthesis recipes, and which of them made a composition or something like it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from himatgen.literature import text
from himatgen.literature.formulas import (
    Amounts,
    elements_in,
    fixed_amounts,
    fractions,
    same_composition,
)
from himatgen.literature.tables import RECIPES, read_table

OXYGEN_WEIGHT = 0.25  # nearly every recipe is for an oxide, so shared oxygen says little


@dataclass(frozen=True)
class Recipe:
    target: str  # as the paper wrote it
    formula: str | None  # as text mining read it, with dopants dropped and variables filled in
    modified: bool  # the source lists a dopant, a variable or a deficiency
    method: str | None
    precursors: Sequence[str]
    temperatures_c: Sequence[float]
    times_h: Sequence[float]
    atmospheres: Sequence[str]
    doi: str | None

    def shown(self) -> dict[str, Any]:
        return text.given(
            {
                "target": text.excerpt(self.target, 80),
                "method": text.excerpt(self.method, 30),
                "precursors": text.excerpts(self.precursors, 8, 40),
                "temperatures_c": text.first([round(x) for x in self.temperatures_c], 6),
                "times_h": text.first([round(x, 2) for x in self.times_h], 6),
                "atmospheres": text.excerpts(self.atmospheres, 3, 20),
                "doi": text.doi(self.doi),
            }
        )


class Target:
    """The recipes for one material, as written."""

    def __init__(self, recipes: list[Recipe]) -> None:
        self.recipes, one = recipes, recipes[0]
        written, mined = fixed_amounts(one.target), fixed_amounts(one.formula or "")
        wordy = one.target.isupper() or " " in one.target
        if written and mined and wordy and written.keys() != mined.keys():
            written = None  # an acronym was read as elements: YBCO holds no boron
        self.fixed = written is not None and not one.modified
        self.amounts = written or mined or {}
        self.elements = set(written or {*self.amounts, *elements_in(one.target)})

    def distance(self, wanted: Amounts) -> float:
        """From 0 to 2: the share of elements, plus the share of atoms, that are not in common."""
        own = _weighted(self.amounts or dict.fromkeys(self.elements, 1.0))
        atoms = sum(min(share, own.get(symbol, 0)) for symbol, share in wanted.items())
        elements = len(self.elements & wanted.keys()) / len(self.elements | wanted.keys())
        return round(2 - atoms - elements, 6)

    def difference(self, wanted: Amounts) -> str:
        changes = [
            f"{verb} {', '.join(sorted(symbols))}"
            for verb, symbols in (
                ("adds", self.elements - wanted.keys()),
                ("lacks", wanted.keys() - self.elements),
            )
            if symbols
        ]
        if not self.fixed:
            changes.append("doped, variable, a mixture or only named")
        return "; ".join(changes) or "same elements in another ratio"


class RecipeBook:
    def __init__(self, recipes: Iterable[Recipe]) -> None:
        groups = defaultdict(list)
        for recipe in recipes:
            groups[recipe.target, recipe.formula, recipe.modified].append(recipe)
        self.targets = [Target(group) for group in groups.values()]

    def search(self, wanted: Amounts, count: int) -> tuple[list[Recipe], list[tuple[Recipe, str]]]:
        """The exact recipes, and one for each similar target with how that differs.

        A similar target holds at least half of the wanted elements, oxygen aside.
        """
        telling = wanted.keys() - {"O"} or {"O"}
        exact, others = [], []
        for target in self.targets:
            if target.fixed and same_composition(target.amounts, wanted):
                exact += target.recipes
            elif 2 * len(target.elements & telling) >= len(telling):
                others.append(target)
        weighted = _weighted(wanted)
        others.sort(key=lambda x: (x.distance(weighted), -len(x.recipes), x.recipes[0].target))
        # One to a set of elements and kind, or spellings of one material would fill the list.
        picked: dict[tuple[frozenset[str], str], tuple[Recipe, str]] = {}
        for target in others:
            if len(picked) == count:
                break
            ratio = str(sorted(fractions(target.amounts).items())) if target.fixed else ""
            best = _usual_first(target.recipes)[0]
            picked.setdefault(
                (frozenset(target.elements), ratio), (best, target.difference(wanted))
            )
        return _usual_first(exact), list(picked.values())


def _weighted(amounts: Amounts) -> Amounts:
    return fractions({x: n * (OXYGEN_WEIGHT if x == "O" else 1) for x, n in amounts.items()})


def _usual_first(recipes: list[Recipe]) -> list[Recipe]:
    """The fullest recipe of each set of precursors, the commonest set first; then the others."""
    uses = Counter(frozenset(x.precursors) for x in recipes)
    seen: Counter[frozenset[str]] = Counter()
    ranked = []
    for recipe in sorted(recipes, key=lambda x: (*_gaps(x), x.doi or "~")):
        route = frozenset(recipe.precursors)
        ranked.append(((seen[route], not route, -uses[route]), recipe))
        seen[route] += 1
    return [recipe for _, recipe in sorted(ranked, key=lambda pair: pair[0])]


def _gaps(recipe: Recipe) -> tuple[bool, bool, bool]:
    only_dried = max(recipe.temperatures_c, default=0) < 300
    return only_dried, not recipe.times_h, not recipe.atmospheres


def read_recipes(path: Path) -> RecipeBook:
    return RecipeBook(
        Recipe(
            target=row["target_as_written"] or row["formula"] or "",
            formula=row["formula"],
            # The text-mined collection names dopants only at the end of the reaction.
            modified="with additives" in (row["reaction"] or ""),
            method=row["method"],
            precursors=row["precursors"],
            temperatures_c=row["heating_temperatures_c"]
            or [x for x in [row["max_temperature_c"]] if x is not None],
            times_h=row["heating_times_h"],
            atmospheres=row["atmospheres"],
            doi=row["doi"],
        )
        for row in read_table(path, RECIPES)
    )
