"""Puts the collected calculations beside the predictions, in the table of candidates.

A hull that lacks a phase lies too high, and flatters the candidate. So a distance is given only
once every phase has an energy: those that were written for it, and those that compete with it now.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from pymatgen.core import Composition
from scipy.optimize import linprog

from himatgen.dft.collected import Calculation, Collected
from himatgen.dft.crystal import Crystal
from himatgen.dft.forms import Forms
from himatgen.dft.hand_off import is_find, listed_cifs
from himatgen.dft.likeness import Scale

_AGAIN = "give `himatgen dft` this candidate again"


class _Judge:
    def __init__(self, collected: Collected, run_folder: Path) -> None:
        self._scale, self._forms = Scale(collected), Forms(run_folder, sys.maxsize)
        self._read = cache(lambda cif: Crystal.read(Path(cif).stem, run_folder / cif))
        self._by_key = {item.key: item for item in collected.calculations}
        self.starts: dict[str, list[tuple[Crystal, Calculation]]] = defaultdict(list)
        self._points: dict[str, tuple[Composition, float, float]] = {}
        for key, item in self._by_key.items():
            if item.start is None:
                continue
            start = Crystal(Path(item.folder).name, item.start.to_structure())
            self.starts[start.formula].append((start, item))
            if item.result:
                energy = self._scale.energy_ev_per_atom(item.result)
                unearned = self._scale.unearned_ev_per_atom(item.result)
                self._points[key] = start.structure.composition, energy, unearned
        self._made_for = cache(self._matches)

    def _matches(self, cif: str, is_reference: bool) -> list[Calculation]:
        """The calculations of this crystal: finished ones first, and then its namesake."""
        crystal = self._read(cif)
        found = [
            item
            for start, item in self.starts.get(crystal.formula, ())
            if item.is_reference == is_reference and start.is_same(crystal)
        ]
        return sorted(found, key=lambda x: (not x.result, Path(x.folder).name != crystal.name))

    def _lacking(self, keys: Iterable[str], cifs: Iterable[str]) -> list[str]:
        needed, never = [self._by_key[key] for key in keys], []
        for cif in cifs:
            found = self._made_for(cif, not is_find(cif))
            needed += found[:1]
            never += [] if found else [f"{Path(cif).stem} (not written yet: {_AGAIN})"]
        failed = (f"{Path(x.folder).name} ({x.status})" for x in needed if not x.result)
        return list(dict.fromkeys([*failed, *never]))

    def _with_forms_left_out(self, *cifs: str) -> Iterator[str]:
        """By `--forms`, or because the inputs were written before the run listed those forms."""
        for formula in dict.fromkeys(self._read(cif).formula for cif in cifs):
            known = self.starts.get(formula, ())
            done = [start for start, item in known if item.is_reference and item.result]
            if self._forms.beside(formula, done):
                yield formula

    def _distance(self, own: Calculation, joint: bool) -> float:
        """The joint hull holds the finds too, and no correction of neutral atoms."""
        composition, energy, unearned = self._points[own.key]
        phases = [
            (part, height + joint * gift)
            for key, (part, height, gift) in self._points.items()
            if (joint or self._by_key[key].is_reference) and {*part} <= {*composition}
        ]
        hull = linprog(
            [height for _, height in phases],
            A_eq=[[part.get_atomic_fraction(e) for part, _ in phases] for e in composition],
            b_eq=[composition.get_atomic_fraction(element) for element in composition],
        )
        return round(energy + joint * unearned - float(hull.fun), 6) + 0.0

    def columns(self, row: dict[Any, Any]) -> dict[str, Any]:
        found = self._made_for(row["cif"], False)
        if not (own := next((item for item in found if item.rivals is not None), None)):
            return {}
        said = {"dft_status": own.status, "dft_note": own.reason or None}
        said["dft_calculation"] = own.folder
        if not own.result:
            return said
        said["dft_method"] = self._scale.text
        competing = listed_cifs(row, "competing_phases")
        lacking = self._lacking(own.rivals or (), competing)
        if lacking or not competing:
            why = (
                f"No energy for {', '.join(lacking)}." if lacking else "It has no competing phases."
            )
            return said if own.reason else said | {"dft_status": "incomplete", "dft_note": why}
        distance = self._distance(own, joint=False)
        if own.status == "transformed":
            where = f"That one lies at {distance:+.3f} eV/atom from the references' hull."
            return said | {"dft_note": f"{own.reason} {where}"}
        notes = []
        if lacking := self._lacking((), listed_cifs(row, "joint_phases")):
            notes.append(f"The joint hull has no energy for {', '.join(lacking)}.")
        if formulas := list(self._with_forms_left_out(row["cif"], *competing)):
            notes.append(f"Known forms of {', '.join(formulas)} were left out, and could raise it.")
        joint = max(distance, self._distance(own, joint=True))
        return said | {
            "dft_e_above_hull": distance,
            "dft_e_above_joint_hull": None if lacking else joint,
            "dft_note": " ".join(notes) or None,
        }


def dft_columns(table: pd.DataFrame, collected: Collected, run_folder: Path) -> pd.DataFrame:
    """The `dft_` columns of the rows that have any, with the table's own index."""
    judge = _Judge(collected, run_folder)
    rows = table[table.cif.notna() & table.formula.isin(list(judge.starts))]
    return pd.DataFrame(map(judge.columns, rows.to_dict("records")), index=rows.index)
