import pandas as pd
import pytest

from himatgen.report.page.build import page_text
from himatgen.report.results import Results
from himatgen.report.shortlist import LENGTH, lists, shortlist
from himatgen.report.terminal_summary import closing_text
from himatgen.storage import read_table, write_table
from synthetic_run import OLD_VALIDATION, candidate, invalid, write_run

LATER_COLUMNS = [
    *("p_stable", "e_above_joint_hull", "e_above_own_hull", "category", "description", "reported"),
    *("charge_balanced", "parent", "parent_formula", "best_known_form", "e_above_known_form"),
    "unearned_ev_per_atom",
]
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


def test_new_compounds_lead_by_the_joint_hull_and_then_by_their_chance(picked):
    def new(name, li, joint, chance, **fields):
        placed = {"e_above_joint_hull": joint, "p_stable": chance, "e_above_hull": -0.05}
        return candidate(name, formula=f"Li{li}TiO4", **placed | fields)

    picks = picked(
        [
            new("soft", 2, 0.0, 0.99, **UNSTABLE),
            new("deep but beaten", 3, 0.04, 0.99, e_above_hull=-0.2),
            new("likely", 4, 0.004, 0.95),
            new("on the hull", 5, 0.0, 0.9),
            new("higher form", 5, 0.02, 0.99, novelty="new_framework"),
            new("unlikely", 6, 0.0, 0.3),
            new("far", 7, 0.11, 0.99),
            new("known", 8, 0.0, 0.99, novelty="known"),
            invalid("broken"),
        ]
    )
    assert list(picks) == ["likely", "on the hull", "deep but beaten", "unlikely", "soft"]
    assert [pick.reserve for pick in picks.values()] == [False] * 4 + [True]
    assert "-1.50 THz" in told(picks["soft"], against=True)


def test_a_binary_follows_the_ternaries_that_lie_as_low(picked):
    rows = [
        candidate("binary", formula="Ti3O", e_above_hull=-0.3, e_above_joint_hull=0.0),
        candidate("as low", formula="Li2TiO4", e_above_hull=-0.02, e_above_joint_hull=0.004),
        candidate("higher", formula="Li3TiO4", e_above_hull=-0.02, e_above_joint_hull=0.02),
    ]
    assert list(picked(rows)) == ["as low", "binary", "higher"]


def test_an_entry_says_what_it_owes_to_the_anion_correction(picked):
    deep = {"e_above_hull": -0.2, "e_above_joint_hull": 0.04}
    picks = picked(
        [
            candidate("rings", formula="K2SnS14", unearned_ev_per_atom=0.24, **deep),
            candidate("plain", formula="K2SnS3", unearned_ev_per_atom=0.0, **deep),
        ]
    )
    rings, plain = (told(picks[name], against=True) for name in ("rings", "plain"))
    assert "neutral atoms get 0.24 eV/atom" in rings and "missing competing phase" not in rings
    assert "neutral atoms" not in plain and "missing competing phase" in plain


def test_a_sound_form_takes_its_formulas_place_and_the_list_is_bounded(picked):
    rows = [
        candidate("soft", e_above_hull=0.0, **UNSTABLE),
        candidate("low", e_above_hull=0.01),
        candidate("again", e_above_hull=0.0101, replicate=2),
        *(candidate(f"v{n}", formula=f"Li{n + 2}TiO") for n in range(2 * LENGTH)),
    ]
    picks = picked(rows)
    assert (next(iter(picks)), len(picks)) == ("low", LENGTH)
    assert "likely copy: 1" in told(picks["low"])


