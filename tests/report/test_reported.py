import pandas as pd
import pytest

from himatgen.config import load_config
from himatgen.crystals.build.prototypes import prototype
from himatgen.errors import HimatgenError
from himatgen.references.cod import key_of
from himatgen.references.load import load_collection
from himatgen.report.reported import record_files, reported


def test_every_way_to_write_a_composition_has_one_key():
    assert len(set(map(key_of, ["Na3YCl6", "Cl12Na6Y2", "Na1.5Y0.5Cl3", "(NaCl)3YCl3"]))) == 1
    assert key_of("NaN") == "N1Na1" != key_of("NaN3")


def test_each_record_of_a_formula_is_named(tmp_path):
    salt = prototype("rocksalt").structure()
    rows = [
        {
            "material_id": name,
            "lattice": salt.lattice.matrix.ravel(),
            "species": salt.atomic_numbers,
            "frac_coords": salt.frac_coords.ravel(),
            "theoretical": theoretical,
        }
        for name, theoretical in {"a": True, "b": False, "c": None}.items()
    ]
    pd.DataFrame(rows).to_parquet(table := tmp_path / "table.parquet")
    recipes = {"formula": ["Li3YCl6", "Na7YCl10"], "precursors": ["LiCl;YCl3"] * 2}
    recipes["target_as_written"] = ["Li3YCl6", "Na7-xYCl10"]
    pd.DataFrame(recipes).to_csv(book := tmp_path / "recipes.csv", index=False)
    own = tmp_path / "made.txt"
    own.write_bytes("\ufeffCl6YLi3  # ours\r\n\r\nCs\u2084SnBr\u2086\r\n".encode())
    config = load_config(
        {
            "references": {"source": "file", "path": str(table)},
            "knowledge": {"synthesis": {"source": "file", "path": str(book)}},
            "reported_formulas": str(own),
        }
    )
    collection = load_collection(config.references, [["Na", "Cl"]], tmp_path)
    formulas = ["NaCl", "Na3YCl6", "Li3YCl6", "Cs4SnBr6", "Na7YCl10"]
    assert reported(formulas, [collection], config) == {
        "NaCl": "the collection (observed b; computed a; c), COD",
        "Na3YCl6": "COD",
        "Li3YCl6": "the recipes, your list",
        "Cs4SnBr6": "your list",
    }
    assert record_files(config) == [book, own, table]


def test_a_list_that_cannot_be_read_is_refused_with_the_cause(tmp_path):
    config = load_config({"reported_formulas": str(own := tmp_path / "made.txt")})
    with pytest.raises(HimatgenError, match=r"cannot read .*made\.txt"):
        record_files(config)
    own.write_text("NaCl\ntable salt\n")
    with pytest.raises(HimatgenError, match=r"line 2 of .*'table salt', is no formula"):
        record_files(config)
