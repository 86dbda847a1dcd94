"""pymatgen's JSON: structures and entries, alone or in lists and dictionaries of any depth.

Only plain data is taken. pymatgen's own decoder would import and call whatever class a file names.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from pymatgen.core import Lattice, Structure

from himatgen.crystals.assemble import check_site_count, checked_lattice, element_symbol
from himatgen.crystals.io.readers import Reading, each, site_content, text_of
from himatgen.crystals.io.readers.cif import one_cif
from himatgen.errors import StructureError


def read(content: bytes) -> Iterator[Reading]:
    data = json.loads(text_of(content), object_pairs_hook=_object)
    if not (parts := list(_parts(data))):
        raise StructureError("The JSON holds no pymatgen structure, with `lattice` and `sites`.")
    if isinstance(data, list):  # An item without a structure is a fault, and keeps its number.
        parts = [part for item in data for part in list(_parts(item)) or [{}]]
    return each("structure", _structure, parts)


def _object(pairs: list[tuple[str, Any]]) -> Any:
    """Of two structures under one name, a dictionary would keep only the last."""
    mapping = dict(pairs)
    return mapping if len(mapping) == len(pairs) else [value for _, value in pairs]


def _parts(data: Any) -> Iterator[dict[str, Any] | str]:
    if isinstance(data, str) and "_cell_length_a" in data:
        yield data
    elif isinstance(data, list):
        for item in data:
            yield from _parts(item)
    elif isinstance(data, dict):
        own = data.get("structure")
        is_entry = bool({"energy", "material_id"} & data.keys())
        if isinstance(data.get("sites"), list) or {"lattice", "@class"} <= data.keys():
            yield data
        elif is_entry and isinstance(own, dict) and "sites" in own:
            yield own  # Others within an entry are its history.
        elif data.get("@class") == "ComputedEntry":
            yield {}
        else:
            yield from _parts(list(data.values()))


def _structure(data: dict[str, Any] | str) -> Structure:
    if isinstance(data, str):
        return one_cif(data)
    if not {"lattice", "sites"} <= data.keys() or not all(data["lattice"].get("pbc", [True])):
        raise StructureError("It is not a crystal: it needs a periodic `lattice` and `sites`.")
    check_site_count(len(data["sites"]))
    positions = np.array([site["abc"] for site in data["sites"]], dtype=float)
    if not np.isfinite(positions).all():
        raise StructureError("A position is not a finite number.")
    lattice = checked_lattice(Lattice.from_dict(data["lattice"]).matrix)
    return Structure(lattice, [_content(site) for site in data["sites"]], positions)


def _content(site: dict[str, Any]) -> dict[str, float]:
    amounts: dict[str, float] = {}
    for species in site["species"]:  # One element may be there in two oxidation states.
        element = element_symbol(species["element"])
        amounts[element] = amounts.get(element, 0) + species.get("occu", 1)
    return site_content(amounts)
