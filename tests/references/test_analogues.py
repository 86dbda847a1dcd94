import itertools

import pandas as pd
import pytest
from pymatgen.core import Composition

from himatgen.config.references import ReferencesConfig
from himatgen.crystals.build.edit import substitute, supercell
from himatgen.crystals.build.prototypes import prototype
from himatgen.crystals.chemistry import MIXED_VALENCE, cell_formula, charge_imbalance
from himatgen.crystals.compare.match import Matchable, groups
from himatgen.crystals.symmetry import space_group
from himatgen.references.analogues import Analogues
from himatgen.references.collection import Collection
from himatgen.references.hosts import STABLE
from himatgen.references.load import load_collection
from himatgen.screening.novelty.verdict import KnownStructures
from toy import cubic

SYSTEM = ("Cs", "Sn", "Br")
SITES = [(0, 0, 0), (0.5, 0.5, 0.5), (0.5, 0.5, 0), (0.5, 0, 0.5), (0, 0.5, 0.5)]


def analogues(tmp_path, **source):
    collection = load_collection(ReferencesConfig(**source), [SYSTEM], tmp_path)
    return Analogues(collection, KnownStructures(collection, {}).match)


def from_table(tmp_path, structures, **columns):
    """As if this small table were a whole collection."""
    rows = {
        "material_id": list(structures),
        "lattice": [x.lattice.matrix.ravel() for x in structures.values()],
        "species": [list(x.atomic_numbers) for x in structures.values()],
        "frac_coords": [x.frac_coords.ravel() for x in structures.values()],
    }
    pd.DataFrame(rows | columns).to_parquet(path := tmp_path / "table.parquet")
    return Analogues(Collection.of("table", "file", [SYSTEM], [], str(path)), lambda _: None)


def perovskite(*elements):
    return cubic(5.6, [*elements, *elements[-1:] * (5 - len(elements))], SITES)


def built(library, guess):
    return substitute(library.structure(guess.host), guess.mapping)


def test_the_prototypes_serve_where_the_collection_is_partial(tmp_path):
    found = (library := analogues(tmp_path)).likeliest(SYSTEM, 40)
    assert "CsSnBr3" in {Composition(guess.atoms).reduced_formula for guess in found[:5]}
    assert all(charge_imbalance(guess.atoms) <= MIXED_VALENCE for guess in found[:5])
    assert [x.log_likelihood for x in found] == sorted(x.log_likelihood for x in found)[::-1]
    assert len(groups([Matchable(built(library, guess)) for guess in found])) == 40
    assert library.likeliest(reversed(SYSTEM), 5) == found[:5]


@pytest.mark.parametrize("system", ["Na-Cl", "Fe-Ni", "Ba-Sc-Ti-O-F", "He-Xe", "N-O"])
def test_there_are_guesses_for_any_kind_of_system(tmp_path, system):
    found = analogues(tmp_path).likeliest(elements := system.split("-"), 5)
    assert len(found) == 5
    assert all(
        min(3, len(elements)) <= len(x.atoms.keys() & elements) == len(x.atoms) for x in found
    )


def test_a_reference_is_no_guess(tmp_path, lab):
    found = lab.analogues.likeliest(["Al", "V"], 15)
    assert not any(lab.known.match(built(lab.analogues, guess)) for guess in found)


@pytest.mark.parametrize(
    ("columns", "first"),
    [
        ({}, "a"),
        ({"theoretical": [True, False]}, "b"),
        ({"theoretical": [None, False]}, "b"),
        ({"energy_above_hull": [0.02, 0.0]}, "b"),
        ({"energy_above_hull": [0.01, 0.3], STABLE: [None, -1.0]}, "b"),
    ],
)
def test_of_one_type_only_the_observed_or_lower_host_is_listed(tmp_path, columns, first):
    host = perovskite("Rb", "Sn", "Br")
    library = from_table(tmp_path, {"a": host, "b": supercell(host, [2, 1, 1])}, **columns)
    wanted = {"Rb": "Cs", "Sn": "Sn", "Br": "Br"}
    found = [x for x in library.likeliest(SYSTEM, 30) if x.mapping == wanted]
    assert [(x.host, cell_formula(x.atoms)) for x in found] == [(first, "CsSnBr3")]


def test_likeness_is_learnt_from_the_collection(tmp_path):
    """By size and electronegativity rubidium is the better stand-in for caesium."""
    odd = prototype("CaAl2Si2").structure()
    hosts = {x: substitute(odd, {"Ca": x, "Al": "Br", "Si": "Sn"}) for x in ("Rb", "Tl")}

    def best(structures):
        library = from_table(tmp_path, structures, energy_above_hull=[0.0] * len(structures))
        return next(x.host for x in library.likeliest(SYSTEM, 30) if x.host in hosts)

    others = itertools.product(["Cs", "Tl"], ["Mg", "Ca", "Mn", "Fe", "Zn", "Cd"], ["F", "Cl"])
    assert best(hosts) == "Rb"
    assert best(hosts | {"".join(x): perovskite(*x) for x in others}) == "Tl"


def test_a_host_may_have_one_element_more_and_a_bad_row_costs_only_itself(tmp_path):
    hosts = {"mixed": perovskite("Cs", "Sn", "Br", "Br", "I"), "bad": perovskite("Cs", "Ge", "Br")}
    cells = [hosts["mixed"].lattice.matrix.ravel(), [1.0] * 8]
    library = from_table(tmp_path, hosts, lattice=cells, energy_above_hull=[0.0, 0.0])
    guess = next(x for x in library.likeliest(SYSTEM, 10) if x.host in hosts)
    assert (guess.host, guess.mapping["I"], cell_formula(guess.atoms)) == ("mixed", "Br", "CsSnBr3")


def test_the_whole_table_offers_near_relatives_and_large_cells(shared_data, tmp_path):
    library = analogues(tmp_path, source="file", path=str(shared_data / "mp_structures.parquet"))
    found = library.likeliest(SYSTEM, 30)
    assert all(set(item.host_atoms) & {"F", "Cl", "Br", "I"} for item in found[:10])
    assert 28 < max(sum(item.atoms.values()) for item in found) <= 80
    # The table lacks this real compound, and has its relatives in R-3c.
    known = (x for x in found[:10] if Composition(x.atoms).reduced_formula == "Cs4SnBr6")
    assert 167 in [space_group(library.structure(x.host))[1] for x in known]
