"""Reads a user's table of recipes or papers, in Parquet or CSV."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from himatgen.errors import HimatgenError

Row = dict[str, Any]

MAX_FILE_MB = 200
MAX_ROWS = 200_000
_TITLE_LINES = 20  # that may stand above the headings
_NUMBER = re.compile(r"\d{1,9}(\.\d*)?([eE][+-]?\d{1,2})?")
_ALSO_WRITTEN = {
    "temperature_c": "heating_temperatures_c",
    "temperatures_c": "heating_temperatures_c",
    "time_h": "heating_times_h",
    "times_h": "heating_times_h",
    "atmosphere": "atmospheres",
    "author": "authors",
    "publication_year": "year",
}
_LISTS = {"precursors", "heating_temperatures_c", "heating_times_h", "atmospheres", "authors"}
_NUMBERS = {"heating_temperatures_c", "heating_times_h", "max_temperature_c", "year"}


class Layout(NamedTuple):
    setting: str
    required: tuple[str, ...]
    optional: tuple[str, ...]


_HEATING = ("heating_temperatures_c", "heating_times_h", "max_temperature_c", "atmospheres")
RECIPES = Layout(
    "knowledge.synthesis.path",
    ("formula", "precursors"),
    ("target_as_written", "method", "reaction", "doi", *_HEATING),
)
PAPERS = Layout(
    "knowledge.literature.path", ("title", "abstract"), ("authors", "year", "doi", "journal_doi")
)


def check_table(path: Path, layout: Layout) -> None:
    """Parquet is typed, so its first row tells enough. A CSV file is read whole."""
    read_table(path, layout, 1 if path.suffix.lower() == ".parquet" else MAX_ROWS + 1)


def read_table(path: Path, layout: Layout, most: int = MAX_ROWS + 1) -> list[Row]:
    """Rows with every column of the layout. An empty cell is None, or an empty list."""
    try:
        if not path.is_file():
            raise ValueError("there is no such file")
        if path.suffix.lower() not in (".parquet", ".csv", ".tsv"):
            raise ValueError("its name must end in .parquet, .csv or .tsv")
        if path.stat().st_size > MAX_FILE_MB * 1e6:
            raise ValueError(f"it is larger than {MAX_FILE_MB} MB")
        read = _parquet_rows if path.suffix.lower() == ".parquet" else _csv_rows
        names = layout.required + layout.optional
        rows = [
            {name: _cell(given.get(name), name, place) for name in names}
            for place, given in islice(read(path, layout), most)
        ]
        _check_count(len(rows))
        return rows
    except UnicodeError:
        raise HimatgenError(f"{layout.setting}: {path} is not UTF-8. Save it as such.") from None
    except (OSError, ValueError, csv.Error) as error:
        raise HimatgenError(f"{layout.setting}: cannot use {path}: {error}.") from None


def _check_count(rows: int) -> None:
    if not 0 < rows <= MAX_ROWS:
        raise ValueError(f"it has {'too many' if rows else 0} rows, and must have 1 to {MAX_ROWS}")


def _name(heading: str) -> str:
    name = re.sub(r"\W+", "_", heading.lower()).strip("_")
    return _ALSO_WRITTEN.get(name, name)


def _columns(headings: Sequence[str], layout: Layout) -> dict[str, int]:
    """The place of each of the layout's columns that the table has."""
    names = [_name(heading) for heading in headings]
    if missing := [name for name in layout.required if name not in names]:
        found = ", ".join(headings)[:300] or "none"
        raise ValueError(f"it has no column {' or '.join(missing)}. Its columns are: {found}")
    known = [name for name in layout.required + layout.optional if name in names]
    if twice := [name for name in known if names.count(name) > 1]:
        raise ValueError(f"it has two columns named {twice[0]}")
    unread = [x for x in headings if re.match(r"temp(\b|_|erature)", x.strip().lower())]
    if layout is RECIPES and unread and not any("temperature" in name for name in known):
        raise ValueError(f"give {unread[0]!r} in Celsius, under the heading temperatures_c")
    return {name: names.index(name) for name in known}


def _parquet_rows(path: Path, layout: Layout) -> Iterator[tuple[str, Row]]:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path)
    headings = file.schema_arrow.names
    names = {headings[index]: name for name, index in _columns(headings, layout).items()}
    _check_count(file.metadata.num_rows)
    batches = (batch.rename_columns(names) for batch in file.iter_batches(1000, columns=[*names]))
    for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
        yield f"row {number}", row


def _csv_rows(path: Path, layout: Layout) -> Iterator[tuple[str, Row]]:
    lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines() or [""]

    def needed_in(line: str) -> int:
        return len({*map(_name, re.split("[,;\t|]", line))} & {*layout.required})

    top = lines.index(max(lines[:_TITLE_LINES], key=needed_in))
    delimiter = max(",;\t|", key=lines[top].count)
    reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True, strict=True)
    headings = next(reader)
    columns = _columns(headings, layout)
    for cells in reader:
        place = f"line {top + reader.line_num}"
        if "".join(cells[len(headings) :]).strip():
            raise ValueError(f"{place} has more cells than the header. Put its text in quotes")
        if "".join(cells).strip() and cells != headings:
            yield place, {name: cells[at] for name, at in columns.items() if at < len(cells)}


def _cell(value: Any, name: str, place: str) -> Any:
    if isinstance(value, str) and name in _LISTS:
        # A bare comma may be a decimal one, or part of a formula or of an author's name.
        value = re.split(r";" if name == "authors" else r";|,\s", value)
    items = [
        _number(item, f"{place}, {name}") if name in _NUMBERS else str(item).strip()
        for item in (value if isinstance(value, list) else [value])
        if not _empty(item)
    ]
    return items if name in _LISTS else next(iter(items), None)


def _empty(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in ("", "-", "n/a", "#n/a", "null")
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def _number(value: Any, place: str) -> float:
    if not isinstance(value, int | float) and not _NUMBER.fullmatch(str(value).strip()):
        raise ValueError(
            f"{place}: {str(value)[:40]!r} is not a plain number. Write it as in 1200 or 1.5, "
            "with no unit, and with ; between several"
        )
    return float(value)
