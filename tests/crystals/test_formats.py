"""Each format, written by the library that people write it with or else as its program does."""

import gzip
import json
import shutil
import sys
from pathlib import Path

import ase
import ase.io
import numpy as np
import pandas as pd
import pytest
from monty.json import MontyEncoder
from pymatgen.analysis.structure_matcher import StructureMatcher
from pymatgen.core import Lattice, Structure
from pymatgen.core.entries import ComputedEntry, ComputedStructureEntry

from himatgen.crystals.collect import collect, skipped_files
from himatgen.crystals.io.formats import FORMATS, formats_named
from himatgen.crystals.io.read import parse_cif, read_structures
from himatgen.crystals.io.write import cif_text
from himatgen.errors import StructureError
from himatgen.screening.imports import submission
from himatgen.screening.validate import validate

INPUTS = Path(__file__).parent / "inputs"
# With no symmetry, so that a transposed cell or a swapped site shows.
FIRST = Structure(
    Lattice([[4.0, 0.1, 0.2], [0.7, 4.5, 0.3], [0.4, 0.9, 5.0]]),
    ["Li", "Li", "Al"],
    [[0.00001, 0.1, 0.2], [0.5, 0.55, 0.15], [0.3, 0.6, 0.7]],
)
LAST = Structure(FIRST.lattice.matrix * 1.05, FIRST.species, FIRST.frac_coords**1.1)
MOVED = Structure(FIRST.lattice, FIRST.species, LAST.frac_coords)
BOTH = [FIRST, LAST]


def rows(values, form="{}"):
    return "".join(form.format(" ".join(f"{x:14.9f}" for x in row)) + "\n" for row in values)


def by_ase(kind, **options):
    def write(path, structures):
        images = [structure.to_ase_atoms() for structure in structures]
        ase.io.write(path, images if len(images) > 1 else images[0], format=kind, **options)

    return write


def as_text(make):
    return lambda path, structures: path.write_text(make(structures))


def joined(kind):
    return as_text(lambda structures: "".join(f"{s.to(fmt=kind).rstrip()}\n" for s in structures))


def as_json(make):
    return as_text(lambda structures: json.dumps(make(structures), cls=MontyEncoder))


def table(structures, **options):
    columns = {"id": range(len(structures)), "cif": [s.to(fmt="cif") for s in structures]}
    return pd.DataFrame(columns).to_csv(**options)


def xdatcar(structures):
    header = f"run\n1\n{rows(structures[0].lattice.matrix)}Li Al\n2 1\n"
    steps = (f"Direct configuration= {n}\n{rows(s.frac_coords)}" for n, s in enumerate(structures))
    return header + "".join(steps)


def vasprun(structures):
    atoms = "".join(f"<rc><c>{name}</c><c>1</c></rc>\n" for name in ("Li", "Li", "Al"))
    return (
        f'<?xml version="1.0"?>\n<modeling>\n<atominfo><array name="atoms"><set>{atoms}</set>'
        '</array><array name="atomtypes"><set><rc><c>   2</c><c>Li</c></rc>'
        "<rc><c>   1</c><c>Al</c></rc></set></array></atominfo>\n"
    ) + "".join(
        f'<calculation><structure><crystal><varray name="basis">'
        f"{rows(s.lattice.matrix, '<v>{}</v>')}</varray></crystal>"
        f'<varray name="positions">{rows(s.frac_coords, "<v>{}</v>")}</varray>'
        "</structure></calculation>\n"
        for s in structures
    )


def outcar(structures):
    potentials = " POTCAR:    PAW_PBE Li_sv 10Sep2004\n POTCAR:    PAW_PBE Al 04Jan2001\n"
    header = potentials * 2 + potentials.replace("POTCAR:", "TITEL  =") + " ions per type = 2 1\n"
    return header + "".join(
        f"--- Iteration 1(1) ---\n direct lattice vectors\n{rows(s.lattice.matrix, '{} 0 0 0')}"
        f" POSITION          TOTAL-FORCE (eV/Angst)\n ---\n{rows(s.cart_coords, '{} 0 0 0')}"
        "  FREE ENERGIE OF THE ION-ELECTRON SYSTEM (eV)\n\n\n\n\n"
        for s in structures
    )


