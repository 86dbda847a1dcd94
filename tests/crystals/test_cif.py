import numpy as np
import pytest
from pymatgen.core import Lattice, Structure
from pymatgen.io.cif import CifWriter

from himatgen.crystals.assemble import MAX_READ_SITES
from himatgen.crystals.build.prototypes import prototype
from himatgen.crystals.io.read import parse_cif
from himatgen.crystals.io.unpack import MAX_FILE_MB
from himatgen.crystals.io.write import cif_text
from himatgen.errors import StructureError

NAME = "_symmetry_space_group_name_H-M "
P1 = NAME + "'P 1'"
OPERATORS = "loop_\n_space_group_symop_operation_xyz\n"
SALT = "Na 0 0 0\nCl 0.5 0.5 0.5"
CUBE = (5.64, 5.64, 5.64, 90, 90, 90)


def cif(head=NAME + "'F m -3 m'", sites=SALT, cell=CUBE, first="type_symbol", more=()):
    tags = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")
    lines = ["data_test", *(f"_cell_{tag} {value}" for tag, value in zip(tags, cell, strict=True))]
    columns = [f"_atom_site_{tag}" for tag in (first, "fract_x", "fract_y", "fract_z", *more)]
    return "\n".join([*lines, head, "loop_", *columns, sites, ""])


def declaring(formula, units=None):
    return f"\n_chemical_formula_sum '{formula}'" + (
        f"\n_cell_formula_units_Z {units}" if units else ""
    )


READABLE = {
    "name": (cif(), "Na4 Cl4"),
    "old name": (cif(NAME + "Fm3m"), "Na4 Cl4"),
    "full name": (cif(NAME + "'F 4/m -3 2/m'"), "Na4 Cl4"),
    "Hall": (cif("_space_group_name_Hall '-F 4 2 3'"), "Na4 Cl4"),
    "number": (cif("_space_group_IT_number 225"), "Na4 Cl4"),
    "operators": (cif(OPERATORS + "x,y,z\n'X+0.5, 1/2+y, z'"), "Na2 Cl2"),
    "no symmetry, but counted": (cif(declaring("Cl Na", 1)), "Na1 Cl1"),
    "origin stated": (cif(NAME + "'F d -3 m :1'", "Si 0 0 0"), "Si8"),
    "origin as ICSD writes it": (cif(NAME + "'F d -3 m Z'", "Si .125 .125 .125"), "Si8"),
    "origin by Z": (cif(NAME + "Fd-3m" + declaring("Si", 8), "Si .125 .125 .125"), "Si8"),
    "origin by multiplicity": (
        cif(NAME + "Fd-3m", "Si 0 0 0 8", more=["symmetry_multiplicity"]),
        "Si8",
    ),
    "rhombohedral axes": (cif(NAME + "R-3m", cell=(4, 4, 4, 70, 70, 70)), "Na1 Cl1"),
    "hexagonal axes": (cif(NAME + "R-3m", "Na 0 0 0", (4, 4, 9, 90, 90, 120)), "Na3"),
    "rounded thirds": (cif(NAME + "P6_3/mmc", "Mg .333 .667 .25", (3, 3, 5, 90, 90, 120)), "Mg2"),
    "charges and case": (cif(sites="NA1+ 0 0 0\ncl-1 .5 .5 .5"), "Na4 Cl4"),
    "uncertainty and ?": (cif(sites="Na 0.0(1) 0 0 ?", more=["occupancy"]), "Na4"),
    "labels": (cif(sites="NaA 0 0 0\nO(1) .5 .5 .5", first="label"), "Na4 O4"),
    "label by formula": (cif(P1 + declaring("C"), "CA1 0 0 0", first="label"), "C1"),
    "upper-case formula": (cif(P1 + declaring("CL NA")), "Na1 Cl1"),
    "deuterium": (cif(P1 + declaring("D Li"), "Li 0 0 0\nD .5 .5 .5"), "Li1 H1"),
    "equivalent atoms listed": (cif(sites=SALT + "\nNa 0 .5 .5"), "Na4 Cl4"),
    "dotted tags": (cif().replace("_cell_", "_cell.").replace("_site_", "_site."), "Na4 Cl4"),
    "Windows": ("\ufeff" + cif().replace("\n", "\r\n"), "Na4 Cl4"),
    "journal block": ("data_global\n_journal_year 1913\n" + cif(), "Na4 Cl4"),
}

