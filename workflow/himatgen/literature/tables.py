"""Reads a user's table of recipes or papers, in Parquet or CSV."""

import csv
import io
import math
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from himatgen.errors import HimatgenError

T = TypeVar("T")
Row = dict[str, Any]

MAX_FILE_MB = 200
MAX_ROWS = 200_000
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
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Layout:
    setting: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    lists: tuple[str, ...]
    numbers: tuple[str, ...]


RECIPES = Layout(
    "knowledge.synthesis.path",
    required=("formula", "precursors"),
    optional=(
        *("target_as_written", "method", "reaction", "doi"),
        *("heating_temperatures_c", "heating_times_h", "max_temperature_c", "atmospheres"),
    ),
    lists=("precursors", "heating_temperatures_c", "heating_times_h", "atmospheres"),
    numbers=("heating_temperatures_c", "heating_times_h", "max_temperature_c"),
)
PAPERS = Layout(
    "knowledge.literature.path",
    required=("title", "abstract"),
    optional=("authors", "year", "doi", "journal_doi"),
    lists=("authors",),
    numbers=("year",),
)


def check_table(path: Path, layout: Layout) -> None:
    """Parquet is typed, so its header tells enough. A CSV file is read whole."""
    if path.suffix.lower() == ".parquet":
        with _reading(path, layout):
            _open_parquet(path, layout)
    else:
        read_table(path, layout)


def read_table(path: Path, layout: Layout) -> list[Row]:
    """Rows with every column of the layout. An empty cell is None, or an empty list."""
    with _reading(path, layout):
        if path.suffix.lower() == ".parquet":
            file, columns = _open_parquet(path, layout)
            table = file.read(list(columns.values())).select(list(columns.values()))
            rows = enumerate(table.rename_columns(list(columns)).to_pylist(), 1)
            return [_row(row, layout, f"row {number}") for number, row in rows]
        return _read_csv(path, layout)


def load_once(build: Callable[[Path], T], path: Path) -> T:
    """`build(path)`, which threads share."""
    with _LOADING:
        built: T = _built(build, path.expanduser().resolve())
    return built


@lru_cache(maxsize=8)
def _built(build: Callable[[Path], Any], path: Path) -> Any:
    return build(path)


@contextmanager
def _reading(path: Path, layout: Layout) -> Iterator[None]:
    try:
        if not path.is_file():
            raise ValueError("there is no such file")
        if path.suffix.lower() not in (".parquet", ".csv", ".tsv"):
            raise ValueError("its name must end in .parquet, .csv or .tsv")
        if path.stat().st_size > MAX_FILE_MB * 1e6:
            raise ValueError(f"it is larger than {MAX_FILE_MB} MB")
        yield
    except UnicodeError:
        raise HimatgenError(f"{layout.setting}: {path} is not UTF-8. Save it as such.") from None
    except (OSError, ValueError, csv.Error) as error:
        raise HimatgenError(f"{layout.setting}: cannot use {path}: {error}.") from None


def _name(heading: str) -> str:
    name = re.sub(r"\W+", "_", heading.lower()).strip("_")
    return _ALSO_WRITTEN.get(name, name)


def _columns(headings: Sequence[str], layout: Layout) -> dict[str, str]:
    """The heading of each of the layout's columns that the table has."""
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
    return {name: headings[names.index(name)] for name in known}


def _check_count(rows: int) -> None:
    if not 0 < rows <= MAX_ROWS:
        raise ValueError(f"it has {rows} rows, and must have 1 to {MAX_ROWS}")


def _open_parquet(path: Path, layout: Layout) -> tuple[Any, dict[str, str]]:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path)
    columns = _columns(file.schema_arrow.names, layout)
    _check_count(file.metadata.num_rows)
    return file, columns


def _read_csv(path: Path, layout: Layout) -> list[Row]:
    text = path.read_text(encoding="utf-8-sig").lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    headings = next(reader, [])
    columns = {name: headings.index(x) for name, x in _columns(headings, layout).items()}
    rows = []
    for cells in reader:
        place = f"line {reader.line_num}"
        if any(cell.strip() for cell in cells[len(headings) :]):
            raise ValueError(f"{place} has more cells than the header. Put its text in quotes")
        if any(cell.strip() for cell in cells):
            given = {name: cells[index] for name, index in columns.items() if index < len(cells)}
            rows.append(_row(given, layout, place))
    _check_count(len(rows))
    return rows


def _row(given: Row, layout: Layout, place: str) -> Row:
    row: Row = {}
    for name in layout.required + layout.optional:
        items = given.get(name)
        if isinstance(items, str) and name in layout.lists:
            # A bare comma may be a decimal one, or part of a formula or of an author's name.
            items = re.split(r";" if name == "authors" else r";|,\s", items)
        items = [x for x in (items if isinstance(items, list) else [items]) if not _empty(x)]
        if name in layout.numbers:
            items = [_number(item, f"{place}, {name}") for item in items]
        else:
            items = [str(item).strip() for item in items]
        row[name] = items if name in layout.lists else next(iter(items), None)
    return row


def _empty(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in ("", "-", "n/a")
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def _number(value: Any, place: str) -> float:
    if not isinstance(value, int | float) and not _NUMBER.fullmatch(str(value).strip()):
        raise ValueError(
            f"{place}: {str(value)[:40]!r} is not a plain number. Write it as in 1200 or 1.5, "
            "with no unit, and with ; between several"
        )
    return float(value)
