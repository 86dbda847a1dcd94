import itertools

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pymatgen.core import Lattice, Structure
from pymatgen.core.structure_matcher import StructureMatcher

from himatgen.config.references import ReferencesConfig
from himatgen.crystals.cell import Cell
from himatgen.crystals.compare.match import same_structure
from himatgen.crystals.io.write import cif_text
from himatgen.references.load import load_collection
from himatgen.screening.candidate import Submission
from himatgen.screening.novelty import search
from himatgen.screening.novelty.grade import Grader
from himatgen.screening.novelty.verdict import KnownStructures, novelty
from himatgen.screening.validate import validate
from known_types import (
    LIAL,
    LIBRARY,
    NOTHING,
    SRTIO3,
    collection,
    decorated,
    indexed,
    made,
    shaken,
    stacked,
    write,
)


def only(index, *names):
    return index.without(set(index.ids) - set(names))


@pytest.mark.parametrize(
    "tilted",
    [
        made("perovskite-Pnma", Ca="Sr"),
        made("perovskite-I4/mcm", Zr="Ti"),
        made("perovskite-R-3c", La="Sr", Al="Ti"),
    ],
)
def test_a_tilted_perovskite_is_a_distortion(tilted):
    assert not same_structure(tilted, SRTIO3)
    for given, known in ((tilted, SRTIO3), (SRTIO3, tilted)):
        grader = Grader(collection({"known": known}), {}, None)
        grade = grader.grade(shaken(given, np.random.default_rng(0), 0.02, 0.02))
        assert (grade.novelty, grade.nearest_known) == ("distortion", "known")
        assert 0.01 < grade.nearest_distance < 0.1


def test_two_tilt_systems_are_distortions_of_each_other():
    grader = Grader(collection({"R-3c": made("perovskite-R-3c", La="Ca", Al="Ti")}), {}, None)
    assert grader.grade(made("perovskite-Pnma")).novelty == "distortion"


def test_layers_that_slide_keep_their_network():
    def layers(slide, height):
        lattice = Lattice([[4.24, 0, 0], [-2.12, 3.672, 0], [slide, 0, height]])
        sites = [[0, 0, 0], [0, 2.448, 1.7], [0, -2.448, -1.7]]
        return Structure(lattice, ["Cd", "I", "I"], sites, coords_are_cartesian=True)

    grader = Grader(collection({"CdI2": layers(0, 6.85)}), {}, None)
    assert grader.grade(layers(2.12, 11)).novelty == "distortion"


@pytest.mark.parametrize(
    ("known", "other"),
    [
        (SRTIO3, made("perovskite-2H", Cs="Sr", Ni="Ti", Cl="O")),
        (SRTIO3, made("post-perovskite", Ca="Sr", Ir="Ti")),
        (stacked("ABC"), stacked("AB")),
    ],
)
def test_a_polymorph_with_other_bonds_is_no_distortion(known, other):
    assert Grader(collection({"known": known}), {}, None).grade(other).novelty == "unmatched"


@pytest.mark.parametrize(
    "alloy",
    [
        decorated("B2", 1, ["Li", "Al"]),
        decorated("bcc", [6, 1, 1], ["Li", "Li", "Al", "Li", "Al", "Al"]),
    ],
)
def test_a_reordered_alloy_is_an_ordering(alloy, index):
    grade = Grader(collection({"LiAl": LIAL}), {}, index).grade(alloy)
    assert (grade.novelty, grade.nearest_known) == ("ordering", "LiAl")


def test_only_similar_elements_make_an_ordering(index):
    layered, checkered = (
        made(name, **swaps) for name, swaps in (("NaFeO2", {"Na": "Li"}), ("LiFeO2", {"Li": "Li"}))
    )
    assert Grader(collection({"a": layered}), {}, index).grade(checkered).novelty == "ordering"
    layered.replace_species({"Li": "Cs"})
    checkered.replace_species({"Li": "Cs"})
    assert Grader(collection({"a": layered}), {}, index).grade(checkered).novelty == "substitution"


def test_an_element_swap_is_a_substitution(index):
    grade = Grader(NOTHING, {}, index).grade(made("pyrite", Fe="Ru", S="Te"))
    assert (grade.novelty, grade.nearest_known) == ("substitution", "pyrite")
    assert grade.nearest_distance == 0


@pytest.mark.parametrize(
    ("child", "parent"),
    [
        ("elpasolite", "perovskite"),
        ("perovskite-Pnma", "perovskite"),
        ("kesterite", "zincblende"),
        ("trirutile", "rutile"),
        ("MgCu4Sn", "C15"),
        # With ordered vacancies:
        ("K2PtCl6", "perovskite"),
        ("Cs3Bi2Br9", "perovskite"),
        ("CdGa2S4", "zincblende"),
        ("pyrochlore", "fluorite"),
    ],
)
def test_a_decoration_of_a_known_parent_is_a_substitution(child, parent, index):
    grade = Grader(NOTHING, {}, only(index, parent, "calcite")).grade(LIBRARY[child])
    assert (grade.novelty, grade.nearest_known) == ("substitution", parent)


