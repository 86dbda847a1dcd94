import random

import pandas as pd
import pytest

from himatgen.config.tasks import load_task
from himatgen.crystals.cell import Cell
from himatgen.crystals.io.write import cif_text
from himatgen.potentials.results import Relaxation
from himatgen.references.collection import Collection
from himatgen.references.reference import Reference
from himatgen.report import counts
from himatgen.screening.candidate import Candidate, Submission
from himatgen.screening.dedup import dedup
from himatgen.screening.hull import HullPosition
from himatgen.screening.hull_screen import hull_screen
from himatgen.screening.novelty import verdict
from himatgen.screening.novelty.grade import Grader
from himatgen.screening.novelty.verdict import KnownStructures, novelty
from himatgen.screening.relax import with_relaxation
from himatgen.screening.reliability import checked, too_deep
from himatgen.screening.validate import deal, validate
from toy import POTENTIAL, cubic

LAYERED = ["Li", "Li", "Al", "Al"]


def stretched(factor, species=LAYERED):
    return cubic(4.1, species).apply_strain([0, 0, factor - 1], inplace=False)


def row(name, structure, energy=0.05):
    cell = Cell.from_structure(structure)
    return Candidate(
        candidate_id=name,
        structure_id=name,
        source="test",
        status="ok",
        formula=structure.reduced_formula,
        submitted=cell,
        relaxed=cell,
        energy_ev_per_atom=energy,
        e_above_hull=energy,
    )


def judged(rows, references, relaxed=None):
    listed = [Reference.from_structure(*pair) for pair in references.items()]
    collection = Collection.of("test", "file", [["Al", "Li", "V"]], listed)
    cells = {name: Cell.from_structure(s) for name, s in (relaxed or {}).items()}
    found = novelty(
        dedup(rows), KnownStructures(collection, cells), Grader(collection, cells, None)
    )
    return {item.candidate_id: item for item in found}


@pytest.mark.parametrize(
    ("cif", "reason"),
    [
        ("not a crystal", "Unreadable"),
        ("", "Unreadable"),
        (cif_text(cubic(4, ["Al", "Li"], [[0, 0, 0], [0.02, 0, 0]]), "x"), "overlap"),
        (cif_text(cubic(4, ["Al", "Al", "Al", "Cu"]), "x"), "Cu, outside the Al-Li-V system"),
        (cif_text(cubic(4, LAYERED), "x") + cif_text(cubic(4, LAYERED), "y"), "holds 2 structures"),
    ],
)
def test_an_invalid_submission_is_a_row_with_its_reason(cif, reason):
    found = validate(Submission(structure_id="s", source="me", cif=cif), load_task("Al-Li-V"), "p")
    assert (found.candidate_id, found.status) == ("p_s", "invalid")
    assert reason in found.reason


def test_a_relaxation_that_collapses_or_rests_on_overlapping_atoms_gives_no_energy():
    crushed = Cell.from_structure(cubic(4, ["Al", "Li"], [[0, 0, 0], [0.3, 0, 0]]))
    rested = Relaxation(status="converged", cell=crushed, energy_ev_per_atom=-90)
    tripped = Relaxation(status="failed", reason="The cell collapsed.")
    start = Candidate(candidate_id="a", structure_id="a", source="", status="ok")
    for result in (rested, tripped):
        found = with_relaxation(start, result, POTENTIAL)
        assert (found.status, found.relaxed, found.energy_ev_per_atom) == (
            "unconverged",
            None,
            None,
        )
        assert "collapsed" in found.reason


@pytest.mark.parametrize(
    ("apart", "sound"), [(1.23, True), (1.5, True), (1.87, False), (2.14, True)]
)
def test_oxygen_atoms_must_end_bonded_or_apart(apart, sound):
    pair = Cell.from_structure(cubic(5, ["O", "O", "Li"], [[0] * 3, [apart / 5, 0, 0], [0.5] * 3]))
    result = Relaxation(status="converged", cell=pair, energy_ev_per_atom=-5)
    found = checked(result, POTENTIAL.model_copy(update={"name": "sevennet-l3i5"}))
    assert (found.status == "converged") == (found.energy_ev_per_atom is not None) == sound
    assert checked(result, POTENTIAL) == result  # The hole is SevenNet's own.


def test_an_energy_too_low_to_believe_gets_no_verdict_and_stands_for_no_group(lab):
    rows = [row(str(e), stretched(1.0), e).updated(e_above_hull=None) for e in (-1.0, -1.5)]
    deep, too_deep = dedup([hull_screen(item, lab.hull, POTENTIAL) for item in rows])
    assert (deep.status, deep.duplicate_of, deep.e_above_hull < -0.8) == ("ok", None, True)
    assert (too_deep.status, too_deep.e_above_hull) == ("unreliable", None)
    assert "too far to believe" in too_deep.reason


