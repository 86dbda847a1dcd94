import bz2
import gzip
import io
import lzma
import os
import random
import subprocess
import sys
import tarfile
import zipfile

import ase.io
import pytest
from ase.build import bulk

from himatgen.crystals.collect import collect, input_files, require_structure, skipped_files
from himatgen.crystals.io import unpack
from himatgen.crystals.io.readers import MAX_STRUCTURES
from himatgen.errors import HimatgenError

CIF = """data_salt
_cell_length_a 4
_cell_length_b 4
_cell_length_c 4
_cell_angle_alpha 90
_cell_angle_beta 90
_cell_angle_gamma 90
_symmetry_space_group_name_H-M 'P 1'
loop_
_atom_site_type_symbol
_atom_site_fract_x
_atom_site_fract_y
_atom_site_fract_z
_atom_site_occupancy
Cs 0 0 0 1
Cl .5 .5 .5 1
"""
POSCAR = "title\n1\n4 0 0\n0 4 0\n0 0 4\nCs Cl\n1 1\nDirect\n0 0 0\n.5 .5 .5\n"
XYZ = '2\nLattice="4 0 0 0 4 0 0 0 4" Properties=species:S:1:pos:R:3\nCs 0 0 0\nCl 2 2 2\n'


def zipped(members, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            data = content.encode() if isinstance(content, str) else content
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def patched(archive, offset, value):
    """Change a field of the first entry in the archive's directory."""
    at = archive.index(b"PK\x01\x02") + offset
    return archive[:at] + value + archive[at + len(value) :]


def outcomes(*paths):
    found = list(collect(paths))
    assert len({entry.source for entry in found}) == len(found)
    assert all((entry.structure is None) != (entry.problem is None) for entry in found)
    return {entry.source: entry.problem or entry.structure.reduced_formula for entry in found}


@pytest.fixture
def put(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def put(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return put


def test_listing_files_loads_no_reader():
    code = "import sys, himatgen.crystals.collect; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pymatgen.core", "ase.io", "pandas", "gemmi"} & set(modules)


def test_folders_give_only_their_structure_files(put):
    for name in ("a.cif", ".b.cif", ".git/c.cif", "__MACOSX/d.cif", "notes.txt", "x/y/E.CIF"):
        put(name, CIF)
    assert outcomes(".") == {"a.cif": "CsCl", "E.CIF": "CsCl"}
    assert skipped_files(["."]) == {
        ".b.cif": "hidden",
        ".git": "hidden",
        "__MACOSX": "hidden",
        "notes.txt": "not in a format that is read",
    }
    named = outcomes(".b.cif", "notes.txt")
    assert named[".b.cif"] == "CsCl" and "does not tell its format" in named["notes.txt"]


@pytest.mark.parametrize(
    "paths, cause", [(["a.cif"], "does not exist"), ([""], "does not exist"), (["."], "no struc")]
)
def test_nothing_to_read_stops_the_job(put, paths, cause):
    put("notes.txt", "")
    with pytest.raises(HimatgenError, match=cause):
        input_files(paths)


def test_inputs_with_no_readable_structure_are_an_error(put):
    paths = [put("list.json", "[1, 2]"), put("empty.cif", "")]
    with pytest.raises(HimatgenError, match=r"empty\.cif: .* empty.\n  list\.json: .* no pymatgen"):
        require_structure(paths)
    assert require_structure([*paths, put("z.cif", CIF)]) is None


def test_any_character_may_be_in_a_name(put):
    names = ["a{0,1}b.cif", "q[1]*?.cif", "two\nlines.cif", "x<b>.cif"]
    assert outcomes(*(put(name, CIF) for name in names)) == dict.fromkeys(names, "CsCl")


@pytest.mark.parametrize(
    "name", ["POSCAR~", "POSCAR.bak", "POSCAR.orig", "POSCAR_old", "#POSCAR#", "POSCAR.~2~"]
)
def test_backups_are_skipped_and_named(put, name):
    paths = [put(name, POSCAR), put("POSCAR", POSCAR)]
    assert list(outcomes(".")) == list(outcomes(*paths)) == ["POSCAR"]
    assert skipped_files(["."]) == {name: "a backup of POSCAR"}
    assert outcomes(name) == {name: "CsCl"}


def test_a_file_that_only_shares_a_suffix_is_skipped(put):
    others = ["a.csv", "a.db", "a.in", "a.json", "a.xml", "plot_outcar.py", "slurm-1.out"]
    for name in others:
        put(name, "id,cif\n1,structures/a.cif\n")
    put("b.cif", CIF)
    assert list(outcomes(".")) == ["b.cif"] and list(skipped_files(["."])) == others


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.TGZ"])
def test_tar_archives(put, name):
    content = tarred(
        {
            "./b.xyz": XYZ,
            "./run/CONTCAR.gz": gzip.compress(POSCAR.encode()),
            "./run/POSCAR": POSCAR,
            "./run/INCAR": "",
        }
    )
    put(name, content if name == "a.tar" else gzip.compress(content))
    assert outcomes(name) == {f"{name}/b.xyz": "CsCl", f"{name}/run/CONTCAR.gz": "CsCl"}
    assert list(skipped_files([name])) == [f"{name}/run/INCAR", f"{name}/run/POSCAR"]


def test_compressed_members_count_against_the_limit_of_their_archive(put, monkeypatch):
    monkeypatch.setattr("himatgen.crystals.collect.MAX_UNPACKED_MB", 1)
    padded = gzip.compress((CIF + "#" * 600_000).encode())
    found = outcomes(put("a.zip", zipped({f"{n}.cif.gz": padded for n in range(3)})))
    assert [text[:27] for text in found.values()] == ["CsCl", "CsCl", "The archive unpacks to more"]


def test_names_are_short_and_do_not_depend_on_order(put, tmp_path):
    paths = [put(name, POSCAR) for name in ("a/x/POSCAR", "b/x/POSCAR", "b/y/POSCAR", "b/z.vasp")]
    (tmp_path / "link.vasp").symlink_to("b/z.vasp")
    (tmp_path / "b/loop").symlink_to("..")
    paths += ["b/x", "a/../b/z.vasp", "link.vasp", str(tmp_path / "a"), "."]
    expected = ["a/x/POSCAR", "b/x/POSCAR", "y/POSCAR", "z.vasp"]
    for order in (paths, paths[::-1], input_files(paths)):
        assert list(outcomes(*order)) == expected
    assert skipped_files(paths) == {"link.vasp": "the same file as z.vasp"}


def test_odd_directory_entries_cost_one_row(put, tmp_path):
    put("a.cif", CIF)
    (tmp_path / "gone.cif").symlink_to("nowhere")
    (tmp_path / "self.cif").symlink_to("self.cif")
    os.mkfifo("pipe.cif")
    found = outcomes(".")
    assert found["a.cif"] == "CsCl" and "regular file" in found["pipe.cif"]
    assert "cannot be opened" in found["gone.cif"] and "cannot be opened" in found["self.cif"]


@pytest.mark.parametrize("suffix, module", [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(put, suffix, module):
    packed = module.compress(POSCAR.encode())
    assert outcomes(put(f"CONTCAR.{suffix}", packed)) == {f"CONTCAR.{suffix}": "CsCl"}
    for content in (packed[:-12], POSCAR):
        assert "cannot be unpacked" in next(collect([put(f"a.vasp.{suffix}", content)])).problem


def test_disorder_is_kept(put):
    (found,) = collect([put("a.cif", CIF.replace("0 0 0 1", "0 0 0 0.5"))])
    assert found.structure.composition.as_dict() == {"Cs": 0.5, "Cl": 1}


@pytest.mark.parametrize(
    "name, good, bad, cause",
    [
        ("a.cif", CIF, CIF.replace("Cs", "Qq"), "In data_salt: The atom type"),
        ("a.cif", CIF, CIF.replace("'P 1'", "'P 1"), "line 24"),
        ("a.cif", CIF, CIF.replace(".5 1", ".5"), "not valid CIF"),
        ("a.cif", CIF, CIF + "_cell_length_a 5\n", "twice"),
        ("a.vasp", POSCAR, POSCAR.replace("Cs", "Qq"), "In structure 2: Line 6"),
        ("a.vasp", POSCAR, POSCAR.replace("1 1", "1 2"), "an atom's position"),
        ("a.vasp", POSCAR, POSCAR.replace("0 4 0", "0 4"), "Line 4"),
        ("a.vasp", POSCAR, POSCAR[:20], "Line 5"),
        ("a.xyz", XYZ, XYZ.replace("Cs", "Qq"), "In frame 2"),
        ("a.xyz", XYZ, "3" + XYZ[1:], "fewer than 3"),
        ("a.xyz", XYZ, "1" + XYZ[1:], "more than 1"),
        ("a.xyz", XYZ, "9999" + XYZ, "2000 sites"),
        ("a.xyz", XYZ, "two" + XYZ[1:], "number of atoms"),
        ("a.xyz", XYZ, XYZ[2:], "number of atoms"),
        ("a.xyz", XYZ, "1\n7\nAr 0 0 0\n", "not a crystal"),
    ],
)
def test_a_bad_part_costs_only_itself(put, name, good, bad, cause):
    found = outcomes(put(name, good + bad + good.replace("Cs", "Rb")))
    assert cause in found.pop(f"{name}#2")
    assert found == {f"{name}#1": "CsCl", f"{name}#3": "RbCl"}


def test_text_blocks_are_no_structures(put):
    text = "data_global\n_publ_section_title\n;\ndata_quoted is text\n;\n" + CIF
    assert outcomes(put("a.cif", text)) == {"a.cif": "CsCl"}


@pytest.mark.parametrize("name, text", [("a.cif", CIF), ("a.xyz", XYZ)], ids=["cif", "xyz"])
def test_joined_windows_files(put, name, text):
    joined = ("\ufeff" + text.replace("\n", "\r\n")) * 2
    assert outcomes(put(name, joined)) == {f"{name}#1": "CsCl", f"{name}#2": "CsCl"}


def test_mattergen_output_counts_each_crystal_once(put, tmp_path):
    crystals = [bulk("NaCl", "rocksalt", 5.6), bulk("Mg")]
    cifs = {}
    for number, atoms in enumerate(crystals):
        ase.io.write(buffer := io.BytesIO(), atoms, format="cif")
        cifs[f"tmp/gen_{number}.cif"] = buffer.getvalue()
    put("out/generated_crystals_cif.zip", zipped(cifs))
    ase.io.write("out/generated_crystals.extxyz", crystals)
    steps = zipped({"gen_0.extxyz": XYZ * 3})
    put("out/generated_trajectories.zip", steps)
    assert outcomes("out") == {
        "generated_crystals_cif.zip/tmp/gen_0.cif": "NaCl",
        "generated_crystals_cif.zip/tmp/gen_1.cif": "Mg",
    }
    every = sorted((tmp_path / "out").iterdir())
    assert outcomes(*every) == outcomes("out")
    assert list(skipped_files(every)) == ["generated_crystals.extxyz", "generated_trajectories.zip"]
    packed = outcomes(put("out.tar", tarred({path.name: path.read_bytes() for path in every})))
    assert [packed[f"out.tar/generated_crystals.extxyz#{n}"] for n in (1, 2)] == ["NaCl", "Mg"]
    (tmp_path / "out/generated_crystals_cif.zip").unlink()
    assert list(outcomes("out").values()) == ["NaCl", "Mg"]
    renamed = put("steps.zip", steps), put("gen_0.extxyz", XYZ * 3)
    refused = outcomes("out/generated_trajectories.zip", *renamed)
    assert len(refused) == 3 and all("denoising" in problem for problem in refused.values())


def test_a_bad_member_costs_only_itself(put, tmp_path):
    members = {
        "locked.cif": CIF,
        "../up.cif": CIF,
        "dir\\POSCAR": POSCAR,
        "damaged.cif": CIF.replace("salt", "good"),
        "empty.cif": "",
        "inner.zip": zipped({"a.cif": CIF}),
        "twice.cif.gz": gzip.compress(CIF.encode()),
        "__MACOSX/a.cif": "",
        "._a.cif": "",
        "folder.cif/": "",
        "notes.txt": "",
    }
    content = zipped(members).replace(b"data_good", b"data_evil")
    at = content.rindex(b"locked.cif") - 38  # its flags in the directory
    found = outcomes(put("in/a.zip", content[:at] + b"\x01" + content[at + 1 :]))
    expected = {
        "../up.cif": "CsCl",
        "damaged.cif": "CRC",
        "dir/POSCAR": "CsCl",
        "empty.cif": "empty",
        "inner.zip": "inside an archive",
        "locked.cif": "encrypted",
        "twice.cif.gz": "CsCl",
    }
    assert list(found) == [f"a.zip/{name}" for name in expected]
    assert all(text in found[f"a.zip/{name}"] for name, text in expected.items())
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "a.zip"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_member_names(put):
    content = zipped([(name, CIF) for name in ("ß.cif", "a.cif", "a.cif", "UU.cif", "LLL.cif")])
    content = content.replace(b"UU.cif", "é.cif".encode())
    content = content.replace(b"LLL.cif", "été.cif".encode("latin-1"))
    names = [r"\xe9t\xe9.cif", "a.cif", "a.cif (2)", "é.cif", "ß.cif"]
    assert outcomes(put("a.zip", content)) == {f"a.zip/{name}": "CsCl" for name in names}


ONE = zipped({"a.cif": CIF})
REFUSED = {
    "cut short": ("a.zip", ONE[:-30]),
    "encrypted": ("a.zip", patched(ONE, 8, b"\x01")),
    "unpacks to more than 1000 MB": ("a.zip", patched(ONE, 24, (2 * 10**9).to_bytes(4, "little"))),
    "larger than 20 MB": ("a.zip", patched(ONE, 24, (10**8).to_bytes(4, "little"))),
    "CRC": ("a.zip", patched(zipped({"a.cif": CIF * 99}, zipfile.ZIP_DEFLATED), 24, b"\x09\0")),
    "not by Deflate": ("a.zip", zipped({"a.cif": CIF}, zipfile.ZIP_BZIP2)),
    "holds no structure file": ("a.zip", zipped({"notes.txt": ""})),
    "Only ZIP": ("POSCAR.7z", b""),
    "does not end": ("a.tar", tarred({"a.cif": CIF, "b.cif": CIF})[:1100]),
    "20 MB": ("a.cif.gz", gzip.compress(b" " * 2_000_000) * 1000),
    "10000 structures": ("a.cif", "data_a\n" * (MAX_STRUCTURES + 1)),
    "more than 10000": ("a.xyz", "1\n\nH 0 0 0\n" * (MAX_STRUCTURES + 1)),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refused_in_one_row(put, cause):
    put(*REFUSED[cause])
    (problem,) = outcomes(".").values()
    assert cause in problem


def test_archive_limits(put, monkeypatch, tmp_path):
    monkeypatch.setattr(unpack, "MAX_MEMBERS", 2)
    put("a.zip", zipped({"a.cif": CIF, "b.cif": CIF}))
    put("b.zip", zipped({"a.cif": CIF, "b.cif": CIF, "c.cif": CIF}))
    with (tmp_path / "c.zip").open("wb") as file:
        file.truncate(250_000_001)
    first, second, many, large = outcomes(".").values()
    assert first == second == "CsCl"
    assert "more than 2 members" in many and "larger than 250 MB" in large


def test_a_damaged_archive_never_raises_or_misreads(put):
    rng = random.Random(0)
    whole = zipped({"a.cif": CIF, "é.xyz": XYZ}, zipfile.ZIP_DEFLATED)
    for _ in range(300):
        content = bytearray(whole)
        content[rng.randrange(len(content))] = rng.randrange(256)
        found = list(collect([put("a.zip", content)]))
        assert found
        assert all(entry.problem or entry.structure.formula == "Cs1 Cl1" for entry in found)