@pytest.mark.parametrize("parent", ["bcc", "fcc", "hcp"])
def test_a_new_superlattice_is_not_a_new_framework(parent, index):
    grader, rng = Grader(NOTHING, {}, only(index, parent)), np.random.default_rng(0)
    for matrix in ([7, 1, 1], [[2, 1, 0], [0, 3, 1], [1, 0, 2]], [3, 3, 2], [11, 1, 1]):
        size = len(LIBRARY[parent] * matrix)
        alloy = decorated(parent, matrix, rng.choice(["Al", "Li", "V"], size).tolist())
        assert grader.grade(shaken(alloy, rng, 0.08, 0.12)).novelty == "substitution"


def test_a_new_polytype_is_not_a_new_framework(tmp_path):
    known = {"2H": stacked("AB"), "3C": stacked("ABC"), "4H": stacked("ABCB")}
    grader = Grader(NOTHING, {}, indexed(write(tmp_path / "t.parquet", known), tmp_path))
    assert grader.grade(stacked("ABCACB", "Si", "C")).novelty == "substitution"


def test_no_shaken_prototype_is_a_new_framework(index):
    grader, rng = Grader(NOTHING, {}, index), np.random.default_rng(0)
    grades = {name: grader.grade(shaken(s, rng)).novelty for name, s in LIBRARY.items()}
    assert [name for name, grade in grades.items() if grade != "substitution"] == []


@pytest.mark.parametrize("name", ["pyrite", "A15", "zircon", "K4CdCl6", "olivine", "scheelite"])
def test_a_type_that_is_left_out_is_a_new_framework(name, index):
    grade = Grader(NOTHING, {}, index.without([name])).grade(LIBRARY[name])
    assert grade.novelty == "new_framework"
    assert grade.nearest_known not in (None, name)
    assert grade.nearest_distance > 0.015
    assert Grader(NOTHING, {}, index).grade(LIBRARY[name]).novelty == "substitution"


def test_a_type_that_the_shortlist_misses_is_still_found(index, monkeypatch):
    probe = shaken(made("zircon", Zr="Y", Si="P"), np.random.default_rng(0))
    monkeypatch.setattr(search, "SHORTLIST", 0)
    grade = Grader(NOTHING, {}, index).grade(probe)
    assert (grade.novelty, grade.nearest_known) == ("substitution", "zircon")


def wandered(host, element):
    """That element's atoms have left their sites, as a mobile cation's do around a vacancy."""
    moved, rng = host.copy(), np.random.default_rng(0)
    for site in moved.indices_from_symbol(element):
        step = rng.normal(size=3)
        moved.translate_sites(site, 1.4 * step / np.linalg.norm(step), frac_coords=False)
    return moved


def test_a_host_whose_framework_survives_is_no_new_framework(index):
    host = LIBRARY["olivine"]
    probe, grader = wandered(host, "Mg"), Grader(NOTHING, {}, index)
    assert grader.grade(probe).novelty == "new_framework"
    grade = grader.grade(probe, [host])
    assert (grade.novelty, grade.nearest_known) == ("substitution", "olivine")
    assert grade.nearest_distance == grader.distance(probe, "olivine")
    # A start counts only if it is of a known type, and if its framework is still there.
    unknown = Grader(NOTHING, {}, index.without(["olivine"]))
    assert unknown.grade(probe, [host]).novelty == "new_framework"
    assert grader.grade(probe, [LIBRARY["A15"]]).novelty == "new_framework"


@pytest.mark.parametrize("given_as", ["built_from", "submitted"])
def test_the_screening_gives_the_grader_each_start(index, given_as):
    host = LIBRARY["olivine"]
    cells = {"built_from": LIBRARY["A15"], "submitted": LIBRARY["A15"], given_as: host}
    built_from, cif = Cell.from_structure(cells["built_from"]), cif_text(cells["submitted"], "a")
    row = validate(
        Submission(structure_id="a", source="", cif=cif, built_from=built_from), None, "t"
    )
    row = row.updated(relaxed=Cell.from_structure(wandered(host, "Mg")))
    [judged] = novelty([row], KnownStructures(NOTHING, {}), Grader(NOTHING, {}, index))
    assert (judged.novelty, judged.nearest_known) == ("substitution", "olivine")


def test_extra_references_are_known_types_even_if_disordered(index):
    mixed = made("pyrite", Fe={"Co": 0.5, "Ni": 0.5})
    grader = Grader(collection({"mine": mixed}), {}, index.without(["pyrite"]))
    grade = grader.grade(made("pyrite", Fe="Ru", S="Te"))
    assert (grade.novelty, grade.nearest_known) == ("substitution", "mine")
    ordered = made("pyrite", Fe="Co")
    for site in ordered.indices_from_symbol("Co")[:2]:
        ordered.replace(site, "Ni")
    assert grader.grade(ordered).novelty == "ordering"


