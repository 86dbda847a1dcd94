import numpy as np
import pyarrow.parquet as pq
import pytest
from pymatgen.analysis.structure_matcher import StructureMatcher
from pymatgen.core import Composition, Structure

from himatgen.crystals.build.prototypes import prototype, prototypes
from himatgen.errors import StructureError

BENCHMARK_SYSTEMS = {"Al-Li-V", "Al-Cu-Mg", "Br-Cs-Sn", "Li-O-Ti", "Li-P-S", "Ge-Li-S"}


@pytest.mark.parametrize("entry", prototypes().values(), ids=prototypes())
def test_a_prototype_is_what_it_declares(entry):
    structure = entry.structure()
    assert structure.composition.reduced_formula == Composition(entry.formula).reduced_formula
    assert structure.get_space_group_info(0.01)[1] == entry.space_group
    assert len(structure) == entry.sites <= 40
    assert structure.chemical_system not in BENCHMARK_SYSTEMS
    centres, _, _, distances = structure.get_neighbor_list(4.5)
    assert set(centres) == set(range(len(structure)))
    assert distances.min() > 1.25  # C-O in calcite is the shortest bond
    assert 7 < structure.volume / len(structure) < 50


def test_every_name_and_alias_finds_its_own_prototype():
    for entry in prototypes().values():
        for name in (entry.name, *entry.aliases):
            assert prototype(name.upper()) is entry


def test_other_spellings():
    assert prototype("L1_2").name == "L12"
    assert prototype("Half Heusler").name == "half-Heusler"
    assert prototype("NaCl-type").name == "rocksalt"


def test_an_unknown_name_offers_near_ones():
    with pytest.raises(StructureError, match="Near names: perovskite"):
        prototype("perovskyte")
    with pytest.raises(StructureError, match="Known: fcc"):
        prototype("")


def test_editing_a_structure_leaves_the_library_alone():
    prototype("fcc").structure().replace(0, "Al")
    assert prototype("fcc").structure().formula == "Cu1"


def test_each_matches_its_compound_in_the_materials_project(shared_data):
    formulas = {name: entry.structure().reduced_formula for name, entry in prototypes().items()}
    rows = pq.read_table(
        shared_data / "mp_structures.parquet",
        columns=["formula", "lattice", "species", "frac_coords"],
        filters=[("formula", "in", set(formulas.values()))],
    ).to_pylist()
    rows.sort(key=lambda row: len(row["species"]))
    # Tighter than pymatgen's default, so that a wrong coordinate shows.
    matcher = StructureMatcher(ltol=0.1, stol=0.12, angle_tol=3)

    def matches(structure, row):
        known = Structure(row["lattice"], row["species"], np.reshape(row["frac_coords"], (-1, 3)))
        return abs(known.density / structure.density - 1) < 0.1 and matcher.fit(structure, known)

    unmatched = [
        name
        for name, entry in prototypes().items()
        if not any(matches(entry.structure(), r) for r in rows if r["formula"] == formulas[name])
    ]
    assert unmatched == []