def pw_output(structures):
    first, *later = structures
    unit = 4 * ase.units.Bohr
    sites = "".join(
        f" {n} {site.specie} tau( {n}) = ( {rows([site.coords / unit], '{} )')}"
        for n, site in enumerate(first, start=1)
    )
    steps = (
        f"CELL_PARAMETERS (angstrom)\n{rows(s.lattice.matrix)}\nATOMIC_POSITIONS (crystal)\n"
        + "".join(f"{site.specie} {rows([site.frac_coords])}" for site in s)
        for s in later
    )
    header = (
        " Program PWSCF v.7.2\n number of atoms/cell = 3\n celldm(1)= 4.0\n crystal axes:\n"
        f"{rows(first.lattice.matrix / unit, 'a(1) = ( {} )')} positions (alat units)\n{sites}"
    )
    return "".join(f"{step}!    total energy = -10.0 Ry\n" for step in (header, *steps))


def castep_cell(structures):
    (s,) = structures
    sites = "".join(f"{site.specie} {rows([site.coords])}" for site in s)
    return (
        f"%BLOCK LATTICE_CART\n{rows(s.lattice.matrix)}%ENDBLOCK LATTICE_CART\n\n"
        f"%BLOCK POSITIONS_ABS\nang\n{sites}%ENDBLOCK POSITIONS_ABS\n"
    )


def entries(structures):
    return [ComputedStructureEntry(s, -1.0, data={"initial": MOVED}) for s in structures]


def gzipped(path, structures):
    path.write_bytes(gzip.compress(json.dumps(entries(structures), cls=MontyEncoder).encode()))


PSEUDO = {"pseudopotentials": {"Li": "Li.upf", "Al": "Al.upf"}}
# The file's name, how it is written, what is written, and what is read if that differs.
CASES = [
    ("a.cif", joined("cif"), BOTH),
    ("a.extxyz", by_ase("extxyz"), BOTH),
    ("three.vasp", joined("poscar"), [*BOTH, MOVED]),
    ("XDATCAR", as_text(xdatcar), [FIRST, MOVED]),
    ("xdatcar.vasp", as_text(lambda every: "".join(xdatcar([s]) for s in every)), BOTH),
    ("steps.vasp", by_ase("vasp-xdatcar"), [FIRST, MOVED]),
    ("one.json", as_json(lambda every: every[0]), [FIRST]),
    ("list.json", as_json(list), BOTH),
    ("dict.json", as_json(lambda every: {"note": "x", "structure": every[0], "b": every[1]}), BOTH),
    ("entries.json.gz", gzipped, BOTH),
    ("a.csv", as_text(table), BOTH),
    ("b.csv", as_text(lambda every: "My title\n" + table(every, sep=";") + ";;\n"), BOTH),
    ("pymatgen.res", joined("res"), BOTH),
    ("ase.res", by_ase("res"), [FIRST]),
    ("a.cell", as_text(castep_cell), [FIRST]),
    ("a.traj", by_ase("traj"), BOTH),
    ("a.db", by_ase("db"), BOTH),
    ("a.xsf", by_ase("xsf"), BOTH),
    ("pymatgen.xsf", joined("xsf"), [FIRST]),
    ("geometry.in", by_ase("aims"), [FIRST]),
    ("scf.in", by_ase("espresso-in", **PSEUDO), [FIRST]),
    ("relax.out", as_text(pw_output), BOTH, [LAST]),
    ("scf.pwo", as_text(pw_output), [FIRST]),
    ("vasprun.xml", as_text(vasprun), BOTH, [LAST]),
    ("OUTCAR", as_text(outcar), BOTH, [LAST]),
]


def same(found, expected):
    return (
        found.species == expected.species
        and np.allclose(found.lattice.parameters, expected.lattice.parameters, atol=1e-4)
        and np.allclose(found.frac_coords, expected.frac_coords, atol=1e-5)
    )


