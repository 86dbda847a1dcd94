import itertools

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from himatgen.errors import HimatgenError
from himatgen.screening.novelty import index as index_module
from himatgen.screening.novelty.index import TypeIndex, build_index
from known_types import (
    LIAL,
    LIBRARY,
    write,
)


def test_the_index_is_built_once_and_belongs_to_its_table(tmp_path, monkeypatch):
    table = write(tmp_path / "a.parquet", dict(itertools.islice(LIBRARY.items(), 5)))
    other = write(tmp_path / "b.parquet", {"LiAl": LIAL})
    path = build_index(table, tmp_path, 1)
    assert build_index(other, tmp_path, 1) != path
    with pytest.raises(HimatgenError, match="not the index of"):
        TypeIndex(path, other)
    monkeypatch.setattr(index_module, "profile", None)
    assert build_index(table.rename(tmp_path / "moved.parquet"), tmp_path, 1) == path


def test_workers_build_the_same_index(tmp_path, monkeypatch, index):
    monkeypatch.setattr(index_module, "CHUNK_ROWS", 16)
    table = write(tmp_path / "library.parquet", LIBRARY)
    parallel = TypeIndex(build_index(table, tmp_path, 2), table)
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
    assert not list((tmp_path / "cache").rglob("*.parquet"))
