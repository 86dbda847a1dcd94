"""Reads formulas as papers write them."""

import math
import re
import unicodedata
from collections import Counter
from functools import lru_cache

from ase.data import chemical_symbols
from pymatgen.core import Composition

Amounts = dict[str, float]

SYMBOLS = tuple(chemical_symbols[1:])
MAX_CHARACTERS = 200
_SYMBOL = "|".join(sorted(SYMBOLS, key=len, reverse=True))
_FIXED = re.compile(rf"(\d+(?:\.\d+)?)?((?:{_SYMBOL}|[(\[])(?:{_SYMBOL}|[\d.()\[\]])*+)")
_PHASE = re.compile(
    r"^(?:[\u03b1\u03b2\u03b3]['\u2032]*-?|(?:[\u03b4-\u03c9chmort]|hex|nano)-)(?=[A-Z(\[])"
)
_NICKNAME = re.compile(r"\s[(\[](?!OH|CN|SCN)[A-Z]{2,6}[)\]]$")  # as in PbTiO3 (PT)


@lru_cache(maxsize=4096)
def fixed_amounts(text: str) -> Amounts | None:
    """The amounts in a formula that names one composition.

    None for a name, a mixture, or a formula with a variable, a dopant or a deficiency.
    """
    if len(text) > MAX_CHARACTERS or re.search(r"\d\s+\d", text):
        return None
    text = _NICKNAME.sub("", text)
    text = _PHASE.sub("", "".join(unicodedata.normalize("NFKC", text).split()))
    text = re.sub(r"(?<![\d.])0[·⋅](?=\d)", "0.", text)  # a raised decimal point
    text = re.sub(
        r"(?<![\d.])(\d+)[/\u2044\u2215]([1-9]\d*)", lambda x: f"{int(x[1]) / int(x[2]):.9f}", text
    )
    text = re.sub(r"\.(?:33+|6+7|66+)(?!\d)", _thirds, text)
    amounts: Counter[str] = Counter()
    for part in re.split(r"[·⋅•∙*]", text):  # hydrates, and sums of oxides
        if not (found := _FIXED.fullmatch(part)):
            return None
        try:
            composition = Composition(found[2], strict=True) * float(found[1] or 1)
        except ValueError:
            return None
        amounts.update(composition.get_el_amt_dict())
    return dict(amounts) if 0 < sum(amounts.values()) < 1e6 else None


def _thirds(decimals: re.Match[str]) -> str:
    return ".333333333" if decimals[0][1] == "3" else ".666666667"


def elements_in(text: str) -> set[str]:
    """The symbols in a formula that may hold variables. Words and acronyms give none."""
    tokens = re.split(r"[\s:,/]+", text[:MAX_CHARACTERS])
    formulas = (x for x in tokens if not re.search(r"[a-w]{3}|^[A-Z]+$", x))
    return {x for token in formulas for x in re.findall(f"(?:{_SYMBOL})(?![a-lo-w])", token)}


def fractions(amounts: Amounts) -> Amounts:
    total = sum(amounts.values())
    return {symbol: amount / total for symbol, amount in amounts.items()}


def same_composition(first: Amounts, second: Amounts) -> bool:
    if first.keys() != second.keys():
        return False
    a, b = fractions(first), fractions(second)
    return all(math.isclose(a[symbol], b[symbol], rel_tol=1e-4) for symbol in a)
