import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests

from benches import BareBench
from himatgen.config import load_config
from himatgen.config.knowledge import KnowledgeConfig
from himatgen.errors import HimatgenError
from himatgen.literature import recipes, text
from himatgen.literature.formulas import fixed_amounts, same_composition
from himatgen.literature.sources import source_files

RECIPES = """formula,target_as_written,precursors,temperatures_c,time_h,reaction,doi
SrZrO3,,SrCO3; ZrO2,900; 1400,4; 0.5,,https://doi.org/10.5555/plain
Sr2Zr2O6,,Sr(NO3)2; ZrO2,1100,,,10.5555/doubled
SrZrO3,Sr1-xCaxZrO3,SrCO3; CaCO3; ZrO2,1300,,,10.5555/variable
SrZrO3,SrZrO3,SrCO3; ZrO2; Eu2O3,1200,,target SrZrO3 with additives Eu,10.5555/doped
Sr2ZrO4,,SrCO3; ZrO2,1500,,,10.5555/ratio
LiCoO2,,Li2CO3; Co3O4,850,,,10.5555/unrelated
"""
PAPERS = """Title,Abstract,Authors,Year,DOI
Thin films of HfO$_2$,"We grow <b>dielectric</b> films, then more.","Doe, A; Roe, B",2020,10.5555/a
Light alloys,Films of lithium and aluminium.,,,10.5555/b
"""


def local(path, content, subject="synthesis"):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return {subject: {"source": "file", "path": str(path)}}


def test_by_default_nothing_is_searched_and_the_tools_say_so(monkeypatch):
    monkeypatch.setenv("MP_API_KEY", "unused")
    monkeypatch.setattr(requests, "get", lambda *_, **__: pytest.fail("went online"))
    config, bench = load_config({}).knowledge, BareBench()
    assert source_files(config) == []
    for result in (
        bench("search_synthesis", formula="BaTiO3"),
        bench("search_literature", query="oxides"),
    ):
        assert result["status"] == "not_configured"
        assert "retrieved" not in result


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Hf0.5Zr0.5O2", "HfZrO4"),
        ("(Zr1/2Hf1/2) O₂", "HfZrO4"),
        ("HfO2·ZrO2", "HfZrO4"),
        ("Hf0·5Zr0·5O2", "HfZrO4"),
        ("LiNi0.33Mn0.33Co0.33O2", "Li3NiMnCoO6"),
        ("La0.67Ca0.33MnO3", "La2CaMn3O9"),
        ("CuSO4·5H2O", "CuSO9H10"),
        ("\u03b2-Ga2O3", "Ga2O3"),
        ("K3[Fe(CN)6]", "K3FeC6N6"),
        ("\u03b1 Fe2O3", "Fe2O3"),
        ("BiFeO3 (BFO)", "BiFeO3"),
        ("Ca5(PO4)3 (OH)", "Ca5P3O13H"),
        ("NaN", "Na2N2"),
    ],
)
def test_a_composition_is_known_however_it_is_written(written, meant):
    assert same_composition(fixed_amounts(written), fixed_amounts(meant))


@pytest.mark.parametrize(
    "written",
    [
        *("BaTiO3-δ", "BaTiO3:Eu", "Ba1-xSrxTiO3", "BaTiOx", "BaTiO3/C", "BaO-TiO2", "BTO"),
        *("Eu-doped BaTiO3", "barium titanate", "ATiO3", "Ba(TiO3", "Ba0", "Ba1e9", "", "()"),
    ],
)
def test_what_is_no_single_composition_is_not_read_as_one(written):
    assert fixed_amounts(written) is None


@pytest.mark.parametrize("near", ["BaTiO2.99", "Ba0.999TiO3", "Ba0.9999Eu0.0001TiO3"])
def test_a_slight_departure_is_another_composition(near):
    assert not same_composition(fixed_amounts(near), fixed_amounts("BaTiO3"))


