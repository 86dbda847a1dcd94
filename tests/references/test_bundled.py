import pandas as pd
import pytest
from pymatgen.analysis.structure_matcher import StructureMatcher
from pymatgen.core import Lattice, Structure

from himatgen.config.references import ReferencesConfig
from himatgen.crystals.io.write import cif_text
from himatgen.references.load import coverage_problem, load_collection, source_files

SYSTEM = ["V", "Li", "Al"]


def references(collection):
    return [collection.get(name) for name in collection.listings]


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    return load_collection(ReferencesConfig(), [SYSTEM], tmp_path_factory.mktemp("cache"))


def test_holds_the_elements_and_binaries(bundled):
    info = bundled.info
    assert (info.name, info.systems) == ("bundled Al-Li-V", ("Al-Li-V",))
    assert info.date is info.whole_table is None
    assert source_files(ReferencesConfig()) == []
    formulas = {listing.formula for listing in bundled.listings.values()}
    assert formulas >= {"Al", "Li", "V", "LiAl", "Li3Al2", "Li9Al4", "Al3V", "AlV3", "Al23V4"}
    assert bundled.listings["Al45V7"].sites == 52
    for reference in references(bundled):
        assert reference.ordered
        assert reference.reference_id.split("-")[0] == reference.formula
        assert reference.to_structure().get_neighbor_list(4.0)[3].min() > 2.4


def test_a_subsystem_leaves_out_the_other_element_and_needs_no_compound(tmp_path):
    collection = load_collection(ReferencesConfig(), [["Li", "V"]], tmp_path)
    assert {listing.formula for listing in collection.listings.values()} == {"Li", "V"}
    assert coverage_problem(collection, ["Li", "V"]) is None


def test_another_system_is_covered_only_by_its_extra_element_and_compounds(tmp_path):
    system, mine = ["Al", "Li", "Cu"], tmp_path / "mine"
    mine.mkdir()
    for species, covered in [(None, False), (["Cu", "Cu"], False), (["Al", "Cu"], True)]:
        if species:
            structure = Structure(Lattice.cubic(3), species, [[0, 0, 0], [0.5, 0.5, 0.5]])
            (mine / f"{species[0]}.cif").write_text(cif_text(structure, "mine"))
        config = ReferencesConfig(extra=(str(mine),) if species else ())
        problem = coverage_problem(load_collection(config, [system], tmp_path), system)
        assert problem is None if covered else "not Al-Cu-Li. Set `references`" in problem


def test_agrees_with_the_materials_project(bundled, shared_data, tmp_path):
    config = ReferencesConfig(source="file", path=str(shared_data / "mp_structures.parquet"))
    collection = load_collection(config, [SYSTEM], tmp_path)
    assert collection.info.references == 47
    assert (shared_data / "mp_structures.parquet").samefile(collection.info.whole_table)
    matcher = StructureMatcher(ltol=0.1, stol=0.12, angle_tol=3, primitive_cell=False)
    primitives = {
        entry.reference_id: entry.to_structure().get_primitive_structure(0.01)
        for entry in references(collection)
        if len(entry.species) < 100
    }
    matched = set()
    for reference in references(bundled):
        structure = reference.to_structure()
        twins = {
            name
            for name, other in primitives.items()
            if other.reduced_formula == reference.formula
            and abs(other.density / structure.density - 1) < 0.1
            and matcher.fit(structure, other)
        }
        assert twins, reference.reference_id
        matched |= twins

    labels = pd.read_parquet(config.path, columns=["material_id", "theoretical"])
    observed = set(labels.material_id[labels.theoretical.eq(False)]) & set(collection.listings)
    # Li-cI16 exists under pressure. Relaxed without it, as here, it is bcc but for 0.07 angstrom.
    assert observed - matched == {"mp-567337"}
    assert StructureMatcher().fit(primitives["mp-567337"], bundled.get("Li-bcc").to_structure())


def test_the_demo_says_what_it_withholds_and_mixes_no_systems(tmp_path):
    systems = [["K", "Mg", "F"], ["Al", "Li", "V"], ["Li", "Mg", "F"]]
    demo = load_collection(ReferencesConfig(source="demo"), systems, tmp_path)
    formulas = {demo.listings[name].formula for name in demo.within(systems[0])}
    assert formulas == {"K", "Mg", "F2", "KF", "KF3", "MgF2"}
    assert "KMgF3 and K2MgF4 withheld" in demo.info.name
    assert [bool(coverage_problem(demo, system)) for system in systems] == [False, False, True]
