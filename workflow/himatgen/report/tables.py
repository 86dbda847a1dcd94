"""Writes a table as Parquet for programs and as CSV for spreadsheets."""

import pandas as pd

from himatgen.storage import FORMAT_VERSION, StrPath, replacing


def _as_text(value: object) -> object:
    # A spreadsheet would run such a cell as a formula, and reasons can quote a model's text.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def write_csv(path: StrPath, table: pd.DataFrame) -> None:
    text = {
        str(name): table[name].map(_as_text) for name in table.select_dtypes(["string", "object"])
    }
    with replacing(path) as scratch:
        table.assign(**text, format_version=FORMAT_VERSION).to_csv(scratch, index=False)
