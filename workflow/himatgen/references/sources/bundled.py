"""The elemental and binary phases of Al-Li-V that ship with the package."""

from importlib.resources import files

import yaml

from himatgen.crystals.build.wyckoff import WyckoffCrystal
from himatgen.references.reference import Reference


def bundled_references() -> list[Reference]:
    entries = yaml.safe_load(files(__package__).joinpath("bundled.yaml").read_bytes())
    return [
        Reference.from_structure(name, WyckoffCrystal(**entry).primitive())
        for name, entry in entries.items()
    ]
