"""A CSV or TSV table whose `cif` column holds the text of a CIF in each row."""

import io
import re
from collections.abc import Iterator

import pandas as pd

from himatgen.crystals.io.readers import Reading, each, text_of
from himatgen.crystals.io.readers.cif import one_cif
from himatgen.errors import StructureError

# What stands beside the column's name is the table's separator.
_HEADER = re.compile(r'(?:^|([,;\t])) *+"?cif"? *+(?:([,;\t])|$)', re.IGNORECASE | re.MULTILINE)


def read(content: bytes) -> Iterator[Reading]:
    text = text_of(content)
    if not (header := _HEADER.search(text)):
        raise StructureError("The table has no column named `cif`.")
    table = pd.read_csv(
        io.StringIO(text[text.rfind("\n", 0, header.start()) + 1 :]),
        sep=header[1] or header[2] or ",",
        dtype=str,
        header=None,  # Otherwise pandas would drop or shift the fields of a row that is too long.
        skipinitialspace=True,
    ).dropna(how="all")
    column = [str(name).strip().lower() for name in table.iloc[0]].index("cif")
    return each("row", one_cif, table.iloc[1:, column].fillna("").tolist())
