"""The formulas of the Crystallography Open Database, an archive of measured crystals.

The index holds the whole-number formulas of 62,099 of its entries (CC0; Grazulis et al., Nucleic
Acids Res. 40, D420), as listed by CederGroupHub/dara (MIT). It labels results, and no search reads
it. To write it again: python -m himatgen.references.cod TABLE, a Parquet table with `formula`.
"""

import lzma
import math
import sys
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

from pymatgen.core import Composition

INDEX = Path(__file__).with_name("cod_formulas.txt.xz")


def formula_key(amounts: Mapping[str, float]) -> str:
    """The same for every way to write a composition: Cl6Na3Y1 for Na3YCl6 or Na1.5Y0.5Cl3."""
    exact = {symbol: Fraction(n).limit_denominator(1000) for symbol, n in amounts.items()}
    scale = math.lcm(*(n.denominator for n in exact.values()))
    common = math.gcd(*(int(n * scale) for n in exact.values())) or 1
    return "".join(f"{symbol}{exact[symbol] * scale / common}" for symbol in sorted(exact))


def key_of(formula: str) -> str:
    return formula_key(Composition(formula).get_el_amt_dict())


def cod_keys() -> set[str]:
    return set(lzma.decompress(INDEX.read_bytes()).decode().split())


if __name__ == "__main__":
    import pyarrow.parquet as pq

    formulas = pq.read_table(sys.argv[1])["formula"].drop_null().unique().to_pylist()
    INDEX.write_bytes(lzma.compress("\n".join(sorted(set(map(key_of, formulas)))).encode()))