def test_only_an_ionic_compound_may_lie_far_below_the_bare_elements():
    position = HullPosition(
        e_above_hull=-2.5, formation_energy_ev_per_atom=-2.5, decomposition={}, competing_phases={}
    )
    for elements, refused in ((["Li", "F"], False), (["Al", "V"], True)):
        bare = position.model_copy(update={"decomposition": dict.fromkeys(elements, 0.5)})
        assert too_deep(bare, elements) is refused


def test_shards_hold_every_candidate_once_at_about_equal_cost():
    rows = [row(f"c{n}", cubic(4, LAYERED) * (n, 1, 1)) for n in (1, 1, 2, 2, 3, 3, 6)]
    rows = [item.updated(candidate_id=f"c{n}") for n, item in enumerate(rows)]
    shards = deal(rows, 3)
    assert sorted(r.candidate_id for shard in shards for r in shard) == [f"c{n}" for n in range(7)]
    assert [sum(len(r.submitted.numbers) for r in shard) for shard in shards] == [24, 24, 24]
    assert deal([], 3) == []


@pytest.mark.parametrize("seed", range(4))
def test_groups_do_not_depend_on_order_and_the_lowest_stands_for_each(seed):
    rows = [
        row("a", cubic(4.1, LAYERED), 0.03),
        row("b", cubic(4.0, LAYERED) * (2, 1, 1), 0.01),
        row("c", cubic(4.2, LAYERED[::-1]), 0.02),
        row("other formula", cubic(4.1, ["Li", "Al", "Al", "Al"])),
        row("other structure", cubic(5, ["Li", "Al"], [[0, 0, 0], [0.5, 0, 0]])),
    ]
    random.Random(seed).shuffle(rows)
    found = {item.candidate_id: item.duplicate_of for item in dedup(rows) if item.duplicate_of}
    assert found == {"a": "b", "c": "b"}


def test_a_group_is_known_if_any_member_is():
    reference = {"ref": stretched(1.0)}
    near, far = row("near", stretched(1.25), 0.05), row("far", stretched(1.6), 0.01)
    assert judged([far], reference)["far"].novelty != "known"
    together = judged([near, far], reference)
    assert together["near"].duplicate_of == "far"
    assert (together["far"].novelty, together["far"].reference_match) == ("known", "ref")


def test_a_known_structure_that_relaxes_away_from_its_record_is_still_known():
    moved = row("a", stretched(1.6)).updated(submitted=Cell.from_structure(stretched(1.02)))
    found = judged([moved], {"ref": stretched(1.0)})["a"]
    assert (found.novelty, found.nearest_distance > 0.1) == ("known", True)


def test_references_are_matched_as_given_and_as_relaxed():
    rows = [row("given", stretched(1.0)), row("relaxed", stretched(1.6))]
    found = judged(rows, {"ref": stretched(1.0)}, {"ref": stretched(1.6)})
    assert [item.novelty for item in found.values()] == ["known", "known"]
    assert judged(rows, {"ref": stretched(1.0)})["relaxed"].novelty != "known"


def test_an_ordering_of_a_disordered_reference_is_known():
    alloy = cubic(4.1, [{"Li": 0.5, "Al": 0.5}] * 4)
    assert judged([row("a", cubic(4.1, LAYERED))], {"alloy": alloy})["a"].reference_match == "alloy"


def test_several_processes_give_the_verdicts_of_one(monkeypatch, tmp_path):
    monkeypatch.setattr(verdict, "GROUPS_IN_A_RUN", 1)
    rows = [row(f"c{n}", stretched(factor)) for n, factor in enumerate([1, 1.02, 1.6, 2.1])]
    rows.append(row("ternary", stretched(1, ["Li", "V", "Al", "Al"])))
    alone = judged(rows, {"known": stretched(1)})
    listed = [Reference.from_structure("known", stretched(1))]
    collection = Collection.of("test", "file", [["Al", "Li", "V"]], listed)
    shared = verdict._in_processes(dedup(rows), 2, collection, {}, tmp_path)
    assert shared == list(alone.values())
    assert {"known", "unmatched"} <= {item.novelty for item in shared}


def test_what_counts_as_proposed_su_and_sun():
    table = pd.DataFrame(
        [
            ("invalid", None, None, None),
            ("unconverged", None, None, None),
            ("unreliable", None, None, None),
            ("ok", 0.1001, None, "substitution"),
            ("ok", 0.1, None, "substitution"),
            ("ok", 0.05, "another", "substitution"),
            ("ok", -0.01, None, "ordering"),
            ("ok", 0.0, None, "known"),
        ],
        columns=["status", "e_above_hull", "duplicate_of", "novelty"],
    )
    assert len(counts.proposed(table)) == 7
    assert list(counts.stable_unique(table, 0.1).index) == [4, 6, 7]
    assert list(counts.stable_unique_novel(table, 0.1).index) == [4, 6]
    assert list(counts.distinct(counts.stable_unique_novel(table, 0.1)).index) == [4]
