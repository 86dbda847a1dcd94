"""The Materials Project's text-mined recipes.

The official client is not used: it follows redirects with the key, and takes no overall deadline.
"""

import os

from pydantic import AliasPath, BaseModel, Field, FiniteFloat
from pymatgen.core import Composition, Element

from himatgen.literature.formulas import Amounts
from himatgen.literature.recipes import Recipe, RecipeBook
from himatgen.literature.service import Query, Search, Unavailable

URL = "https://api.materialsproject.org"
PAUSE_S = 0.05  # the service allows 25 requests a second
PAGE_SIZE = 10  # the most that this route gives
MAX_PAGES = 3
MAX_SPELLINGS = 4
# By a unit's first letter: the factor and the offset that convert from it.
_CELSIUS = {"c": (1.0, 0.0), "k": (1.0, -273.15)}
_HOURS = {"h": (1.0, 0.0), "d": (24.0, 0.0), "m": (1 / 60, 0.0), "s": (1 / 3600, 0.0)}


class _Value(BaseModel):
    values: list[FiniteFloat] | None = None
    min_value: FiniteFloat | None = None
    max_value: FiniteFloat | None = None
    units: str | None = None

    def converted(self, units: dict[str, tuple[float, float]]) -> list[float]:
        if not (change := units.get((self.units or "").strip("°º ").lower()[:1])):
            return []
        ends = sorted({x for x in (self.min_value, self.max_value) if x is not None})
        return [number * change[0] + change[1] for number in self.values or ends]


class _Conditions(BaseModel):
    heating_temperature: list[_Value] | None = None
    heating_time: list[_Value] | None = None
    heating_atmosphere: list[str] | None = None


class _Operation(BaseModel):
    type: str | None = None
    conditions: _Conditions | None = None


class _Material(BaseModel):
    material_string: str | None = None
    material_formula: str | None = None
    additives: list[str] | None = None
    amounts_vars: dict[str, object] | None = None
    elements_vars: dict[str, object] | None = None
    oxygen_deficiency: str | None = None


class _Document(BaseModel):
    doi: str | None = None
    synthesis_type: str | None = None
    target: _Material | None = None
    targets_formula_s: list[str] | None = None
    precursors: list[_Material] | None = None
    operations: list[_Operation] | None = None

    def recipe(self) -> Recipe:
        target = self.target or _Material()
        heating = [
            x.conditions
            for x in self.operations or []
            if x.type == "HeatingOperation" and x.conditions
        ]
        temperatures = [value for step in heating for value in step.heating_temperature or []]
        times = [value for step in heating for value in step.heating_time or []]
        return Recipe(
            target=target.material_string or target.material_formula or "",
            formula=next(iter(self.targets_formula_s or []), None),
            modified=bool(target.additives or target.amounts_vars or target.elements_vars)
            or target.oxygen_deficiency not in (None, "", "None"),  # the service sends the word
            method=self.synthesis_type,
            precursors=[
                x.material_formula or x.material_string or "" for x in self.precursors or []
            ],
            temperatures_c=[x for value in temperatures for x in value.converted(_CELSIUS)],
            times_h=[x for value in times for x in value.converted(_HOURS)],
            atmospheres=sorted({x for step in heating for x in step.heating_atmosphere or []}),
            doi=self.doi,
        )


class _Page(BaseModel):
    data: list[_Document]
    total: int = Field(validation_alias=AliasPath("meta", "total_doc"))


def spellings(wanted: Amounts) -> list[str]:
    """The service matches reduced formulas as text, and Hf0.5Zr0.5O2 does not reduce to HfZrO4."""
    whole = Composition(Composition(wanted).get_integer_formula_and_factor()[0])
    counts = {round(count) for count in whole.values()}
    divisors = [n for n in range(2, 21) if n in counts or max(counts) % n == 0]
    forms = [Composition(wanted), whole, *(whole / n for n in divisors)]
    # Thirds have no one decimal spelling.
    usable = (x for x in forms[1:] if all(abs(n - round(n, 3)) < 1e-9 for n in x.values()))
    return list(dict.fromkeys(x.reduced_formula for x in (forms[0], *usable)))[:MAX_SPELLINGS]


def fetch_recipes(url: str | None, wanted: Amounts) -> tuple[RecipeBook, int]:
    """Recipes worth comparing with a composition, and how many filed under it were not read."""
    if not (key := os.environ.get("MP_API_KEY", "").strip()):
        raise Unavailable("MP_API_KEY is not set")
    search = Search(url or URL, "materials/synthesis/", PAUSE_S, key, "x-api-key")
    documents: dict[str, _Document] = {}

    def read(query: Query, pages: int) -> int:
        seen = 0
        for _ in range(pages):
            page = search.get({**query, "_skip": seen, "_limit": PAGE_SIZE}, _Page)
            documents.update({x.model_dump_json(): x for x in page.data})
            seen += len(page.data)
            if seen >= page.total or not page.data:
                break
        return max(page.total - seen, 0)

    unread = sum(read({"target_formula": formula}, MAX_PAGES) for formula in spellings(wanted))
    # The route has no search by element. Paragraphs that name the elements are the nearest thing.
    read({"keywords": ",".join(_keywords(wanted))}, 2)
    return RecipeBook(x.recipe() for x in documents.values()), unread


def _keywords(wanted: Amounts) -> list[str]:
    words = []
    for element in (Element(symbol) for symbol in sorted(wanted) if symbol != "O"):
        words += [element.symbol, element.long_name.lower()]
        if "O" in wanted:
            states = (n for n in element.common_oxidation_states if n > 0)
            words += [Composition({element: 2, "O": n}).reduced_formula for n in states]
    return words or ["oxygen"]
