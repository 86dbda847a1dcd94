import pytest

from himatgen.report.page.build import page_text
from himatgen.report.results import Results
from himatgen.report.shortlist import LENGTH, shortlist
from himatgen.report.terminal_summary import closing_text
from himatgen.storage import read_table, write_table
from synthetic_run import OLD_VALIDATION, candidate, invalid, write_run

UNSTABLE = {"phonon_stable": False, "min_frequency_thz": -1.5}


@pytest.fixture
def picked(tmp_path):
    def of(rows, **options):
        results = write_run(tmp_path, rows, **options)
        picks = shortlist(results, rows[0]["task"], {"mp-1": "CaTiO3"})
        return {pick.row.structure_id: pick for pick in picks}

    return of


def told(pick, against=False):
    return " ".join(reason.text for reason in pick.reasons if reason.against == against)


def test_distinct_structures_come_before_lower_variants_and_unstable_ones(picked):
    good = candidate("good", formula="Li3TiO4", e_above_hull=0.08)
    picks = picked(
        [
            candidate("soft", formula="Li5TiO4", e_above_hull=-0.02, **UNSTABLE),
            candidate("ordered", formula="LiTiO2", e_above_hull=0.0, novelty="ordering"),
            candidate("known", formula="TiO2", e_above_hull=0.0, novelty="known"),
            candidate(
                "copy", formula="Li3TiO4", e_above_hull=0.09, duplicate_of=good["candidate_id"]
            ),
            candidate("high", formula="Li7TiO4", e_above_hull=0.11),
            invalid("broken"),
            good,
        ]
    )
    assert [(name, pick.reserve) for name, pick in picks.items()] == [
        ("good", False),
        ("ordered", True),
        ("soft", True),
    ]
    assert "-1.50 THz" in told(picks["soft"], against=True)
    assert "known CaTiO3 (mp-1)" in told(picks["ordered"], against=True)


def test_no_number_of_variants_crowds_out_a_distinct_structure(picked):
    rows = [
        candidate(f"v{n}", formula=f"Li{n + 2}TiO", e_above_hull=0.0, novelty="distortion")
        for n in range(2 * LENGTH)
    ]
    picks = list(picked([*rows, candidate("good", e_above_hull=0.1)]))
    assert (picks[0], len(picks)) == ("good", LENGTH)


def test_a_formula_takes_one_place_and_a_new_framework_another(picked):
    rows = [
        candidate("soft", e_above_hull=0.0, **UNSTABLE),
        candidate("low", e_above_hull=0.01),
        candidate("polymorph", e_above_hull=0.02),
        candidate("again", e_above_hull=0.0101, replicate=2),
        candidate("framework", e_above_hull=0.05, novelty="new_framework"),
    ]
    picks = picked(rows)
    assert list(picks) == ["low", "framework"]
    assert "likely copy: 1" in told(picks["low"])


@pytest.mark.parametrize("verdict", [UNSTABLE, {"novelty": "known"}])
def test_what_speaks_against_a_copy_in_another_trajectory_counts(picked, verdict):
    rows = [
        candidate("unaudited", e_above_hull=0.010),
        candidate("judged", e_above_hull=0.011, replicate=2, **verdict),
        candidate("other", formula="Li3TiO4", e_above_hull=0.09),
    ]
    picks = picked(rows)
    assert list(picks) == ["other", "unaudited"]
    assert "Li-Ti-O_himatgen_2_judged" in told(picks["unaudited"], against=True)


@pytest.mark.parametrize(
    ("p_stable", "shown"), [(0.874, "0.87"), (0.9999, ">0.99"), (0.3, "0.30"), (0.0, "<0.01")]
)
def test_the_chance_in_dft_is_given_for_the_goal_and_never_as_certain(picked, p_stable, shown):
    pick = picked([candidate("a", p_stable=p_stable)], thresholds=(0.07,))["a"]
    assert f"within 0.1 eV/atom of the hull is {shown}." in told(pick, against=p_stable < 0.5)


