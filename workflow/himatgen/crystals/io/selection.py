"""Decides which files of a folder or an archive are read, and says why the others are not."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from himatgen.crystals.io.formats import NEVER_STRUCTURES, format_of, original_name
from himatgen.crystals.io.unpack import File, head
from himatgen.errors import StructureError

MATTERGEN_ZIP = "generated_crystals_cif.zip"
MATTERGEN_STEPS = "generated_trajectories.zip"

# The names under which one calculation writes one crystal: its result first, its input last.
_VASP = ("CONTCAR", "vasprun.xml", "OUTCAR", "XDATCAR", "POSCAR")
_STAGES = (
    _VASP,
    (".out", ".in"),
    (".pwo", ".pwi"),
    ("-out.cell", ".cell"),
    ("geometry.in.next_step", "geometry.in"),
    (MATTERGEN_ZIP, "generated_crystals.extxyz", MATTERGEN_STEPS),
)
_NO_STRUCTURE = re.compile(
    rf"{NEVER_STRUCTURES.pattern}|(readme|licen[cs]e|incar|kpoints|potcar).*|thumbs\.db"
)
_VASP_OUTPUT = re.compile(
    r"(AEC|CHG|DOS|ELF|OSZI|PRO|WAVE)CAR\d?|CHG|EIGENVAL|IBZKPT|LOCPOT|PCDAT|REPORT"
    r"|vasp(out\.h5|\.out|\.log)|slurm-[\d_]+\.out"
)
# Three numbers in a row, as any text format writes a cell or a position; but not a CSV's columns.
_NUMBER = rb"[-+]?\.?\d[\d.eEdD+-]{0,30}+"
_TRIPLE = re.compile(rb"(?<![\w.])%b(?:,?\s++(?:- )*+%b){2}|\[%b,%b,%b" % ((_NUMBER,) * 5))


def is_hidden(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name == "__MACOSX"


def skipped(
    files: Sequence[File], named: Collection[Path] = (), references: bool = False
) -> dict[File, str]:
    """The files to pass over, each with the reason. What the user `named` always gets a row,
    unless it repeats another file.

    A reference that is missed does harm and one that is repeated does none. So among `references`
    a calculation's input is read too, and whatever may hold a structure is left for the reader to
    refuse.
    """
    known = {file: file.is_archive or format_of(file) is not None for file in files}
    beside = {file.path.parent / file.plain_name: file for file in files if known[file]}
    reasons = {}
    for file in files:
        name, original = file.plain_name, original_name(file.plain_name)
        own_parts = file.path.parts if file.member_size is not None else [file.path.name]
        if original and file.path.parent / original in beside:
            reasons[file] = f"a backup of {original}"
        elif known[file] and (better := _later_stage(file, beside, references)):
            reasons[file] = f"the same calculation as {better}"
        elif file.path in named:
            continue
        elif any(map(is_hidden, own_parts)):
            reasons[file] = "hidden"
        elif name.startswith(Path(MATTERGEN_STEPS).stem) and file.is_archive:
            reasons[file] = "MatterGen's denoising steps"
        elif original and known[file] and not references:
            reasons[file] = "a backup"
        elif not known[file] and not (references and _may_hold_structure(file, beside)):
            reasons[file] = "not in a format that is read"
    return reasons


def _later_stage(file: File, beside: dict[Path, File], keep_input: bool) -> str | None:
    name = file.plain_name
    for stages in _STAGES:
        for rank, stage in enumerate(stages[:-1] if keep_input else stages):
            before, found, after = name.rpartition(stage)
            if not found or (after and stages is not _VASP):  # as in OUTCAR.relax1
                continue
            for better in stages[:rank]:
                other = beside.get(file.path.parent / (before + better + after))
                # An archive inside an archive is not read, so it stands in for nothing.
                if other is None or (other.is_archive and other.member_size is not None):
                    continue
                if stages is not _VASP or _vasp_atoms(other) == _vasp_atoms(file) != []:
                    return other.path.name
    return None


def _vasp_atoms(file: File) -> list[tuple[str, str]]:
    """Each element with its count. They tell a stale or empty file from a run's own."""
    try:
        text = head(file).decode(errors="replace")
    except StructureError:
        return []
    if "vasprun" in file.plain_name:
        return [pair[::-1] for pair in re.findall(r"<rc><c> *(\d+)</c><c>(\w+)", text)]
    if "OUTCAR" in file.plain_name:
        names = re.findall(r"TITEL *= *\S+ +([A-Z][a-z]?)", text)
        counts = "".join(re.findall(r"ions per type *=(.*)", text)[:1])
    else:
        species, counts = [*text.split("\n", 7), *[""] * 7][5:7]
        names = re.findall(r"(?<!\S)[A-Z][a-z]?", species)
    return list(zip(names, counts.split(), strict=False))


def _may_hold_structure(file: File, beside: dict[Path, File]) -> bool:
    name = file.plain_name
    in_vasp_run = any(file.path.parent / stage in beside for stage in _VASP)
    if _NO_STRUCTURE.fullmatch(name.lower()) or (in_vasp_run and _VASP_OUTPUT.fullmatch(name)):
        return False
    try:
        start = head(file)
    except StructureError:
        return True
    return b"\0" in start or b"_cell_length" in start or len(_TRIPLE.findall(start)) > 1
