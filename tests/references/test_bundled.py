import pytest
from himatgen.config import ReferencesConfig
from himatgen.errors import HimatgenError
from himatgen.references.load import load_collection, source_files
from pymatgen.analysis.structure_matcher import StructureMatcher

SYSTEM = ["V", "Li", "Al"]


@pytest.fixture(scope="module")
def bundled():
    return load_collection(ReferencesConfig(), SYSTEM)


def test_holds_the_elements_and_binaries(bundled):
    assert (bundled.name, bundled.system, bundled.date) == ("bundled Al-Li-V", "Al-Li-V", None)
    assert source_files(ReferencesConfig()) == []
    formulas = {reference.formula for reference in bundled.references}
    assert formulas >= {"Al", "Li", "V", "LiAl", "Li3Al2", "Li9Al4", "Al3V", "AlV3", "Al23V4"}
    for reference in bundled.references:
        structure = reference.to_structure()
        assert reference.ordered
        assert reference.reference_id.split("-")[0] == reference.formula
        assert structure.get_neighbor_list(4.0)[3].min() > 2.4


def test_a_subsystem_leaves_out_the_other_element():
    collection = load_collection(ReferencesConfig(), ["Al", "Li"])
    assert set().union(*(entry.elements for entry in collection.references)) == {"Al", "Li"}


def test_another_system_stops_with_the_remedy():
    with pytest.raises(HimatgenError, match=r"not Al-Cu-Mg.*source: file"):
        load_collection(ReferencesConfig(), ["Al", "Cu", "Mg"])


def test_agrees_with_the_materials_project(bundled, shared_data):
    config = ReferencesConfig(source="file", path=str(shared_data / "mp_structures.parquet"))
    known = load_collection(config, SYSTEM).references
    assert len(known) == 47
    matcher = StructureMatcher(ltol=0.1, stol=0.12, angle_tol=3, primitive_cell=False)
    small = [entry.to_structure() for entry in known if len(entry.species) < 100]
    primitives = [structure.get_primitive_structure(0.01) for structure in small]
    for reference in bundled.references:
        structure = reference.to_structure()
        assert any(
            abs(other.density / structure.density - 1) < 0.1 and matcher.fit(structure, other)
            for other in primitives
            if other.reduced_formula == reference.formula
        ), reference.reference_id