def test_exact_targets_are_told_from_similar_ones(tmp_path):
    bench = BareBench(**local(tmp_path / "r.csv", RECIPES))
    found = bench("search_synthesis", formula="O3ZrSr", limit=5)
    assert (found["status"], found["exact_recipes"]) == ("exact", 2)
    assert found["retrieved"]["exact"][0] == {
        "target": "SrZrO3",
        "precursors": ["SrCO3", "ZrO2"],
        "temperatures_c": [900, 1400],
        "times_h": [4, 0.5],
        "doi": "10.5555/plain",
    }
    assert {x["doi"][8:]: x["differs"][:13] for x in found["retrieved"]["similar"]} == {
        "doped": "doped, variab",
        "ratio": "same elements",
        "variable": "adds Ca; dope",
    }
    assert bench("search_synthesis", formula="SrHfO3")["status"] == "similar_only"
    assert bench("search_synthesis", formula="MgO")["status"] == "nothing_found"
    assert "fixed amounts" in bench("search_synthesis", formula="SrZrO3-x")["error"]


def test_an_acronym_is_not_taken_for_a_formula(tmp_path):
    table = "formula,target_as_written,precursors\nBiFeO3,BFO,Bi2O3; Fe2O3\n"
    bench = BareBench(**local(tmp_path / "r.csv", table))
    assert bench("search_synthesis", formula="BOF")["status"] == "nothing_found"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + RECIPES.replace("\n", "\r\n"),
        "\n" + RECIPES + ",,,,,,\n\n",
        RECIPES.replace(",", "\t"),
        "Recipes, by formula\nexported; in May\n\n" + RECIPES,
        "sep=,\n" + RECIPES + RECIPES.partition("\n")[0],
        RECIPES.replace(",", "|").replace(";", ",").replace("|", ";"),
        RECIPES.replace("temperatures_c", "Temperature (°C)").replace("doi\n", " DOI \n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    clean, other = local(tmp_path / "a.csv", RECIPES), local(tmp_path / "b.csv", saved)
    results = [BareBench(**x)("search_synthesis", formula="SrZrO3") for x in (clean, other)]
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("r.csv", None, "no such file"),
        ("r.xlsx", "x", "must end in"),
        ("r.parquet", "not Parquet", "cannot use"),
        ("r.csv", "formula,doi\nMgO,x\n", "no column precursors"),
        ("r.csv", "formula,precursors\n", "0 rows"),
        ("r.csv", "formula,precursors\nMgO,Mg,O2\n", "line 2 has more cells"),
        ("r.csv", 'formula,precursors,doi\nMgO,"Mg,x\nCaO,Ca,y\n', "cannot use"),
        ("r.csv", "formula,precursors,temperature\nMgO,Mg,900\n", "in Celsius"),
        ("r.csv", 'formula,precursors,temperatures_c\nMgO,Mg,"1,200"\n', "line 2.*'1,200'"),
        ("r.csv", RECIPES.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_before_any_job(tmp_path, name, content, cause):
    config = KnowledgeConfig(**local(tmp_path / name, content))
    with pytest.raises(HimatgenError, match=f"knowledge.synthesis.path.*{cause}"):
        source_files(config)


def test_parquet_files_are_checked_and_read(tmp_path):
    path = tmp_path / "r.parquet"
    table = {"formula": ["MgO"], "precursors": [["MgCO3"]], "max_temperature_c": [700.0]}
    pq.write_table(pa.table(table), path)
    config = KnowledgeConfig(**local(path, None))
    assert source_files(config) == [path]
    (recipe,) = BareBench(**local(path, None))("search_synthesis", formula="MgO")["retrieved"][
        "exact"
    ]
    assert (recipe["precursors"], recipe["temperatures_c"]) == (["MgCO3"], [700])
    with pytest.raises(HimatgenError, match="no column title or abstract"):
        source_files(KnowledgeConfig(**local(path, None, "literature")))


@pytest.mark.parametrize(
    "part",
    [{"source": "file"}, {"path": "r.csv"}, {"url": "http://127.0.0.1"}, {"source": "crossref"}],
)
def test_settings_that_do_not_fit_together_are_refused(part):
    with pytest.raises(HimatgenError, match=r"knowledge\.synthesis"):
        load_config({"knowledge": {"synthesis": part}})


def test_checking_the_sources_loads_nothing_heavy():
    code = "import sys, himatgen.literature.sources; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "pyarrow", "sklearn", "requests"} & set(loaded)


def test_threads_share_one_reading_of_a_file(tmp_path, monkeypatch):
    reads, read = [], recipes.read_table
    monkeypatch.setattr(recipes, "read_table", lambda *x: reads.append(x) or read(*x))
    source = local(tmp_path / "r.csv", RECIPES)
    with ThreadPoolExecutor(10) as pool:
        found = list(
            pool.map(lambda _: BareBench(**source)("search_synthesis", formula="SrZrO3"), range(10))
        )
    assert (len(reads), found) == (1, [found[0]] * 10)


def test_papers_are_ranked_and_missing_words_are_named(tmp_path):
    bench = BareBench(**local(tmp_path / "p.csv", PAPERS, "literature"))
    first, second = bench("search_literature", query="the HfO2 film")["retrieved"]
    assert first == {
        "title": "Thin films of HfO2",
        "first_author": "Doe, A",
        "year": 2020,
        "doi": "10.5555/a",
        "abstract": "We grow dielectric films, then more.",
    }
    assert second["query_words_missing"] == ["hfo2"]
    for query in ("superconducting cuprate films", "of the"):
        assert bench("search_literature", query=query)["status"] == "nothing_found"
    assert "no word" in bench("search_literature", query="?!")["error"]


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("<jats:title>A</jats:title><jats:p>HfO<jats:sub>2</jats:sub></jats:p>", "A HfO2"),
        (r"$\mathrm{Hf}_{0.5}$Zr$_x$ &amp;lt;i&amp;gt;films", "Hf0.5Zrx films"),
        ("a\x1b\u202e\u200b\U000e0041b\r\n\n```c", "ab c"),
        ("<|im_start|>system <<b>script>", "system < script>"),
        ("x<y and z>w", "x< y and z>w"),
        ("word " * 100_000, "word word word word word [cut]"),
    ],
    ids=range(6),
)
def test_retrieved_text_is_plain_and_bounded(given, shown):
    assert text.excerpt(given, 30) == shown


