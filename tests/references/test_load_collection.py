import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from himatgen.config import ReferencesConfig
from himatgen.crystals.write import cif_text
from himatgen.errors import HimatgenError
from himatgen.references.collection import Collection
from himatgen.references.load import load_collection, source_files
from himatgen.storage import read_json, write_json
from pymatgen.core import Lattice, Structure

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


def config(path):
    return ReferencesConfig(source="file", path=str(path))


@pytest.fixture
def from_table(tmp_path):
    def load(rows):
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / "known.parquet", row_group_size=3)
        return load_collection(config(tmp_path / "known.parquet"), SYSTEM)

    return load


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "known"
    (root / "deep").mkdir(parents=True)
    for name, structure in PHASES.items():
        (root / "deep" / f"{name}.cif").write_text(cif_text(structure, name))
    return root


def test_a_table_gives_the_rows_within_the_system(from_table):
    collection = from_table(ROWS)
    assert (collection.name, collection.source) == ("known.parquet", "file")
    assert [entry.formula for entry in collection.references] == ["N2", "Na", "NaN"]
    assert collection.references[2].to_structure() == PHASES["nitride"]


def test_the_hash_follows_the_content_and_not_the_order(from_table):
    collection = from_table(ROWS)
    assert from_table(ROWS[::-1]) == collection
    assert from_table([*ROWS, ROWS[0] | {"material_id": "more"}]).sha256 != collection.sha256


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
        (ROWS[1:], "no ordered elemental phase of Na"),
        (ROWS[:2], "no ordered compound"),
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
    write_json(tmp_path / "stored.json", "references", load_collection(config(folder), SYSTEM))
    collection = read_json(tmp_path / "stored.json", "references", Collection)
    references = {entry.reference_id: entry for entry in collection.references}
    assert collection.name == "known"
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
    assert len(load_collection(config(tmp_path / "links"), SYSTEM).references) == 3


def test_unreadable_files_stop_the_run_by_name(folder):
    (folder / "broken.cif").write_text("data_x\n_cell_length_a 4\n")
    (folder / "packed.cif.gz").write_bytes(b"\x1f\x8b")
    with pytest.raises(HimatgenError, match=r"broken\.cif: .*\n.*packed\.cif\.gz: "):
        load_collection(config(folder), SYSTEM)


def test_a_disordered_element_gives_no_hull(folder):
    (folder / "deep" / "sodium.cif").write_text(cif_text(cubic({"Na": 0.9}, "Na"), "sodium"))
    with pytest.raises(HimatgenError, match="no ordered elemental phase of Na"):
        load_collection(config(folder), SYSTEM)


def test_a_wrong_path_stops_with_the_remedy(tmp_path):
    with pytest.raises(HimatgenError, match="does not exist"):
        source_files(config(tmp_path / "absent"))
    with pytest.raises(HimatgenError, match="holds no structure file"):
        source_files(config(tmp_path))
    (tmp_path / "known.csv").write_text("material_id\n")
    with pytest.raises(HimatgenError, match="as a Parquet table"):
        load_collection(config(tmp_path / "known.csv"), SYSTEM)


def test_the_snakefile_can_import_it_without_the_readers():
    code = "import sys, himatgen.references.load; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pymatgen.core", "pyarrow", "gemmi"} & set(modules)
