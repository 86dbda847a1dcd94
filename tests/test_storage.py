import csv

import pandas as pd
import pytest

from himatgen import storage
from himatgen.errors import HimatgenError
from himatgen.storage import write_csv


class Note(storage.Record):
    text: str


def test_records_come_back_as_written(tmp_path):
    notes = [Note(text="a\nb\u2028c \u00c5"), Note(text="")]
    storage.write_jsonl(tmp_path / "notes", "notes", notes)
    assert storage.read_jsonl(tmp_path / "notes", "notes", Note) == notes


def test_a_newer_or_foreign_format_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "FORMAT_VERSION", 99)
    storage.write_json(tmp_path / "note", "note", Note(text="x"))
    storage.write_table(tmp_path / "table", "table", pd.DataFrame({"a": [1]}))
    monkeypatch.undo()
    with pytest.raises(HimatgenError, match=r"format version 99.*Upgrade"):
        storage.read_json(tmp_path / "note", "note", Note)
    with pytest.raises(HimatgenError, match="format version 99"):
        storage.read_table(tmp_path / "table", "table")
    with pytest.raises(HimatgenError, match="not a HiMatGen ledger file"):
        storage.read_json(tmp_path / "note", "ledger", Note)


def test_a_failed_write_leaves_the_old_file_and_no_scrap(tmp_path):
    storage.write_text(tmp_path / "file", "old")
    with pytest.raises(OSError, match="disk"), storage.replacing(tmp_path / "file") as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "old")]


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"reason": ["=1+1", "@x", "NaN"], "energy": [-0.5, 0.1, 0.2]})
    write_csv(tmp_path / "t.csv", table.astype({"reason": "string"}))
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row["reason"] for row in rows] == ["'=1+1", "'@x", "NaN"]
    assert rows[0]["energy"] == "-0.5"
    assert rows[0]["format_version"] == "1"


@pytest.mark.parametrize("damage", ["", '{"format": "himatgen.x", "format_v', "[]", "[" * 5000])
@pytest.mark.parametrize("read", [storage.read_json, storage.read_jsonl])
def test_a_damaged_file_is_named_with_the_remedy(read, damage, tmp_path):
    (tmp_path / "cut.json").write_text(damage)
    with pytest.raises(HimatgenError, match=r"cut\.json is cut short or damaged.*Restore it"):
        read(tmp_path / "cut.json", "x", Note)
