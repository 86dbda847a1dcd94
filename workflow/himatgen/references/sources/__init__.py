"""The registry of values for `references.source`. Listing them loads none.

To add a source, write a module here and give it a line in `SOURCES`. The module has
`load(config, scope, cache) -> Part`, where `cache` is a folder of its own. It may also have:

- `whole_table(config, cache) -> Path`, which it must if its `Part` names a whole table;
- `coverage_problem(elements, lacking) -> str | None`, to say why it cannot serve a system.
  `lacking` holds the elements with no phase of their own, or no compound, in the collection.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from himatgen.errors import HimatgenError


class Source(NamedTuple):
    module_name: str
    # Whether a system in which it has no compound has none that is known, as is so for Li-V.
    complete: bool = False
    # Whether it can serve a task that leaves the elements open.
    open_tasks: bool = True
    packaged_file: str | None = None  # beside its module

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__name__}.{self.module_name}")


SOURCES = {
    "bundled": Source("bundled", complete=True, open_tasks=False, packaged_file="bundled.yaml"),
    "demo": Source("demo", complete=True, open_tasks=False, packaged_file="demo.yaml"),
    "file": Source("files"),
    "mp-api": Source("mp_api", complete=True, open_tasks=False),
    "mp-download": Source("mp_download"),
}


def source_named(name: str) -> Source:
    if name not in SOURCES:
        raise HimatgenError(
            f"references.source: there is no source {name!r}. Choose from {', '.join(SOURCES)}."
        )
    return SOURCES[name]
