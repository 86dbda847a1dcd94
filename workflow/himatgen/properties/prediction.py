"""The shape of every predictor's answer."""

from himatgen.storage import Record


class Prediction(Record):
    """`low` and `high` bound a 90% interval. Outside the domain there is only a `reason`."""

    level: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str = ""
    formula_in_training: bool = False