REFUSED = {
    "prose": ("Here is the structure:\n" + cif(), "not valid CIF"),
    "nothing": ("", "No data block"),
    "short row": (cif(sites="Na 0 0"), "not valid CIF"),
    "cut short": (cif().split("loop_")[0], "no fractional coordinates"),
    "no symmetry": (cif(""), "No symmetry is given"),
    "unknown name": (cif(NAME + "'Q 7'"), "not a known space-group name"),
    "bad Hall": (cif("_space_group_name_Hall 'Q 7'"), "not a Hall symbol"),
    "bad number": (cif("_space_group_IT_number 231"), "1 to 230"),
    "name against number": (cif(NAME + "Fm-3m\n_space_group_IT_number 221"), "is number 225"),
    "open origin": (cif(NAME + "Fd-3m", "Si 0 0 0"), r":1' \(Si8\) or .*:2' \(Si16\)"),
    "half a group": (cif(OPERATORS + "x,y,z\n-y,x,z"), "not a whole group"),
    "bad operator": (cif(OPERATORS + "x,x,z"), "not a symmetry operator"),
    "operators against name": (cif(f"{NAME}Fm-3m\n{OPERATORS}x,y,z"), "only 1 of its operators"),
    "primitive cell": (cif(cell=(4, 4, 4, 60, 60, 60)), "conventional cell"),
    "unknown length": (cif(cell=("?", *CUBE[1:])), "_cell_length_a is missing"),
    "decimal comma": (cif(cell=("5,64", *CUBE[1:])), "decimal number"),
    "unknown coordinate": (cif(sites=SALT + "\nK ? 0 0"), "x of K is missing"),
    "ammonia": (cif(sites="NH3 0 0 0"), "not one element"),
    "hydroxide": (cif(sites="OH 0 0 0"), "not one element"),
    "water label": (cif(sites="Wat1 0 0 0", first="label"), "does not name one element"),
    "ambiguous label": (cif(sites="CA1 0 0 0", first="label"), "does not name one element"),
    "implicit hydrogen": (cif(sites="N 0 0 0 4", more=["attached_hydrogens"]), "no coordinates"),
    "missing element": (cif(P1 + declaring("Cl H Na")), "No coordinates are given for H"),
    "wrong ratio": (cif(P1 + declaring("Cl2 Na")), "declares Cl2 Na"),
    "wrong Z": (cif(P1 + declaring("Cl Na", 4)), "Z = 4"),
    "unreadable formula": (cif(P1 + declaring("A B X3")), "declared formula"),
    "overlap": (cif(P1, "Na 0 0 0\nNa 1 0 0"), "overlaps"),
    "overfull": (cif(sites="Na 0 0 0 2", more=["occupancy"]), "occupancy 2"),
    "repeated tag": (cif(P1 + "\n_cell_length_a 3"), "appears twice"),
    "second block": (cif() + cif("").replace("test", "other"), "In data_other"),
    "too many sites": (cif(P1, "Na 0 0 0\n" * (MAX_READ_SITES + 1)), "more than 2000 sites"),
}


@pytest.mark.parametrize("text, formula", READABLE.values(), ids=READABLE)
def test_reads(text, formula):
    (structure,) = parse_cif(text)
    assert structure.formula == formula
    assert structure.is_ordered


@pytest.mark.parametrize("text, cause", REFUSED.values(), ids=REFUSED)
def test_refuses(text, cause):
    with pytest.raises(StructureError, match=cause):
        parse_cif(text)


def test_refuses_text_past_the_limit():
    with pytest.raises(StructureError, match="20 MB"):
        parse_cif("#" * (MAX_FILE_MB * 10**6 + 1))


def test_each_block_is_a_structure():
    assert [len(structure) for structure in parse_cif(cif() + cif(P1))] == [8, 2]


def test_a_mixed_site_is_mixed_on_its_whole_orbit():
    (structure,) = parse_cif(cif(sites="Na 0 0 0 0.7\nK 0 .5 .5 0.3", more=["occupancy"]))
    assert [site.species.as_dict() for site in structure] == [{"Na": 0.7, "K": 0.3}] * 4


@pytest.mark.parametrize("symprec", [None, 0.01])
@pytest.mark.parametrize("name", ["spinel", "ilmenite", "Li2SnO3", "scheelite", "C14", "cryolite"])
def test_reads_what_pymatgen_writes(name, symprec):
    structure = prototype(name).structure()
    (read,) = parse_cif(str(CifWriter(structure, symprec=symprec)))
    assert read.matches(structure, stol=0.01)


def test_damaged_text_is_read_or_refused_and_never_crashes():
    random = np.random.default_rng(0)
    words = cif(NAME + "Fm-3m" + declaring("ClNa", 4)).replace("\n", " \n ").split(" ")
    noise = ["", "?", ".", "0", "-1", "1e999", "1e300", "'", ";", "loop_", "é", "\ud800", "_x"]
    for _ in range(400):
        damaged = list(words)
        damaged[random.integers(len(words))] = noise[random.integers(len(noise))]
        try:
            structures = parse_cif(" ".join(damaged))
        except StructureError:
            continue
        assert structures[0].reduced_formula == "NaCl"


@pytest.mark.parametrize("seed", range(8))
def test_written_text_reads_back_identically(seed):
    random = np.random.default_rng(seed)
    lattice = Lattice.from_parameters(*random.uniform(3, 9, 3), *random.uniform(70, 110, 3))
    species = ["Na", "N", "Na", {"Fe": 1 / 3, "Ni": 0.5}]
    structure = Structure(lattice, species, random.random((4, 3)))
    (read,) = parse_cif(cif_text(structure, "sample"))
    assert read.species_and_occu == structure.species_and_occu
    assert np.array_equal(read.frac_coords, structure.frac_coords)
    assert read.lattice.parameters == pytest.approx(lattice.parameters, abs=1e-12)


def test_a_left_handed_cell_is_not_written_as_its_mirror_image():
    def handedness(structure):
        bonds = structure.frac_coords[1:] - structure.frac_coords[0]
        return np.linalg.det((bonds - bonds.round()) @ structure.lattice.matrix)

    positions = [[0, 0, 0], [0.2, 0, 0], [0, 0.2, 0], [0, 0, 0.2]]
    structure = Structure(np.diag([7, 8, -9]), ["C", "H", "F", "Cl"], positions)
    (read,) = parse_cif(cif_text(structure, "chiral"))
    assert handedness(read) == pytest.approx(handedness(structure))


@pytest.mark.parametrize("name", ["", "a b\ndata_x\n_cell_length_a 1", "';#é"])
def test_the_name_stays_in_its_line(name):
    structure = prototype("B2").structure()
    text = cif_text(structure, name)
    assert text.splitlines()[0] == "# format: himatgen.structure, version 1"
    assert text.splitlines()[2:] == cif_text(structure, "plain").splitlines()[2:]
    assert parse_cif(text)[0].matches(structure)
    assert Structure.from_str(text, fmt="cif").matches(structure)