def test_a_reference_counts_as_relaxed_too():
    known = collection({"SrTiO3": made("post-perovskite", Ca="Sr", Ir="Ti")})
    tilted = made("perovskite-Pnma", Ca="Sr")
    given, relaxed = (
        Grader(known, {}, None),
        Grader(known, {"SrTiO3": Cell.from_structure(SRTIO3)}, None),
    )
    assert given.grade(tilted).novelty == "unmatched"
    assert relaxed.grade(tilted).novelty == "distortion"
    assert relaxed.distance(SRTIO3 * 2, "SrTiO3") == 0 < given.distance(SRTIO3, "SrTiO3")


def test_the_bundled_collection_never_gives_a_new_framework(tmp_path):
    bundled = load_collection(ReferencesConfig(), [["Al", "Li", "V"]], tmp_path)
    assert bundled.info.whole_table is None
    grader, grades = Grader(bundled, {}, None), []
    for structure in list(LIBRARY.values())[::3]:
        swaps = dict(zip(structure.symbol_set, itertools.cycle(["Al", "Li", "V"])))
        grades.append(grader.grade(structure.copy().replace_species(swaps)))
    assert {"unmatched"} <= {g.novelty for g in grades} <= {"distortion", "ordering", "unmatched"}
    assert all(grade.nearest_known in bundled.listings for grade in grades)


def test_order_changes_no_grade(index):
    rng, known = np.random.default_rng(0), {"SrTiO3": SRTIO3, "LiAl": LIAL}
    probes = [shaken(s, rng) for s in list(LIBRARY.values())[::8]]
    rest = index.without(list(LIBRARY)[::16])
    forwards = Grader(collection(known), {}, rest)
    backwards = Grader(collection(dict(reversed(known.items()))), {}, rest)
    assert [forwards.grade(s) for s in probes] == [backwards.grade(s) for s in probes[::-1]][::-1]


def structure_of(row):
    coords = np.reshape(row["frac_coords"], (-1, 3))
    return Structure(np.reshape(row["lattice"], (3, 3)), row["species"], coords)


@pytest.fixture(scope="module")
def halides(shared_data, tmp_path_factory):
    """The small ternary chlorides and bromides of MP: their rows, their table and its index."""
    folder = tmp_path_factory.mktemp("halides")
    rows = pq.read_table(shared_data / "mp_structures.parquet")
    facts = rows.select(["chemsys", "nsites"]).to_pandas()
    halide = facts.chemsys.str.contains(r"\b(?:Cl|Br)\b") & (facts.chemsys.str.count("-") == 2)
    rows = rows.filter((halide & (facts.nsites <= 24)).to_numpy())
    pq.write_table(rows, path := folder / "halides.parquet")
    return rows, path, indexed(path, folder)


@pytest.fixture(scope="module")
def whole(shared_data, tmp_path_factory):
    path = shared_data / "mp_structures.parquet"
    return pq.read_table(path), path, indexed(path, tmp_path_factory.mktemp("whole"))


@pytest.fixture
def mp(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(
    "mp", ["halides", pytest.param("whole", marks=pytest.mark.long)], indirect=True
)
def test_cs4snbr6_is_a_substitution(mp, tmp_path):
    _, path, index = mp
    known = load_collection(
        ReferencesConfig(source="file", path=str(path)), [["Br", "Cs", "Sn"]], tmp_path
    )
    structure = made("K4CdCl6", K="Cs", Cd="Sn", Cl="Br")
    assert not known.with_formula(structure.reduced_formula)
    grade = Grader(known, {}, index).grade(structure)
    assert grade.novelty == "substitution"
    nearest = structure_of(mp[0].slice(index.rows[grade.nearest_known], 1).to_pylist()[0])
    assert len(nearest.get_primitive_structure()) == len(structure)


# Chosen cases: most types keep a distorted or decorated relative, and stay `substitution`.
@pytest.mark.parametrize(
    ("mp", "formula"),
    [
        *(("halides", x) for x in ("CsCu2Cl3", "Cs2AgCl3", "CsSn2Br5")),
        pytest.param("whole", "Sr4Te3(ClO2)4", marks=pytest.mark.long),
    ],
    indirect=["mp"],
)
def test_mp_structures_without_their_type_are_new_frameworks(mp, formula):
    rows, _, index = mp
    (row, *_) = rows.filter(pa.compute.equal(rows["formula"], formula)).to_pylist()
    structure, matcher = structure_of(row), StructureMatcher()
    amounts = sorted(structure.composition.fractional_composition.values())

    def of_its_type(other):
        counts = np.sort(np.unique(other["species"], return_counts=True)[1])
        alike = len(counts) == len(amounts) and np.allclose(counts / counts.sum(), amounts)
        return alike and matcher.fit_anonymous(structure, structure_of(other))

    rest = index.without(x["material_id"] for x in rows.to_pylist() if of_its_type(x))
    assert Grader(NOTHING, {}, index).grade(structure).novelty == "substitution"
    assert Grader(NOTHING, {}, rest).grade(structure).novelty == "new_framework"
