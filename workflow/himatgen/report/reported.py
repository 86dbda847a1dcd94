"""Where else a candidate's formula is on record. It labels a row, and changes no count or rank.

The Snakefile imports this module, so the readers are imported only when they are called.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from himatgen.config import Config
from himatgen.errors import HimatgenError
from himatgen.references.collection import Collection
from himatgen.references.observed import observed, tables_of

SHOWN = 3  # ids of each kind
KINDS = {True: "observed", False: "computed", None: ""}  # The last, where no source says.


def _own_formulas(setting: str) -> list[dict[str, float]]:
    from himatgen.literature.formulas import fixed_amounts

    try:
        lines = Path(setting).expanduser().read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise HimatgenError(
            f"reported_formulas: cannot read {setting} as UTF-8 text: {error}"
        ) from None
    found = []
    for number, line in enumerate(lines, start=1):
        if text := line.partition("#")[0].strip():
            if not (amounts := fixed_amounts(text)):
                raise HimatgenError(
                    f"reported_formulas: line {number} of {setting}, {text[:40]!r}, is no formula. "
                    "Write one to a line, as in Li3YCl6, or put a # before it."
                )
            found.append(amounts)
    return found


def record_files(config: Config) -> list[Path]:
    """The user's files that `reported` reads. A list that it could not read is refused here."""
    if config.reported_formulas:
        _own_formulas(config.reported_formulas)
    names = (config.knowledge.synthesis.path, config.reported_formulas)
    own = [Path(name).expanduser() for name in names if name]
    return [*own, *tables_of(config.screening_references)]


def _in_collection(names: Sequence[str], made: Mapping[str, bool]) -> str:
    parts = []
    for kind, word in KINDS.items():
        if own := [name for name in names if made.get(name) is kind]:
            more = f" and {len(own) - SHOWN} more" if len(own) > SHOWN else ""
            parts.append(f"{word} {', '.join(own[:SHOWN])}{more}".strip())
    return f"the collection ({'; '.join(parts)})"


def reported(
    formulas: Iterable[str], collections: Iterable[Collection], config: Config
) -> dict[str, str]:
    """For the formulas that are on record, as in "the collection (observed mp-1), COD"."""
    from himatgen.literature.recipes import read_recipes
    from himatgen.references.cod import cod_keys, formula_key, key_of

    wanted, entries = set(formulas), defaultdict(set)
    for collection in collections:
        for formula in wanted:
            entries[formula].update(collection.with_formula(formula))
    made = observed(config.screening_references, set().union(*entries.values()))
    lists = {"COD": cod_keys()}
    if path := config.knowledge.synthesis.path:
        targets = read_recipes(Path(path).expanduser()).targets
        lists["the recipes"] = {formula_key(target.amounts) for target in targets if target.fixed}
    if config.reported_formulas:
        lists["your list"] = set(map(formula_key, _own_formulas(config.reported_formulas)))
    found = {}
    for formula in wanted:
        key, names = key_of(formula), sorted(entries[formula])
        places = [_in_collection(names, made)] if names else []
        found[formula] = ", ".join(places + [name for name, keys in lists.items() if key in keys])
    return {formula: places for formula, places in found.items() if places}
