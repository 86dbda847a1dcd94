import pytest

from himatgen.crystals.cell import Cell
from himatgen.potentials.results import Evaluation, Relaxation
from himatgen.references.collection import Collection
from himatgen.references.reference import Reference
from himatgen.references.rows import to_rows
from himatgen.screening.hull import Hull
from himatgen.screening.reference_selection import hull_energies, relax_named
from toy import VOLUME, ToyRelaxer, cubic, energy, relaxed_references

A = (4 * VOLUME) ** (1 / 3)
SYSTEM = ["Al", "Li", "V"]
GIVEN = {
    "Al": cubic(A, ["Al"] * 4),
    "Li": cubic(A, ["Li"] * 4),
    "V": cubic(A, ["V"] * 4),
    "LiAl3": cubic(A, ["Li", "Al", "Al", "Al"]),
    # Far above the hull as given, and on it once relaxed.
    "swollen LiAl": cubic(1.2 * A, ["Li", "Li", "Al", "Al"]),
    "LiV": cubic(A, ["Li", "Li", "V", "V"]),
}


@pytest.fixture
def collection():
    references = [Reference.from_structure(*pair) for pair in GIVEN.items()]
    return Collection.of("test", "file", [SYSTEM], references)


def test_only_what_could_reach_the_hull_is_relaxed_and_the_hull_is_whole(collection):
    energies = hull_energies(collection, [SYSTEM], ToyRelaxer())
    assert [name for name, item in energies.items() if item.status == "single_point"] == ["LiV"]
    everything = relax_named(collection, list(GIVEN), ToyRelaxer())
    assert Hull(energies).reference_distances() == Hull(everything).reference_distances()
    assert Hull(energies).reference_distances()["swollen LiAl"] == 0


def test_a_subsystem_gets_the_same_energies_alone(collection):
    part = hull_energies(collection, [["Al", "Li"]], ToyRelaxer())
    whole = hull_energies(collection, [SYSTEM], ToyRelaxer())
    assert set(part) == {"Al", "Li", "LiAl3", "swollen LiAl"}
    assert part == {name: whole[name] for name in part}


def test_a_reference_that_falls_into_a_hole_keeps_its_energy_as_given(collection):
    crushed = Cell.from_structure(cubic(2.0, ["Li", "Al", "Al", "Al"]))
    relaxer = ToyRelaxer()
    relaxer.relax = lambda _: Relaxation(status="converged", cell=crushed, energy_ev_per_atom=-90)
    found = relax_named(collection, ["LiAl3"], relaxer)["LiAl3"]
    assert (found.status, "collapsed" in found.reason) == ("failed", True)
    assert found.hull_energy_ev_per_atom == pytest.approx(energy(GIVEN["LiAl3"]))


def test_a_reference_that_fails_keeps_its_lowest_energy_and_is_named(collection):
    class Failing(ToyRelaxer):
        def relax(self, cell):
            if cell != Cell.from_structure(GIVEN["LiAl3"]):
                return super().relax(cell)
            return Relaxation(
                status="failed", reason="Collapsed.", cell=cell, energy_ev_per_atom=-1
            )

    references = relaxed_references(collection, Failing())
    assert references.troubles == {"LiAl3": "LiAl3: Collapsed. Its lowest valid energy is kept."}
    assert Hull(references.energies).locate({"Li": 1, "Al": 3}, -0.9).e_above_hull == 0.1


@pytest.mark.parametrize(("stored", "blocks"), [(None, True), (0.0, True), (0.03, False)])
def test_a_reference_with_no_energy_blocks_verdicts_if_it_may_be_on_the_hull(stored, blocks):
    class Blind(ToyRelaxer):
        def evaluate(self, cell):
            return Evaluation(reason="Overlap.") if cell == lost else super().evaluate(cell)

        def relax(self, cell):
            failed = Relaxation(status="failed", reason="Overlap.")
            return failed if cell == lost else super().relax(cell)

    lost = Cell.from_structure(GIVEN["LiAl3"])
    rows = to_rows((Reference.from_structure(*pair), stored) for pair in GIVEN.items())
    known = Collection.from_rows("test", "file", ("Al-Li-V",), [rows])
    hull = Hull(hull_energies(known, [SYSTEM], Blind()))
    assert ("LiAl3 (LiAl3) has no energy" in (hull.problem(SYSTEM) or "")) is blocks
    assert hull.problem(["Al", "V"]) is None


def test_a_reference_in_a_large_supercell_is_evaluated_in_its_primitive_cell():
    large = Reference.from_structure("Al", GIVEN["Al"] * 7)
    relaxer = ToyRelaxer()
    hull_energies(Collection.of("test", "file", [["Al"]], [large]), [["Al"]], relaxer)
    assert [len(cell.numbers) for cell in relaxer.evaluated] == [1]
