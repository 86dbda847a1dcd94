import itertools

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pymatgen.core import Lattice, Structure

from himatgen.errors import HimatgenError
from himatgen.screening.novelty import index as index_module
from himatgen.screening.novelty.index import TypeIndex, build_index
from himatgen.screening.novelty.profile import profile
from himatgen.screening.novelty.sites import Sites
from himatgen.storage import file_digest, write_table
from known_types import (
    LIAL,
    LIBRARY,
    indexed,
    write,
)


def test_the_index_is_built_once_and_belongs_to_its_table(tmp_path, monkeypatch):
    table = write(tmp_path / "a.parquet", dict(itertools.islice(LIBRARY.items(), 5)))
    other = write(tmp_path / "b.parquet", {"LiAl": LIAL})
    path = build_index(table, tmp_path, 1)
    assert build_index(other, tmp_path, 1) != path
    monkeypatch.setattr(index_module, "quick_profiles", None)
    assert build_index(table.rename(tmp_path / "moved.parquet"), tmp_path, 1) == path


def test_the_quick_profiles_are_those_of_the_tree_and_odd_cells_get_theirs_too(tmp_path):
    skewed = LIAL * [[1, 0, 0], [9, 1, 0], [7, 9, 1]]
    sheet = Structure(Lattice.tetragonal(2.5, 60), ["Al"], [[0, 0, 7.3]])
    structures = LIBRARY | {"skewed": skewed, "sheet": sheet, "large": LIAL * 6}
    index = indexed(write(tmp_path / "t.parquet", structures), tmp_path)
    wanted = [profile(Sites.from_structure(structure)) for structure in structures.values()]
    assert index.profiles == pytest.approx(np.array(wanted), abs=1e-6)


def test_an_index_that_release_0_3_0_cached_is_used(tmp_path, monkeypatch):
    table = write(tmp_path / "t.parquet", {"LiAl": LIAL})
    stored = pd.DataFrame({f"profile_{n}": np.float32([n]) for n in range(36)})
    path = tmp_path / "type_index" / f"v1-{file_digest(table)}.parquet"
    write_table(path, "type_index", stored.assign(stoichiometry=[7]))
    monkeypatch.setattr(index_module, "quick_profiles", None)
    assert indexed(table, tmp_path).profiles.tolist() == [list(range(36))]


def test_workers_build_the_same_index(tmp_path, monkeypatch, index):
    monkeypatch.setattr(index_module, "CHUNK_ROWS", 16)
    table = write(tmp_path / "library.parquet", LIBRARY)
    parallel = TypeIndex(build_index(table, tmp_path, 2))
    assert parallel.ids == index.ids
    assert np.array_equal(parallel.profiles, index.profiles)


@pytest.mark.parametrize(
    "fault", [{"lattice": [0.0] * 9}, {"lattice": None}, {"frac_coords": [0.0]}, {"species": []}]
)
def test_a_bad_row_is_named_and_leaves_no_index(tmp_path, fault):
    table = write(tmp_path / "t.parquet", {"good": LIAL, "bad": LIAL})
    good, bad = pq.read_table(table).to_pylist()
    pq.write_table(pa.Table.from_pylist([good, bad | fault]), table)
    with pytest.raises(HimatgenError, match="the row bad of"):
        build_index(table, tmp_path / "cache", 1)
    assert not list((tmp_path / "cache").rglob("*.arrow"))
