"""The kinds of value that settings take, and how their faults are told."""

import re
import unicodedata
from itertools import chain
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

T = TypeVar("T")

MAX_YAML_VALUES = 100_000


def _not_a_truth_value(value: Any) -> Any:
    # YAML reads `yes` and `off` as booleans, which would pass for 1 and 0.
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _no_repeats(values: tuple[T, ...]) -> tuple[T, ...]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"{value} is listed twice")
    return values


def _folder_name(value: Any) -> str:
    # YAML reads `run: 2027-01-01` as a date and `run: 3` as a number.
    # macOS may store an accent as a character of its own.
    name = unicodedata.normalize("NFC", str(value))
    if value is None or not re.fullmatch(r"\w[\w.+-]{0,99}", name):
        raise ValueError(
            "use up to 100 letters, digits and _ . + -, starting with a letter or digit"
        )
    return name


Integer = Annotated[int, BeforeValidator(_not_a_truth_value)]
Number = Annotated[float, BeforeValidator(_not_a_truth_value)]
Text = Annotated[str, Field(min_length=1)]
# No user:password@ part and no ?query, which may hold a key: settings are stored with the results.
Url = Annotated[str, Field(pattern=r"^https?://[^\s@/?#]+(/[^\s?#]*)?$")]
Paths = Annotated[tuple[Text, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Name = Annotated[str, BeforeValidator(_folder_name)]
Entries = Annotated[tuple[T, ...], AfterValidator(_no_repeats)]


def describe_errors(error: ValidationError) -> list[str]:
    """One `key: problem` line per fault. Values are left out, since one may be a secret."""
    lines = []
    for fault in error.errors():
        key = ".".join(str(part) for part in fault["loc"] if not str(part).startswith(("<", "[")))
        problem = {
            "extra_forbidden": "unknown key",
            "tuple_type": "expected a list, as in [first, second]",
            "model_type": "expected keys and values, as in {key: value}",
        }.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        lines.append(f"{key}: {problem}" if key else problem)
    return lines


def is_small(root: Any) -> bool:
    """YAML's aliases can make a few lines stand for billions of values, or for themselves."""
    waiting = [root]
    for _ in range(MAX_YAML_VALUES):
        if not waiting:
            return True
        if (node := waiting.pop()) and node.id != "scalar":
            waiting += chain.from_iterable(node.value) if node.id == "mapping" else node.value
    return False
