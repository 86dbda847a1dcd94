import pytest

from himatgen.config.references import ReferencesConfig
from himatgen.crystals.chemistry import MIXED_VALENCE, cell_formula, charge_imbalance
from himatgen.crystals.io.write import cif_text
from himatgen.crystals.symmetry import space_group
from himatgen.references.analogues import Analogues
from himatgen.references.load import load_collection
from toy import cubic

SYSTEM = ("Cs", "Sn", "Br")


def analogues(tmp_path, **source):
    return Analogues(load_collection(ReferencesConfig(**source), [SYSTEM], tmp_path))


def test_the_prototypes_serve_where_the_collection_is_partial(tmp_path):
    found = analogues(tmp_path).likeliest(SYSTEM, 1000)
    assert "CsSnBr3" in {cell_formula(item.atoms) for item in found}
    assert all(charge_imbalance(item.atoms) <= MIXED_VALENCE for item in found)
    assert [x.log_likelihood for x in found] == sorted(x.log_likelihood for x in found)[::-1]


@pytest.mark.parametrize("with_extra", [False, True])
def test_the_likeliest_come_from_near_relatives_near_the_hull(shared_data, tmp_path, with_extra):
    (tmp_path / "own.cif").write_text(cif_text(cubic(4, ["Al", "Li", "Li", "V"]), "own"))
    source = {"source": "file", "path": str(shared_data / "mp_structures.parquet")}
    library = analogues(tmp_path, **source, extra=[str(tmp_path / "own.cif")] * with_extra)
    found = library.likeliest(SYSTEM, 20)
    assert all(set(item.host.atoms) & {"Cl", "Br", "I"} for item in found[:10])
    assert sum(item.host.stored_e_above_hull is not None for item in found) > 15
    assert library.likeliest(SYSTEM, 5) == found[:5]
    assert library.structure(found[0].host.name).chemical_system_set == set(found[0].host.atoms)
    # Dozens of halides are the cubic perovskite, which is offered once for each choice of B.
    cells = [x for x in library.likeliest(SYSTEM, 100) if cell_formula(x.atoms) == "CsSnBr3"]
    groups = [space_group(library.structure(x.host.name), 0.01)[1] for x in cells]
    assert 1 <= groups.count(221) <= 2