def test_the_closing_text_gives_the_chance_and_each_cause_of_no_verdict(tmp_path):
    rows = [candidate("a", p_stable=0.874), invalid("b"), invalid("c")]
    rows[-1] |= {"status": "unreliable", "reason": "It is wrong about Yb."}
    write_run(tmp_path, rows)
    text = " ".join(closing_text(tmp_path).split())
    assert "e_above_hull p_stable novelty" in text
    assert "0.05 0.87 substitution" in text
    assert "within 0.1 eV/atom, calibrated on 40 invented crystals" in text
    assert "No verdict: 1 invalid, 1 unreliable" in text
    assert "1 unreliable: It is wrong about Yb." in text


def test_a_run_stored_with_the_withdrawn_figures_opens_and_does_not_quote_them(tmp_path):
    write_run(tmp_path, [candidate("a")], validation=OLD_VALIDATION)
    table = read_table(tmp_path / "candidates.parquet", "candidates")
    write_table(tmp_path / "candidates.parquet", "candidates", table.drop(columns="p_stable"))
    results = Results.read(tmp_path)
    assert results.provenance.validation == OLD_VALIDATION
    for text in closing_text(tmp_path), page_text(results, tmp_path).partition("<footer>")[0]:
        assert "not validated" in text
        assert not any(figure in text for figure in ("bias -0.020", "80% were", "calibrated on"))


def test_the_hull_distance_is_given_as_it_is(picked):
    rows = [candidate("a", e_above_hull=-0.02)]
    assert told(picked(rows)["a"]).startswith("0.020 eV/atom below the hull. Not in the")
    assert "Phonons were not computed" in told(picked(rows)["a"])
    assert "not validated" in told(picked(rows, validation=None)["a"])
    assert "missing competing phase" in told(picked([candidate("a", e_above_hull=-0.3)])["a"], True)


def test_a_task_with_conditions_lists_only_hits_and_the_sure_ones_first(picked):
    def hit(name, meets, sure, **fields):
        values = {"dielectric_constant": 25.0, "band_gap_ev": 3.5, "formula_in_training": False}
        verdicts = {"meets_conditions": meets, "meets_across_intervals": sure}
        return candidate(name, "high-k", **values, **verdicts, **fields)

    picks = picked(
        [
            hit("miss", False, False, formula="HfO3", e_above_hull=0.0),
            hit("narrow", True, False, formula="HfZrO4", e_above_hull=0.01),
            hit("bare", True, None, formula="SrHfO3", e_above_hull=0.02),
            hit("sure", True, True, formula="BaHfO3", e_above_hull=0.05),
        ]
    )
    assert list(picks) == ["sure", "narrow", "bare"]
    assert "dielectric constant (PBE) >= 20, at 25" in told(picks["sure"])
    assert "reaches outside the target" in told(picks["narrow"], against=True)
    assert "90%" not in told(picks["bare"]) + told(picks["bare"], against=True)


def test_a_new_framework_that_began_as_a_host_with_defects_says_so(picked):
    rows = [candidate("a", novelty="new_framework"), candidate("b", formula="Li3TiO4")]
    picks = picked(rows)
    assert "perovskite by order_sites. It may be only that host" in told(picks["a"], against=True)
    assert "Built from perovskite by order_sites x2" in told(picks["b"])


@pytest.mark.parametrize(
    ("thresholds", "expected"), [((0.03, 0.1, 0.2), "ab"), ((0.03, 0.2), "a"), ((0.2, 0.3), "abc")]
)
def test_the_list_reaches_to_the_widest_threshold_within_the_goal(picked, thresholds, expected):
    distances = {"a": 0.01, "b": 0.05, "c": 0.15, "d": 0.25}
    rows = [candidate(n, formula=f"Li{ord(n)}O", e_above_hull=e) for n, e in distances.items()]
    assert "".join(picked(rows, thresholds=thresholds)) == expected