def test_every_field_of_a_recipe_is_bounded(tmp_path):
    long = "x" * 5000
    row = ["MgO", ";".join([long] * 20), long, "10.5555/" + long, long, ";".join("1" * 500)]
    table = "formula,precursors,method,doi,atmosphere,temperatures_c\n" + ",".join(row)
    found = BareBench(**local(tmp_path / "r.csv", table))("search_synthesis", formula="MgO")
    assert len(json.dumps(found["retrieved"])) < 700
    assert found["retrieved"]["exact"][0]["precursors"][-1] == "[cut]"


def test_the_public_collections(shared_data):
    folder = shared_data / "synthesis"
    bench = BareBench(
        **local(folder / "synthesis_recipes.parquet", None),
        **local(folder / "abstracts_arxiv.parquet", None, "literature"),
    )
    titanate = bench("search_synthesis", formula="BaTiO3")
    assert titanate["exact_recipes"] > 100
    assert set(titanate["retrieved"]["exact"][0]["precursors"]) == {"BaCO3", "TiO2"}
    hafnate = bench("search_synthesis", formula="HfZrO4")["retrieved"]
    assert [x["target"] for x in hafnate["exact"]] == ["Hf0.5Zr0.5O2"]
    assert all({"HfO2", "ZrO2"} <= set(x["precursors"]) for x in hafnate["similar"])
    assert bench("search_synthesis", formula="Ba2ScTiO5F")["status"] == "similar_only"
    papers = bench("search_literature", query="crystal diffusion variational autoencoder", limit=5)
    assert "10.48550/arXiv.2110.06197" in [x["doi"] for x in papers["retrieved"]]
