import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pymatgen.core import Lattice, Structure

from himatgen.config.references import ReferencesConfig
from himatgen.crystals.io.write import cif_text
from himatgen.errors import HimatgenError
from himatgen.references import table
from himatgen.references.collection import Collection, Listing
from himatgen.references.hosts import STABLE
from himatgen.references.load import (
    content_digest,
    coverage_problem,
    load_collection,
    open_collection,
    source_files,
)
from himatgen.references.reference import Reference

SYSTEM = ["Na", "N"]


def cubic(*species):
    return Structure(Lattice.cubic(4), species, [[0, 0, 0], [0.5, 0.5, 0.5]])


PHASES = {
    "sodium": cubic("Na", "Na"),
    "nitrogen": cubic("N", "N"),
    "nitride": cubic("Na", "N"),
    "salt": cubic("Na", "Cl"),
}
ROWS = [
    {
        "material_id": name,
        "lattice": structure.lattice.matrix.ravel().tolist(),
        "species": list(structure.atomic_numbers),
        "frac_coords": structure.frac_coords.ravel().tolist(),
    }
    for name, structure in PHASES.items()
]


def config(path, *extra):
    return ReferencesConfig(source="file", path=str(path), extra=tuple(map(str, extra)))


def load(path, *extra, systems=(SYSTEM,)):
    return load_collection(config(path, *extra), systems, path.parent / "cache")


@pytest.fixture
def from_table(tmp_path):
    def from_rows(rows, *extra, systems=(SYSTEM,)):
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / "known.parquet", row_group_size=3)
        return load(tmp_path / "known.parquet", *extra, systems=systems)

    return from_rows


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "known"
    (root / "deep").mkdir(parents=True)
    for name, structure in PHASES.items():
        (root / "deep" / f"{name}.cif").write_text(cif_text(structure, name))
    return root


def test_a_table_gives_the_rows_within_the_system(from_table):
    collection = from_table(ROWS)
    assert (collection.info.name, collection.info.source) == ("known.parquet", "file")
    assert [entry.formula for entry in collection.listings.values()] == ["N2", "Na", "NaN"]
    assert collection.get("nitride") == Reference.from_structure("nitride", PHASES["nitride"])


def test_several_systems_give_their_union_and_not_their_mixture(from_table):
    mixture = ROWS[0] | {"material_id": "mixture", "species": [7, 17]}
    collection = from_table([*ROWS, mixture], systems=[["Na", "Cl"], SYSTEM, ["N", "Na"]])
    assert collection.info.systems == ("Cl-Na", "N-Na")
    assert list(collection.listings) == ["nitrogen", "sodium", "salt", "nitride"]
    assert collection.within(["Cl", "Na"]) == ["sodium", "salt"]
    assert collection.within(["Na"]) == ["sodium"]
    assert (collection.with_formula("NaN"), collection.with_formula("KF")) == (["nitride"], [])
    assert coverage_problem(collection, SYSTEM) is None
    assert "elemental phase of Cl" in coverage_problem(collection, ["Na", "Cl"])
    assert "not loaded for Cl-N" in coverage_problem(collection, ["N", "Cl"])


def test_no_system_gives_an_empty_collection(from_table, tmp_path):
    from_table(ROWS, systems=[]).write(tmp_path / "stored.parquet")
    assert Collection.read(tmp_path / "stored.parquet").within(SYSTEM) == []


def test_the_stored_distance_is_the_lowest_that_a_row_gives(from_table):
    given = [(0.5, 0.25), (None, 0.5), (float("nan"), None)]
    rows = [
        row | dict(zip(table.HULL_COLUMNS, pair, strict=True))
        for row, pair in zip(ROWS, given, strict=False)
    ]
    listings = from_table(rows).listings
    assert listings["sodium"] == Listing("sodium", "Na", frozenset(["Na"]), True, 2, 0.25)
    assert [listings[name].stored_e_above_hull for name in ("nitrogen", "nitride")] == [0.5, None]


def test_only_a_whole_table_may_lack_a_compound(from_table, monkeypatch, tmp_path):
    rows = [*ROWS[:2], ROWS[3]]
    monkeypatch.setattr(table, "WHOLE_STRUCTURES", 3)
    assert "no ordered compound" in coverage_problem(from_table(rows), SYSTEM)
    monkeypatch.setattr(table, "WHOLE_ELEMENTS", 3)
    assert from_table(rows).info.whole_table == str(tmp_path / "known.parquet")
    assert coverage_problem(from_table(rows), SYSTEM) is None


def test_extra_structures_join_by_name(from_table, folder, tmp_path):
    single = folder / "deep" / "nitride.cif"
    collection = from_table(ROWS[:2], folder, single)
    assert collection.info.name == "known.parquet + extra (known, nitride.cif)"
    assert collection.with_formula("NaN") == ["extra/known/deep/nitride.cif", "extra/nitride.cif"]
    assert collection.info.references == 6
    assert coverage_problem(collection, SYSTEM) is None
    assert len(source_files(config(tmp_path / "known.parquet", folder, single))) == 6
    with pytest.raises(HimatgenError, match=r"extra/nitride\.cif twice"):
        from_table(ROWS, single, single)
    with pytest.raises(HimatgenError, match=r"does not exist. Set `references\.extra`"):
        from_table(ROWS, tmp_path / "absent")