def test_polymorphs_and_unbalanced_cells_stand_apart_and_derivatives_are_folded(tmp_path):
    def derived(formula, parent, novelty):
        return candidate(formula, formula=formula, parent_formula=parent, novelty=novelty, **deep)

    deep = {"e_above_hull": -0.07}
    form = {"best_known_form": "mp-2", "e_above_known_form": -0.012, "reported": "COD"}
    rows = [
        candidate("new", formula="NaYCl4"),
        candidate("form", formula="Na3YCl6", **form, **deep),
        candidate("odd", formula="Na4YCl6", charge_balanced=False, **deep),
        derived("Na3Y4Cl16", "NaYCl4", "defect"),
        derived("Na4Y4Cl15", "NaYCl4", "defect"),
        derived("NaKCl2", "NaCl", "solid_solution"),
    ]
    results = write_run(tmp_path, rows)
    picks, rest = lists(results, "Li-Ti-O", {})
    names = {kind: [pick.row.structure_id for pick in own] for kind, own in picks.items()}
    assert names.pop("refuted") == []
    assert names == {"compound": ["new"], "polymorph": ["form"], "unbalanced": ["odd"]}
    assert rest == {"NaCl": "1 solid solution (NaKCl2)"}
    assert list(results.trajectories.iloc[0][["new_compounds", "sun", "distinct_sun"]]) == [3, 6, 3]
    page = page_text(results, tmp_path)
    assert "Folded under it: 2 defects (Na3Y4Cl16, Na4Y4Cl15)." in page
    assert "himatgen dft . Li-Ti-O_himatgen_1_new --out" in page
    for text in page, closing_text(tmp_path):
        order = ["CaTiO3 type (mp-1).", "New forms of known formulas"]
        order += ["0.012 eV/atom below the best known form, mp-2.", "Formula reported in COD."]
        order += ["charges do not balance", "1 solid solution (NaKCl2)"]
        assert sorted(order, key=text.index) == order


def test_a_method_is_counted_on_its_own_hull_and_listed_on_the_runs(tmp_path):
    rows = [
        candidate("beaten", e_above_hull=-0.1, e_above_joint_hull=0.15, e_above_own_hull=0.0),
        candidate("again", e_above_hull=-0.09, e_above_joint_hull=0.16, e_above_own_hull=0.01),
        candidate("deep", method="single", formula="Li2TiO4", e_above_hull=-0.3),
    ]
    results = write_run(tmp_path, rows)
    assert list(results.trajectories.new_compounds) == [1, 1]
    assert [pick.row.structure_id for pick in shortlist(results, "Li-Ti-O", {})] == ["deep"]


@pytest.mark.parametrize("verdict", [UNSTABLE, {"novelty": "known"}, {"novelty": "defect"}])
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
    write_table(tmp_path / "candidates.parquet", "candidates", table.drop(columns=LATER_COLUMNS))
    summary = pd.read_csv(tmp_path / "summary.csv")
    summary.drop(columns=["new_compounds", "target_compounds"]).to_csv(tmp_path / "summary.csv")
    results = Results.read(tmp_path)
    assert told(shortlist(results, "Li-Ti-O", {})[0]).startswith("Graded substitution. 0.050 eV")
    assert results.provenance.validation == OLD_VALIDATION
    for text in closing_text(tmp_path), page_text(results, tmp_path).partition("<footer>")[0]:
        assert "not validated" in text
        assert not any(figure in text for figure in ("bias -0.020", "80% were", "calibrated on"))


def test_the_hull_distance_is_given_as_it_is(picked):
    rows = [candidate("a", e_above_hull=-0.02)]
    assert "finds too. 0.020 eV/atom below the references' hull. Built" in told(picked(rows)["a"])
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
    assert "perovskite, with 1 change. It may be only that" in told(picks["a"], against=True)
    assert "Built from perovskite, with 3 changes" in told(picks["b"])


@pytest.mark.parametrize(
    ("thresholds", "expected"), [((0.03, 0.1, 0.2), "ab"), ((0.03, 0.2), "a"), ((0.2, 0.3), "abc")]
)
def test_the_list_reaches_to_the_widest_threshold_within_the_goal(picked, thresholds, expected):
    distances = {"a": 0.01, "b": 0.05, "c": 0.15, "d": 0.25}
    rows = [candidate(n, formula=f"Li{ord(n)}O", e_above_hull=e) for n, e in distances.items()]
    assert "".join(picked(rows, thresholds=thresholds)) == expected


def test_what_dft_has_checked_is_not_hidden_by_a_lower_near_copy(picked):
    lower = candidate("lower", e_above_hull=0.01)
    checked = {"dft_e_above_hull": 0.04, "dft_e_above_joint_hull": 0.04, "p_stable": 0.2}
    picks = picked([lower, candidate("checked", duplicate_of=lower["candidate_id"], **checked)])
    assert list(picks) == ["checked"]
    assert "DFT puts it 0.040 eV/atom above" in told(picks["checked"])
    assert not told(picks["checked"], against=True)
