import sys

import pandas as pd
import pytest
from pymatgen.core import Lattice, Structure

from himatgen import cli
from himatgen.properties.predict import predict
from himatgen.properties.table import prediction_table

MGO = Structure.from_spacegroup("Fm-3m", Lattice.cubic(4.25), ["Mg", "O"], [[0] * 3, [0.5] * 3])


@pytest.fixture
def himatgen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MGO.to("MgO.cif")

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["himatgen", *words])
        cli.main()

    return run


def test_a_bad_file_costs_one_row(himatgen, tmp_path):
    (tmp_path / "=broken.cif").write_text("no crystal")
    saved = b"\xef\xbb\xbf" + (tmp_path / "MgO.cif").read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "windows.cif").write_bytes(saved)
    himatgen("predict", ".", "--out", "new/out.csv")
    table = pd.read_csv("new/out.csv").set_index("source")
    assert list(table.index) == ["'=broken.cif", "MgO.cif", "windows.cif"]
    assert table.loc["'=broken.cif", "band_gap_ev_reason"].startswith("Unreadable")
    assert table.loc["MgO.cif"].equals(table.loc["windows.cif"])
    row, gap = table.loc["MgO.cif"], predict(MGO)["band_gap_ev"]
    found = row[["formula", *(f"band_gap_ev{end}" for end in ("", "_low", "_high", "_level"))]]
    assert list(found) == ["MgO", gap.value, gap.low, gap.high, "PBE"]
    assert pd.isna(row["band_gap_hse_soc_ev"])
    assert "ABX3" in row["band_gap_hse_soc_ev_reason"]


@pytest.mark.parametrize("out", ["MgO.cif", "link.csv", "other.cif"])
def test_no_structure_file_is_overwritten(himatgen, tmp_path, out):
    (tmp_path / "link.csv").symlink_to("MgO.cif")
    MGO.to("other.cif")
    before = (tmp_path / out).read_bytes()
    with pytest.raises(SystemExit, match="--out"):
        himatgen("predict", "MgO.cif", "--out", out)
    assert (tmp_path / out).read_bytes() == before


def test_a_run_that_reads_nothing_fails_and_keeps_the_last_table(himatgen, tmp_path):
    (tmp_path / "broken.cif").write_text("no crystal")
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(SystemExit, match=r"broken\.cif: Unreadable"):
        himatgen("predict", "broken.cif", "--out", "out.csv")
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_a_fit_names_what_is_missing_and_overwrites_nothing(himatgen, tmp_path):
    with pytest.raises(SystemExit, match=r"mp_structures\.parquet"):
        himatgen("fit", "nowhere")
    assert not (tmp_path / "models").exists()
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/.mine").touch()
    for out in (".", "MgO.cif", "hidden"):
        with pytest.raises(SystemExit, match="not empty"):
            himatgen("fit", "nowhere", "--out", out)


def test_an_empty_table_has_the_same_columns_and_types():
    assert prediction_table([]).dtypes.equals(prediction_table([("a", MGO)]).dtypes)