def test_extra_structures_of_any_system_join_a_whole_table(from_table, folder, monkeypatch):
    monkeypatch.setattr(table, "WHOLE_STRUCTURES", 2)
    monkeypatch.setattr(table, "WHOLE_ELEMENTS", 2)
    marked = [row | {"theoretical": False} for row in ROWS[:2]]
    collection = from_table(marked, folder / "deep" / "salt.cif")
    assert list(collection.listings) == ["nitrogen", "sodium"]
    whole = pq.read_table(collection.info.whole_table).to_pylist()
    rows = [*marked, ROWS[3] | {"material_id": "extra/salt.cif"}]
    unknown = dict.fromkeys(["energy_above_hull", "theoretical", STABLE])
    assert whole == [unknown | row for row in rows]


def test_a_stored_collection_finds_its_moved_table(from_table, folder, monkeypatch, tmp_path):
    monkeypatch.setattr(table, "WHOLE_STRUCTURES", 2)
    monkeypatch.setattr(table, "WHOLE_ELEMENTS", 2)
    stored, moved, cache = tmp_path / "stored.parquet", tmp_path / "moved.pq", tmp_path / "cache"
    from_table(ROWS).write(stored)
    (tmp_path / "known.parquet").rename(moved)
    assert open_collection(stored, config(moved), cache).info.whole_table == str(moved)

    from_table(ROWS, folder).write(stored)
    (tmp_path / "known.parquet").unlink()
    shutil.rmtree(cache)
    opened = open_collection(stored, config(moved, folder), cache)
    assert len(pq.read_table(opened.info.whole_table)) == 8
    assert opened.listings == Collection.read(stored).listings


def test_the_digest_of_a_setting_follows_content_and_not_place(folder, tmp_path):
    first = content_digest(config(folder))
    moved = folder.rename(tmp_path / "moved")
    assert content_digest(config(moved)) == first
    (moved / "deep" / "salt.cif").write_text(cif_text(PHASES["sodium"], "salt"))
    online = ReferencesConfig(source="mp-api")
    others = [config(moved), ReferencesConfig(), online.model_copy(update={"extra": [str(moved)]})]
    assert len({first, None, *map(content_digest, others)}) == 5
    assert content_digest(online) is None


def test_another_file_is_not_read_as_a_stored_collection(from_table, tmp_path):
    from_table(ROWS)
    with pytest.raises(HimatgenError, match="not a HiMatGen references file"):
        Collection.read(tmp_path / "known.parquet")


def test_the_hash_follows_the_content_and_not_the_order(from_table):
    collection = from_table(ROWS)
    assert from_table(ROWS[::-1]).info == collection.info
    references = [Reference.from_structure(*item) for item in PHASES.items()]
    assert Collection.of("a", "file", [SYSTEM], references).info.sha256 == collection.info.sha256
    moved = ROWS[0] | {"frac_coords": [0, 0, 0, 0.5, 0.5, 0.4]}
    assert from_table([moved, *ROWS[1:]]).info.sha256 != collection.info.sha256


@pytest.mark.parametrize(
    "rows, cause",
    [
        ([{"material_id": "a"}], "lacks lattice, species, frac_coords"),
        ([ROWS[0] | {"species": ["Na", "Na"]}], "atomic numbers"),
        ([*ROWS, ROWS[0]], "sodium twice"),
        ([*ROWS[1:], ROWS[0] | {"frac_coords": [0.0]}], "row sodium.*3 for each atom"),
        ([*ROWS[1:], ROWS[0] | {"frac_coords": [float("nan")] * 6}], "row sodium.*finite"),
        ([*ROWS[1:], ROWS[0] | {"species": None}], "row sodium.*missing"),
        ([*ROWS[1:], ROWS[0] | {"species": [11, None]}], "row sodium.*missing"),
        ([*ROWS[1:], ROWS[0] | {"lattice": [0.0] * 9}], "row sodium.*cell lengths"),
        ([*ROWS[1:], ROWS[0] | {"lattice": [4.0] * 9}], "row sodium.*flat"),
        ([*ROWS[1:], ROWS[0] | {"species": [11, 200]}], "row sodium.*1 to 103"),
        ([*ROWS[1:], ROWS[0] | {"species": [], "frac_coords": []}], "row sodium.*no atoms"),
    ],
)
def test_a_bad_table_stops_with_the_cause(from_table, rows, cause):
    with pytest.raises(HimatgenError, match=cause):
        from_table(rows)


