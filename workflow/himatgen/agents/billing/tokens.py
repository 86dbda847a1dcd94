"""Counts of tokens, and what they cost."""

from collections.abc import Iterable

from himatgen.config.agents import Price
from himatgen.storage import ModelT, Record


class Tokens(Record):
    """Each count is None if the server did not say."""

    calls: int
    input: int | None
    output: int | None
    cached: int | None = None  # part of the input
    reasoning: int | None = None  # part of the output
    invalid: int | None = None  # calls whose reply could not be used


def total(kind: type[ModelT], parts: Iterable[ModelT]) -> ModelT:
    """Field by field. A sum is unknown if any part of it is."""
    rows = [part.model_dump() for part in parts]
    columns = {name: [row[name] for row in rows] for name in kind.model_fields}
    return kind.model_validate({k: None if None in v else sum(v) for k, v in columns.items()})


def cost(price: Price, input_tokens: int, output_tokens: int, cached: int = 0) -> float:
    """Not every server says which tokens it wrote to its cache, so all that it may have count."""
    fresh = max(price.input, price.cache_write or 0)
    reread = price.input if price.cached_input is None else min(price.cached_input, fresh)
    return ((input_tokens - cached) * fresh + cached * reread + output_tokens * price.output) / 1e6
