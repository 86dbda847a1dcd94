"""The fitted models that ship: their digest and their cards. The Snakefile imports this."""

from functools import cache
from pathlib import Path

from himatgen.storage import Record, digest, file_digest, read_json

MODELS = Path(__file__).with_name("models")
CARD = "predictor_card"


class Card(Record):
    column: str
    level: str
    version: str  # the start of the SHA-256 of the model's file
    label: str
    data: dict[str, str]  # each table's SHA-256
    credit: str
    method: str
    split: str
    rows: dict[str, int]
    metric: str
    test: dict[str, float]
    validation: dict[str, float]
    interval: str
    domain: str
    elements: tuple[str, ...]


@cache
def models_digest() -> str:
    return digest({path.name: file_digest(path) for path in MODELS.glob("*.npz")})


def cards(folder: Path = MODELS) -> dict[str, Card]:
    """By column. Density is computed, and has no card."""
    return {path.stem: read_json(path, CARD, Card) for path in sorted(folder.glob("*.json"))}
