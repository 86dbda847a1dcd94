"""Many known structures, as a table that a run stores.

Arrow is imported only where it is used, so that stages that only talk start fast.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

from himatgen.errors import HimatgenError
from himatgen.references.reference import Reference, subsystems
from himatgen.storage import Record, StrPath, replacing, stamp, unstamp

if TYPE_CHECKING:
    import pyarrow as pa

KIND = "references"


class Listing(NamedTuple):
    """What is known of a reference without building it."""

    reference_id: str
    formula: str  # pymatgen's reduced formula
    elements: frozenset[str]
    ordered: bool
    sites: int
    # The source's lowest DFT figure, in eV/atom. It is on another scale: shortlist with it only.
    stored_e_above_hull: float | None


class CollectionInfo(Record):
    name: str
    source: str
    date: str | None = None
    sha256: str  # of the content, so the same structures under another path give the same hash
    systems: tuple[str, ...]  # those asked for, as in Al-Li-V
    references: int
    # The table of every structure in the source, if that spans chemistry at large.
    whole_table: str | None = None


class Collection:
    """The references of some chemical systems, their subsystems included. It never changes."""

    def __init__(self, info: CollectionInfo, rows: pa.Table) -> None:
        self.info = info
        self.rows = rows  # as `rows.SCHEMA` describes

    @classmethod
    def of(
        cls,
        name: str,
        source: str,
        systems: Iterable[Sequence[str]],
        references: Iterable[Reference],
        whole_table: str | None = None,
    ) -> Self:
        """Keep the references that lie within one of the systems."""
        from himatgen.references.rows import Scope, to_rows

        scope = Scope(systems)
        rows = to_rows((entry, None) for entry in references if scope.holds(entry.elements))
        return cls.from_rows(name, source, scope.names, [rows], whole_table=whole_table)

    @classmethod
    def from_rows(
        cls,
        name: str,
        source: str,
        systems: tuple[str, ...],
        parts: Iterable[pa.Table],
        date: str | None = None,
        whole_table: str | None = None,
    ) -> Self:
        from himatgen.references.rows import content_digest, merged

        rows = merged(name, parts)
        info = CollectionInfo(
            name=name,
            source=source,
            date=date,
            sha256=content_digest(rows),
            systems=systems,
            references=len(rows),
            whole_table=whole_table,
        )
        return cls(info, rows)

    @classmethod
    def read(cls, path: StrPath) -> Self:
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            with pq.ParquetFile(path, pre_buffer=False) as file:
                header = json.loads((file.schema_arrow.metadata or {}).get(b"himatgen", "{}"))
                info = CollectionInfo.model_validate(unstamp(path, KIND, header))
                return cls(info, file.read(use_threads=False).replace_schema_metadata())
        except (pa.ArrowException, OSError) as error:
            raise HimatgenError(
                f"Cannot read the stored references {path}: {error} Delete it and run again."
            ) from None

    def write(self, path: StrPath) -> None:
        import pyarrow.parquet as pq

        header = json.dumps(stamp(KIND) | self.info.model_dump(mode="json"))
        rows = self.rows.replace_schema_metadata({"himatgen": header})
        with replacing(path) as scratch:
            pq.write_table(rows, scratch, row_group_size=8192)

    @cached_property
    def listings(self) -> dict[str, Listing]:
        """By number of elements, then formula, then id."""
        columns = ("reference_id", "formula", "system", "ordered", "sites", "stored_e_above_hull")
        ids, formulas, systems, *rest = (self.rows[name].to_pylist() for name in columns)
        elements = {system: frozenset(system.split("-")) for system in set(systems)}
        return dict(
            zip(ids, map(Listing, ids, formulas, map(elements.get, systems), *rest), strict=True)
        )

    def get(self, reference_id: str) -> Reference:
        from himatgen.references.rows import to_reference

        return to_reference(self.rows.slice(self._positions[reference_id], 1).to_pylist()[0])

    def within(self, elements: Iterable[str]) -> list[str]:
        """The ids whose elements all lie in the system, in the order of `listings`."""
        wanted, groups = set(elements), self._by_system
        if 2 ** len(wanted) < len(groups):
            names = subsystems(wanted)
        else:
            names = [name for name in groups if wanted.issuperset(name.split("-"))]
        ids = (reference_id for name in names for reference_id in groups.get(name, ()))
        return sorted(ids, key=self._positions.__getitem__)

    def with_formula(self, formula: str) -> list[str]:
        """The ids of the ordered references with this reduced formula."""
        return list(self._by_formula.get(formula, ()))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {reference_id: position for position, reference_id in enumerate(self.listings)}

    @cached_property
    def _by_system(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for reference_id, system in zip(
            self.listings, self.rows["system"].to_pylist(), strict=True
        ):
            groups[system].append(reference_id)
        return groups

    @cached_property
    def _by_formula(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for listing in self.listings.values():
            if listing.ordered:
                groups[listing.formula].append(listing.reference_id)
        return groups
