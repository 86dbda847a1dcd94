"""`himatgen screen` against all of the Materials Project. Run with `make test-long`."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from himatgen.config import ComputeConfig
from himatgen.crystals.build.edit import substitute
from himatgen.crystals.build.prototypes import prototype
from himatgen.crystals.build.volume import with_plausible_volume
from himatgen.crystals.io.write import cif_text
from project import himatgen

pytestmark = pytest.mark.long

# Read on import, before tests get a cache of their own: the index takes minutes to build.
USERS_CACHE = ComputeConfig().cache_folder
REAL = {
    "Cs4SnBr6": ("K4CdCl6", {"K": "Cs", "Cd": "Sn", "Cl": "Br"}),
    "Fe2O3": ("Al2O3", {"Al": "Fe"}),
    "NiO": ("NaCl", {"Na": "Ni", "Cl": "O"}),
    "Li2O": ("CaF2", {"Ca": "O", "F": "Li"}),
}


def screen(folder, table):
    (folder / "config.yaml").write_text(yaml.safe_dump({"compute": {"cache": str(USERS_CACHE)}}))
    options = ["--references", table, "--config", "config.yaml", "--no-audit"]
    himatgen("screen", "in", "--out", "out", *options, cwd=folder)
    return pd.read_parquet(folder / "out" / "candidates.parquet")


@pytest.fixture(scope="module")
def real(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    (folder / "in").mkdir()
    for formula, (name, mapping) in REAL.items():
        structure = with_plausible_volume(substitute(prototype(name).structure(), mapping))
        (folder / "in" / f"{formula}.cif").write_text(cif_text(structure, formula))
    return screen(folder, shared_data / "mp_structures.parquet").set_index("formula")


def test_a_real_compound_that_the_collection_lacks_is_found_on_the_hull(real):
    row = real.loc["Cs4SnBr6"]
    print(row[["e_above_hull", "novelty", "nearest_known"]])
    assert (abs(row.e_above_hull) <= 0.02, row.novelty) == (True, "substitution")


MISS = pytest.mark.xfail(strict=True, reason="SevenNet-l3i5 is 0.088 eV/atom too high here")


@pytest.mark.parametrize("formula", [pytest.param("Fe2O3", marks=MISS), "NiO", "Li2O"])
def test_corrected_formation_energies_agree_with_mp(real, shared_data, formula):
    column = "formation_energy_per_atom_2024_stable"
    stored = pd.read_parquet(shared_data / "mp_structures.parquet", columns=["formula", column])
    wanted = stored[column][stored.formula == formula].min()
    print(formula, real.formation_energy_ev_per_atom[formula], wanted)
    assert real.novelty[formula] == "known"
    assert real.formation_energy_ev_per_atom[formula] == pytest.approx(wanted, abs=0.06)


def test_disguised_references_come_back_known(shared_data, tmp_path):
    table = shared_data / "mp_structures.parquet"
    script = Path(__file__).parents[2] / "benchmarks" / "recognition.py"
    command = [sys.executable, script, table, "--write", tmp_path / "in", "--count", "30"]
    subprocess.run(command, check=True)
    found = screen(tmp_path, table).set_index("formula")
    # No verdict: the potential crushes Np and misjudges Yb, and ScAg2Sn is chains in a vacuum.
    refused = {"Np3Tl": "unconverged", "Ac3Yb": "unreliable", "ScAg2Sn": "unreliable"}
    assert found.status[found.status != "ok"].to_dict() == refused
    assert list(found.novelty.drop(list(refused))) == ["known"] * 27
