import numpy as np
import pandas as pd
import pytest
from pymatgen.core import Lattice, Structure

from himatgen.errors import StructureError
from himatgen.properties.perovskite import HALIDE_SPACE, halide_amounts
from himatgen.properties.predict import predict

HALIDE = "band_gap_hse_soc_ev"
PEROVSKITES = {
    "mp-1069538": "cubic CsPbI3",
    "mp-1120768": "tilted CsPbI3",
    "mp-568570": "black CsSnI3",
    "mp-1211648": "tilted KCaBr3",
    "mp-22988": "CsGeCl3, off centre",
    "mp-28558": "RbGeBr3, off centre and tilted",
    "mp-995214": "MAPbI3",
    "mp-977014": "FAPbI3",
}
POLYMORPHS = {
    "mp-540839": "yellow CsPbI3, edge-sharing",
    "mp-27381": "yellow CsSnI3",
    "mp-998433": "post-perovskite CsSrBr3",
    "mp-998421": "ilmenite KCaCl3",
    "mp-27394": "CsSnCl3 of SnCl3 pyramids",
    "mp-27369": "RbGeCl3 of GeCl3 pyramids",
}


@pytest.fixture(scope="module")
def known(shared_data):
    wanted = [("material_id", "in", [*PEROVSKITES, *POLYMORPHS])]
    table = pd.read_parquet(shared_data / "mp_structures.parquet", filters=wanted)
    return {
        row.material_id: Structure(
            row.lattice.reshape(3, 3), row.species.tolist(), row.frac_coords.reshape(-1, 3)
        )
        for row in table.itertuples()
    }


def cube():
    coords = [[0, 0, 0], [0.5, 0.5, 0.5], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]]
    return Structure(Lattice.cubic(5.9), ["Cs", "Sn", "Br", "Br", "Br"], coords)


@pytest.mark.parametrize("key", [*PEROVSKITES, *POLYMORPHS])
def test_only_a_perovskite_polymorph_gets_the_halide_gap(known, key):
    noisy = (known[key] * [[1, 1, 0], [-1, 1, 0], [2, 0, 1]]).perturb(0.03, seed=0)
    for structure in (known[key], noisy):
        found = predict(structure, [HALIDE])[HALIDE]
        assert (found.value is not None) == (key in PEROVSKITES)
        assert ("no corner-sharing" in found.reason) == (key in POLYMORPHS)


@pytest.mark.parametrize(("key", "molecule"), [("mp-995214", "MA"), ("mp-977014", "FA")])
def test_a_molecule_is_told_by_its_bonds(known, key, molecule):
    assert halide_amounts(known[key])[HALIDE_SPACE.index(molecule)] == 1
    broken = known[key].copy()
    broken.translate_sites(broken.indices_from_symbol("H")[0], [0.25, 0.25, 0.25])
    with pytest.raises(StructureError, match="only for ABX3"):
        halide_amounts(broken)


def test_mixed_sites():
    mixed = cube() * [2, 1, 1]
    mixed[0], mixed[2], mixed[4] = "Rb", "Ge", "I"
    amounts = dict(zip(HALIDE_SPACE, halide_amounts(mixed), strict=True))
    expected = {"Rb": 0.5, "Cs": 0.5, "Ge": 0.5, "Sn": 0.5, "Br": 2.5, "I": 0.5}
    assert {name: amount for name, amount in amounts.items() if amount} == expected


def test_what_is_not_an_ordered_abx3_is_refused():
    vacancy = (cube() * [2, 1, 1]).remove_sites([0])
    disordered = cube().replace(0, {"Cs": 0.5, "Rb": 0.5})
    empty = Structure(np.eye(3), [], [])
    for structure in (vacancy, disordered, empty):
        assert predict(structure, [HALIDE])[HALIDE].value is None
