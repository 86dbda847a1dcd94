import csv

import numpy as np
import pytest
from pymatgen.core import Composition

from himatgen.crystals.io.read import read_structures
from himatgen.errors import StructureError

CELL = "4 0 0\n0 4 0\n0 0 4\n"
POSCAR = f"title\n1.0\n{CELL}Cs Cl\n1 1\nDirect\n0 0 0\n0.5 0.5 0.5\n"
CARTESIAN = "\n{}\n2 0 0\n0 2 0\n0 0 2\nCs Cl\n1 1\nCartesian\n0 0 0\n1 1 1\n"
XYZ = '2\nLattice="4 0 0 0 4 0 0 0 4" Properties=species:S:1:pos:R:3\nCs 0 0 0\nCl 2 2 2\n'
FORCES_FIRST = (
    XYZ.replace(":pos", ":forces:R:3:pos").replace("Cs", "Cs 1 0 0").replace("Cl", "Cl -1 0 0")
)


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_structures(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "name, text",
    [
        ("POSCAR", POSCAR),
        ("CsCl.VASP", "\ufeff" + POSCAR.replace("\n", "\r\n")),
        ("POSCAR.mp-1", POSCAR.replace("title", "Å").encode("latin-1")),
        ("CONTCAR", POSCAR.replace("Cs Cl", "Cs_sv/3f1a CL") + "\n0 0 0\n0 0 0\n"),
        ("POSCAR", POSCAR.replace("Cs Cl\n1 1", "Cs\nCl\n1\n1 ! counts")),
        ("POSCAR", f"t\n1\n{CELL}1 1\nSelective\nDirect\n0 0 0 F F F Cs\n.5 .5 .5 T T T Cl\n"),
        ("POSCAR", CARTESIAN.format("2")),
        ("POSCAR", CARTESIAN.format("-64")),
        ("POSCAR", CARTESIAN.format("2 2 2")),
        ("POSCAR", POSCAR + "Lattice velocities and vectors\n1\n" + CELL * 2 + "\n" + CELL),
        ("POSCAR", POSCAR + "Cartesian\n0 0 0\n0 0 0\n\nmade by hand\n"),
        ("POSCAR.orig", POSCAR),
        ("a.extxyz", XYZ),
        ("a.extxyz", XYZ.upper()),
        ("a.extxyz", XYZ.replace("Lattice", "lattice=B2 Lattice")),
        ("a.extxyz", FORCES_FIRST),
        ("a.extxyz", FORCES_FIRST.lower()),
        ("a.extxyz", XYZ.replace("species:S", "Z:I").replace("Cs", "55").replace("Cl", "17")),
        ("a.xyz", "\ufeff" + XYZ.replace("\n", "\r\n")),
    ],
)
def test_reads_caesium_chloride(read, name, text):
    (structure,) = read(name, text)
    assert [str(element) for element in structure.species] == ["Cs", "Cl"]
    assert np.allclose(structure.lattice.matrix, 4 * np.eye(3))
    assert np.allclose(structure.frac_coords, [[0, 0, 0], [0.5, 0.5, 0.5]])


def test_frames_after_a_blank_line_are_read(read):
    structures = read("a.xyz", XYZ + "\n" + XYZ.replace("Cs", "Rb"))
    assert [structure.reduced_formula for structure in structures] == ["CsCl", "RbCl"]


@pytest.mark.parametrize(
    "name, text, cause",
    [
        ("POSCAR", POSCAR.replace("Cs Cl\n", ""), "names no elements"),
        ("POSCAR", f"t\n1\n{CELL}1\nDirect\n0 0 0 F F F\n", "names no elements"),
        ("POSCAR", POSCAR.replace("1 1", "1 2"), "Line 11 should hold an atom"),
        ("POSCAR", POSCAR + "0.2 0.2 0.2\n", "more positions"),
        ("POSCAR", POSCAR.replace("1 1", "2"), "2 element names but 1 counts"),
        ("POSCAR", POSCAR.replace("1 1", "1 999999999"), "more than 2000 sites"),
        ("POSCAR", POSCAR.replace("0.5 0.5", "nan 0.5"), "Line 10"),
        ("POSCAR", POSCAR.replace("0 0 4", "4 4 0"), "flat"),
        ("POSCAR", POSCAR.replace("1.0", "0"), "scale factor"),
        ("POSCAR", POSCAR.replace("Cs", "Qq"), "Line 6: 'Qq' is not an element"),
        ("POSCAR", POSCAR.encode("utf-16"), "not UTF-8"),
        ("a.xyz", "1\nargon\nAr 0 0 0\n", "not a crystal"),
        ("a.xyz", XYZ.replace(" Prop", ' pbc="T T F" Prop'), "not a crystal"),
        ("a.xyz", XYZ.replace(" Prop", ' PBC="T T F" Prop'), "not a crystal"),
        ("a.xyz", XYZ.replace(":pos:", ":forces:"), "no positions"),
        ("a.xyz", XYZ.replace("Cl 2 2 2\n", ""), "fewer than 2 atoms"),
        ("a.xyz", XYZ + XYZ.replace("Cs", "Qq"), "In frame 2"),
        ("a.xyz", "999999999\n", "more than 2000 sites"),
        ("a.cif", "\n", "empty"),
        ("a.cif.gz", b"\x1f\x8b", "cut short"),
        ("a.txt", POSCAR, "does not tell its format"),
    ],
)
def test_refuses(read, name, text, cause):
    with pytest.raises(StructureError, match=cause):
        read(name, text)


def test_refuses_disorder_that_ase_wrote_into_an_xyz_file(tmp_path):
    from ase import Atoms

    info = {"occupancy": {"0": {"Fe": 0.6, "Ni": 0.4}}}
    Atoms("Fe", cell=[3, 3, 3], pbc=True, info=info).write(tmp_path / "a.xyz")
    with pytest.raises(StructureError, match="partly occupied"):
        read_structures(tmp_path / "a.xyz")


def test_refuses_a_missing_or_oversized_file(tmp_path):
    path = tmp_path / "a.cif"
    with pytest.raises(StructureError, match="cannot be opened"):
        read_structures(path)
    with path.open("wb") as file:
        file.truncate(20_000_001)
    with pytest.raises(StructureError, match="20 MB"):
        read_structures(path)


def test_awkward_real_files(shared_data):
    folder = shared_data / "awkward_structures"
    with (folder / "index.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    refused = disordered = 0
    for row in rows:
        if "should refuse" in row["basis"] + row["expected_reduced_formula"]:
            with pytest.raises(StructureError, match=r"no coordinates|names no elements"):
                read_structures(folder / row["file"])
            refused += 1
            continue
        (structure,) = read_structures(folder / row["file"])
        expected = Composition(row["expected_reduced_formula"].replace("D", "H"))
        assert len(structure) == int(row["expected_sites"]), row["file"]
        assert structure.composition.fractional_composition.as_dict() == pytest.approx(
            expected.fractional_composition.as_dict(), abs=1e-3
        )
        disordered += not structure.is_ordered
    assert (len(rows), refused, disordered) == (18, 2, 4)