@pytest.mark.filterwarnings("ignore::FutureWarning")  # ASE's writer of geometry.in
@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_a_format_is_read_from_a_folder_and_from_archives(case, tmp_path):
    name, write, written, expected = *case[:3], case[-1]
    (folder := tmp_path / "in").mkdir()
    write(folder / name, written)
    archives = [shutil.make_archive(tmp_path / "a", kind, folder) for kind in ("zip", "gztar")]
    for path in (folder, *archives):
        found = list(collect([path]))
        assert [entry.problem for entry in found] == [None] * len(expected)
        assert all(map(same, (entry.structure for entry in found), expected))

    # A file that is cut short gives faults or whole structures, and never an altered one.
    whole = (folder / name).read_bytes()
    for end in range(0, len(whole), len(whole) // 12):
        (folder / name).write_bytes(whole[: whole.rfind(b"\n", 0, end) + 1])
        found = list(collect([folder / name]))
        assert found
        if name != "geometry.in":  # It marks neither its end nor its number of atoms.
            for entry in found:
                assert entry.problem or any(same(entry.structure, s) for s in written), end


def test_every_format_has_a_case():
    tried = {kind.reader for case in CASES for kind in formats_named(case[0].removesuffix(".gz"))}
    assert tried == {kind.reader for kind in FORMATS}


@pytest.mark.parametrize("name", ["OUTCAR_example_1", "vasprun_dfpt.xml", "vasprun_pstress.xml"])
def test_real_vasp_output_agrees_with_the_whole_reader_of_ase(name):
    path = Path(ase.__file__).parent / "test" / "testdata" / "vasp" / name
    atoms = ase.io.read(path, format="vasp-xml" if "xml" in name else "vasp-out")
    (structure,) = read_structures(path)
    assert same(structure, Structure(atoms.cell, atoms.numbers, atoms.get_scaled_positions()))


def test_a_vasp_folder_gives_its_result_once(tmp_path):
    texts = {
        "CONTCAR": LAST.to(fmt="poscar"),
        "vasprun.xml": vasprun(BOTH),
        "OUTCAR": outcar(BOTH),
        "XDATCAR": xdatcar([FIRST, MOVED]),
        "POSCAR": FIRST.to(fmt="poscar"),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    for paths in ([tmp_path], list(tmp_path.iterdir())):
        assert [found.source for found in collect(paths)] == ["CONTCAR"]
        assert set(skipped_files(paths)) == set(texts) - {"CONTCAR"}
    # Neither a run that never wrote its result nor another crystal hides a file.
    (tmp_path / "CONTCAR").write_text("")
    (tmp_path / "POSCAR").write_text(texts["POSCAR"].replace("Li", "Na"))
    assert [found.source for found in collect([tmp_path])] == ["CONTCAR", "POSCAR", "vasprun.xml"]


@pytest.mark.parametrize(
    "start, result, write_start, write_result",
    [
        ("x.in", "x.out", by_ase("espresso-in", **PSEUDO), as_text(pw_output)),
        ("x.cell", "x-out.cell", as_text(castep_cell), as_text(castep_cell)),
        ("POSCAR.relax1", "OUTCAR.relax1", joined("poscar"), as_text(outcar)),
    ],
    ids=["espresso", "castep", "custodian"],
)
def test_a_result_replaces_its_input(start, result, write_start, write_result, tmp_path):
    write_start(tmp_path / start, [FIRST])
    write_result(tmp_path / result, [LAST])
    assert [found.source for found in collect([tmp_path])] == [result]
    assert skipped_files([tmp_path]) == {start: f"the same calculation as {result}"}
    assert skipped_files([tmp_path], references=True) == {}


def test_json_calls_no_class_that_it_names(tmp_path, monkeypatch):
    (tmp_path / "named_in_json.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    named = {"@module": "named_in_json", "@class": "Anything"}
    data = FIRST.as_dict() | named | {"properties": {"a": named}}
    data["sites"][0]["properties"] = {"a": named}
    (tmp_path / "a.json").write_text(json.dumps(data))
    assert same(*read_structures(tmp_path / "a.json"), FIRST)
    assert "named_in_json" not in sys.modules


def test_an_item_with_no_structure_keeps_its_row(tmp_path):
    as_json(list)(tmp_path / "a.json", [FIRST, ComputedEntry("Li", -1), None, LAST])
    (tmp_path / "b.csv").write_text(table([FIRST]) + "1,1,\n")
    found = [entry.source for entry in collect([tmp_path]) if entry.problem]
    assert found == ["a.json#2", "a.json#3", "b.csv#2"]


RES = "TITL a\nCELL 1 4 4 4 90 90 90\nLATT -1\nSFAC Li\nLi 1 0 0 0 1.0\nEND\n"
CELL = "%BLOCK LATTICE_ABC\n{}\n4 4 4\n90 90 90\n%ENDBLOCK LATTICE_ABC\n"
SITES = "%BLOCK POSITIONS_FRAC\nLI 0 0 0 {}\n%ENDBLOCK POSITIONS_FRAC\nkpoints_mp_grid 2 2 2\n"
PW = (
    "&system\n ibrav = {}, nat = 1, ntyp = 1, A = 4\n/\natomic_species\nLi 7 Li.upf\n"
    "cell_parameters\n1 0 0\n0 1 0\n0 0 1\natomic_positions crystal\nLi 0 0 0 ! origin\n"
)


@pytest.mark.parametrize(
    "name, text, outcome",
    [
        ("a.res", RES.replace("1.0", "11.0"), 4),
        ("a.res", RES.replace("1.0", "0.5"), "partly occupied"),
        ("a.res", RES.replace("-1", "2"), "symmetry"),
        ("a.res", RES.replace("SFAC", "SYMM -x, y, z\nSFAC"), "symmetry"),
        ("a.cell", CELL.format("ANG") + SITES.format("! note"), 4),
        ("a.cell", CELL.format("a0") + SITES.format(""), 4 * ase.units.Bohr),
        ("a.cell", CELL.format("au") + SITES.format(""), "unit 'au'"),
        ("a.cell", CELL.format("") + SITES.format("MIXTURE:(1 0.5)"), "mixed sites"),
        ("a.pwi", PW.format(0), 4),
        ("a.pwi", PW.format(2), "Only ibrav = 0"),
        ("a.pwi", PW.format(0).replace("nat = 1", "nat = 2"), "cannot be read"),
        ("geometry.in", "atom 0 0 0 Li\n", "not a crystal"),
        ("a.xsf", (FIRST.to(fmt="xsf") + "\n") * 2, "More structures follow"),
        ("a.csv", "id,structure\n", "no column named `cif`"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_a_library_would_misread_is_read_right_or_refused(name, text, outcome, tmp_path):
    (tmp_path / name).write_text(text)
    if isinstance(outcome, str):
        with pytest.raises(StructureError, match=outcome):
            read_structures(tmp_path / name)
    else:
        (structure,) = read_structures(tmp_path / name)
        assert (structure.formula, structure.lattice.a) == ("Li1", pytest.approx(outcome))


def validated(path):
    (found,) = collect([path])
    row = validate(submission(found), None, "test")
    assert row.status == "ok", row.reason
    return row.submitted.to_structure()


@pytest.mark.parametrize(
    "name, plain",
    [
        ("b32_skew6.vasp", "b32_plain.vasp"),
        ("b32_lowercase.xyz", "b32_plain.vasp"),
        ("b32_noproperties.xyz", "b32_plain.vasp"),
        ("LiD.extxyz", "LiD.vasp"),
    ],
)
def test_an_odd_description_gives_the_same_valid_crystal(name, plain):
    assert StructureMatcher(0.001, 0.001, 0.01, scale=False).fit(
        validated(INPUTS / name), validated(INPUTS / plain)
    )


@pytest.mark.parametrize("name", ["a.vasp", "a.cif", "a.json", "a.extxyz"])
def test_any_basis_gives_the_same_valid_crystal(name, tmp_path):
    rng = np.random.default_rng(0)
    for reach in (3, 10, 40, 300):
        shear = np.eye(3) + np.tril(rng.integers(reach // 2, reach, (3, 3)), -1)
        lattice = Lattice(shear @ FIRST.lattice.matrix)
        skewed = Structure(lattice, FIRST.species, FIRST.cart_coords, coords_are_cartesian=True)
        if name == "a.extxyz":
            skewed.to_ase_atoms().write(tmp_path / name)
        else:
            skewed.to(tmp_path / name)
        for found in (validated(tmp_path / name), *parse_cif(cif_text(skewed, "skewed"))):
            assert StructureMatcher(0.001, 0.001, 0.01, scale=False).fit(found, FIRST)


def test_a_supercell_over_the_limit_of_sites_is_screened_as_its_primitive_cell(tmp_path):
    (FIRST * (4, 4, 5)).to(tmp_path / "a.vasp")
    assert validated(tmp_path / "a.vasp").formula == FIRST.formula


@pytest.mark.parametrize("name", ["a.cif", "a.json"])
@pytest.mark.parametrize("occupancy, ordered", [(0.9999, True), (0.998, True), (0.98, False)])
def test_an_occupancy_that_rounds_to_one_is_ordered(name, occupancy, ordered, tmp_path):
    Structure(FIRST.lattice, [{"Li": occupancy}, "Li", "Al"], FIRST.frac_coords).to(tmp_path / name)
    assert read_structures(tmp_path / name)[0].is_ordered == ordered
