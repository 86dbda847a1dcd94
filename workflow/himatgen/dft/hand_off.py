"""Writes VASP inputs, with the Materials Project's settings, for candidates and their rivals."""

import difflib
import json
import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pymatgen.core import Composition, Structure
from pymatgen.io.vasp.sets import BadInputSetWarning, MPRelaxSet
from scipy.optimize import nnls

from himatgen.crystals.io.read import read_structures
from himatgen.errors import HimatgenError, StructureError
from himatgen.storage import FORMAT_VERSION, read_table, write_csv

# Stays when a calculation replaces POSCAR, and so tells what a folder was written for.
START = "start.cif"
_INDEX_COLUMNS = [
    "candidate_id",
    "formula",
    "predicted_e_above_hull",
    "candidate_folder",
    "phase_formula",
    "phase_folder",
    "atomic_share",
]


def _write_inputs(structure: Structure, folder: Path) -> None:
    """INCAR, KPOINTS, POSCAR and POTCAR.spec for a relaxation."""
    with warnings.catch_warnings():
        # pymatgen advises against MP's own smearing for every metal.
        warnings.filterwarnings("ignore", "Relaxation of likely metal", BadInputSetWarning)
        MPRelaxSet(structure).write_input(str(folder), potcar_spec=True)


def hand_off(run_folder: Path, candidate_ids: Sequence[str], out: Path) -> None:
    """Adds to `out`. Folders written earlier for the same structures are left as they are."""
    _require_lasting(run_folder, out)
    cifs: dict[str, Path] = {}
    structures: dict[str, Structure] = {}
    rows: list[tuple[Any, ...]] = []
    for row in _chosen(run_folder, candidate_ids):
        own = f"candidates/{row['candidate_id']}"
        listed = [] if pd.isna(row["competing_phases"]) else json.loads(row["competing_phases"])
        phases = {f"competing_phases/{Path(cif).stem}": cif for cif in listed}
        for folder, cif in {own: row["cif"], **phases}.items():
            if folder not in cifs:
                cifs[folder] = run_folder / cif
                structures[folder] = _read(cifs[folder])
        candidate = (row["candidate_id"], row["formula"], row["e_above_hull"], own)
        if not phases:
            rows.append((*candidate, None, None, None))
            continue
        rivals = [structures[folder].composition for folder in phases]
        shares = _atomic_shares(row["candidate_id"], structures[own].composition, rivals)
        for folder, rival, share in zip(phases, rivals, shares, strict=True):
            rows.append((*candidate, rival.reduced_formula, folder, share))

    try:
        new = [folder for folder, cif in cifs.items() if _is_new(out / folder, cif)]
        earlier = _earlier_rows(out / "index.csv", candidate_ids)
        for folder in new:
            _write_inputs(structures[folder], out / folder)
            shutil.copyfile(cifs[folder], out / folder / START)
        write_csv(out / "index.csv", pd.DataFrame([*earlier, *rows], columns=_INDEX_COLUMNS))
    except OSError as error:
        raise HimatgenError(f"Cannot write to {out}: {error}. Choose another folder.") from None


def _require_lasting(run_folder: Path, out: Path) -> None:
    """A rescreening replaces these two folders whole, with any calculation in them."""
    for name in ("structures", "competing_phases"):
        if (out / "competing_phases").resolve().is_relative_to((run_folder / name).resolve()):
            raise HimatgenError(
                f"Calculations would lie in {run_folder / name}, which the next run replaces. "
                "Choose another output folder."
            )


def _chosen(run_folder: Path, candidate_ids: Sequence[str]) -> list[dict[Any, Any]]:
    path = run_folder / "candidates.parquet"
    if not path.is_file():
        raise HimatgenError(f"There is no {path}. Give the folder of a finished run or screen.")
    table = read_table(path, "candidates")
    rows = {row["candidate_id"]: row for row in table.to_dict("records")}
    faults = [] if candidate_ids else ["No candidate is named."]
    for name in dict.fromkeys(candidate_ids):
        if name not in rows:
            near = difflib.get_close_matches(name, rows)
            hint = f" Did you mean {' or '.join(near)}?" if near else ""
            faults.append(f"There is no candidate {name}.{hint}")
        elif pd.isna(rows[name]["cif"]):
            why = [rows[name][key] for key in ("status", "reason") if pd.notna(rows[name][key])]
            faults.append(f"{name} has no relaxed structure ({': '.join(why)}).")
    if faults:
        remedy = f"Choose ids that have a `cif` in {path.with_suffix('.csv')}."
        raise HimatgenError("\n".join([*faults, remedy]))
    return [rows[name] for name in dict.fromkeys(candidate_ids)]


def _read(cif: Path) -> Structure:
    refusal = f"No VASP inputs can be written for {cif}."
    try:
        structure = read_structures(cif)[0]
    except StructureError as error:
        raise HimatgenError(f"{refusal} {error}") from None
    if not structure.is_ordered:
        raise HimatgenError(f"{refusal} VASP needs an ordered structure.")
    if absent := ", ".join(sorted(set(structure.symbol_set) - set(MPRelaxSet.CONFIG["POTCAR"]))):
        raise HimatgenError(f"{refusal} The Materials Project has no pseudopotential for {absent}.")
    return structure


def _atomic_shares(name: str, candidate: Composition, phases: list[Composition]) -> list[float]:
    """Unique, since the phases are the corners of one facet of the hull."""
    elements = sorted({element for part in (candidate, *phases) for element in part})
    corners = [[phase.get_atomic_fraction(element) for phase in phases] for element in elements]
    shares, residual = nnls(corners, [candidate.get_atomic_fraction(e) for e in elements])
    if residual > 1e-6:
        raise HimatgenError(
            f"The competing phases of {name} do not add up to its composition: one has no "
            "relaxed structure, or its file was changed. Leave this candidate out."
        )
    return [round(float(share), 10) for share in shares]


def _is_new(folder: Path, cif: Path) -> bool:
    if not folder.is_file() and not any(folder.glob("*")):
        return True
    if (folder / START).is_file() and (folder / START).read_bytes() == cif.read_bytes():
        return False
    raise HimatgenError(
        f"{folder} holds files that were not written for {cif}. Nothing was changed. Move that "
        "folder, or choose another output folder."
    )


def _earlier_rows(index: Path, replaced: Sequence[str]) -> list[tuple[Any, ...]]:
    if not index.exists():
        return []
    try:
        # The formula NaN is sodium nitride.
        table = pd.read_csv(
            index, dtype={"candidate_id": str}, keep_default_na=False, na_values=[""]
        )
    except ValueError:
        table = pd.DataFrame()
    ours = list(table) == [*_INDEX_COLUMNS, "format_version"]
    if not ours or (table["format_version"] != FORMAT_VERSION).any():
        raise HimatgenError(
            f"{index} has been edited, or was not written by this release of HiMatGen. Nothing "
            "was changed. Rename it, or choose another output folder."
        )
    kept = table.loc[~table["candidate_id"].isin(replaced), _INDEX_COLUMNS]
    return list(kept.itertuples(index=False))