def test_a_folder_is_read_whole_and_keeps_disorder(folder, tmp_path):
    mixed = cubic({"Na": 0.5, "N": 0.25}, "N")
    (folder / "two.CIF").write_text(cif_text(PHASES["salt"], "a") + cif_text(mixed, "b"))
    (folder / "README.md").write_text("notes")
    (folder / "._two.cif").write_text("hidden")
    (folder / "deep" / "loop").symlink_to(folder)
    assert len(source_files(config(folder))) == 5
    load(folder).write(tmp_path / "stored.parquet")
    collection = Collection.read(tmp_path / "stored.parquet")
    references = {name: collection.get(name) for name in collection.listings}
    assert collection.info == load(folder).info
    assert collection.info.name == "known"
    assert collection.with_formula(references["two.CIF#2"].formula) == []
    assert set(references) == {
        "deep/sodium.cif",
        "deep/nitrogen.cif",
        "deep/nitride.cif",
        "two.CIF#2",
    }
    assert not references["two.CIF#2"].ordered
    assert references["two.CIF#2"].to_structure() == mixed


def test_a_linked_folder_is_followed(folder, tmp_path):
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "known").symlink_to(folder)
    assert load(tmp_path / "links").info.references == 3


def test_unreadable_files_stop_the_run_by_name(folder):
    (folder / "broken.cif").write_text("data_x\n_cell_length_a 4\n")
    (folder / "packed.cif.gz").write_bytes(b"\x1f\x8b")
    with pytest.raises(HimatgenError, match=r"broken\.cif: .*\n.*packed\.cif\.gz: "):
        load(folder)


def test_every_format_and_archive_in_a_folder_gives_references(folder):
    PHASES["nitride"].to(folder / "a.res")
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("b.json", PHASES["nitride"].to_json())
        archive.writestr("README", "Made in 2024, by 3 of us.")
    for name in ("POSCAR", "CONTCAR", "POSCAR~"):
        (folder / name).write_text(PHASES["nitride"].to(fmt="poscar"))
    for name in ("KPOINTS", "DOSCAR", "figure.png"):
        (folder / name).write_text("4 4 4\n0 0 0\n")
    (folder / "energies.csv").write_text("id,a,b,c\nx,1,2,3\ny,4,5,6\n")
    expected = ["CONTCAR", "POSCAR", "a.res", "deep/nitride.cif", "more.zip/b.json"]
    assert load(folder).with_formula("NaN") == expected
    assert load(folder / "more.zip").with_formula("NaN") == ["more.zip/b.json"]


@pytest.mark.parametrize(
    "name, content",
    [
        ("nitride.txt", PHASES["nitride"].to(fmt="poscar")),
        ("nitride.yaml", PHASES["nitride"].to(fmt="yaml")),
        ("nitride.cif.bak", "data_nitride"),
        ("nitride.json", '{"cell":[[4,0,0],[0,4,0],[0,0,4]]}'),
        ("nitride.pickle", "\0"),
        ("nitride.7z", "7z"),
    ],
    ids=lambda value: value[:15],
)
def test_a_file_that_may_hold_a_structure_stops_the_run(folder, name, content):
    (folder / name).write_text(content)
    assert folder / name in source_files(config(folder))
    with pytest.raises(HimatgenError, match=f"\n  {name}: "):
        load(folder)
    (folder / name).unlink()
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr(name, content)
    with pytest.raises(HimatgenError, match=f"\n  more.zip/{name}: "):
        load(folder)


def test_a_skewed_row_is_reduced_and_leaves_the_others_alone(from_table):
    skewed = {
        "material_id": "skewed",
        "lattice": (4.0 * np.array([1, 0, 0, 300, 1, 0, 200, 100, 1])).tolist(),
        "frac_coords": [0, 0, 0, 0.5, 0.5, 0.5],
    }
    collection = from_table([ROWS[2] | skewed, *ROWS])
    assert collection.get("skewed").to_structure().lattice.abc == pytest.approx((4, 4, 4))
    assert collection.get("skewed").to_structure().matches(PHASES["nitride"])
    assert collection.get("sodium") == Reference.from_structure("sodium", PHASES["sodium"])


def test_an_unknown_source_is_refused_with_the_choices(tmp_path):
    with pytest.raises(HimatgenError, match=r"no source 'oqmd'\. Choose from bundled, demo, file"):
        load_collection(ReferencesConfig(source="oqmd"), [SYSTEM], tmp_path)


def test_a_disordered_element_gives_no_hull(folder):
    (folder / "deep" / "sodium.cif").write_text(cif_text(cubic({"Na": 0.9}, "Na"), "sodium"))
    assert "no ordered elemental phase of Na" in coverage_problem(load(folder), SYSTEM)


def test_a_wrong_path_stops_with_the_remedy(tmp_path):
    with pytest.raises(HimatgenError, match="does not exist"):
        source_files(config(tmp_path / "absent"))
    with pytest.raises(HimatgenError, match="holds no structure file"):
        source_files(config(tmp_path))
    (tmp_path / "known.txt").write_text("material_id\n")
    with pytest.raises(HimatgenError, match="as a Parquet table"):
        load(tmp_path / "known.txt")


def test_the_snakefile_can_import_it_without_the_readers():
    code = "import sys, himatgen.references.load; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pymatgen.core", "pyarrow", "pandas", "gemmi"} & set(modules)
