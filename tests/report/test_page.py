"""`report.html`, as text and in a browser."""

import csv
import io
import re

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from browser import CHROMIUM, chromium, visited
from himatgen.crystals.build.prototypes import prototype
from himatgen.report.page import payload
from himatgen.report.page.build import page_text
from synthetic_run import VALIDATION, candidate, invalid, portfolio, write_run

MARKUP = '</script><!--<script><b class="injected">bold</b><img src="x.png"> &amp; {{ 7 * 7 }} $&'
SYMBOLS = prototype("perovskite").structure().symbol_set
NO_WEBGL = """for (const canvas of [HTMLCanvasElement, OffscreenCanvas])
    canvas.prototype.getContext = () => null"""


expect.set_options(timeout=30_000)  # for a busy machine


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs `chromium` on PATH")
    with chromium() as launched:
        yield launched


def written(folder, rows, **options):
    results = write_run(folder, rows, **options)
    text = page_text(results, folder, known={"mp-1": "CaTiO3"}, absent=[options.get("text", "")])
    (folder / "report.html").write_text(text, encoding="utf-8")
    return results, folder / "report.html"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    rows = portfolio("Li-Ti-O", "himatgen", 1, 150) + portfolio("high-k", "himatgen", 1, 20)
    audit = {"phonon_stable": True, "min_frequency_thz": 0.4, "band_gap_ev": 2.5}
    audit |= {"band_gap_ev_low": 2.0, "band_gap_ev_high": 3.0}
    rows += [candidate("best", e_above_hull=-0.05, p_stable=0.964, **audit), invalid("broken")]
    rows += [invalid("gas", "It is no solid.") | {"status": "unreliable"}]
    return written(tmp_path_factory.mktemp("report"), rows)


def cells(page, field):
    return page.locator(f".tabulator-row [tabulator-field={field}]")


def heading(page, field):
    return page.locator(f".tabulator-col[tabulator-field={field}]")


def test_the_table_sorts_and_filters(browser, report):
    results, path = report
    table = results.candidates
    with visited(browser, path) as page:

        def shows(count):
            expect(page.locator("#shown")).to_have_text(f"{count} of {len(table)} rows")

        shows(len(table))
        expect(cells(page, "e_above_hull").first).to_have_text("-0.050")
        expect(cells(page, "p_stable").first).to_have_text("0.96")
        heading(page, "e_above_hull").locator(".tabulator-col-title").click()
        expect(cells(page, "e_above_hull").first).to_have_text(f"{table.e_above_hull.max():.3f}")
        heading(page, "novelty").locator("input").press_sequentially("new")
        new = table[table.novelty == "new_framework"]
        shows(len(new))
        assert set(cells(page, "novelty").all_inner_texts()) == {"new_framework"}
        heading(page, "novelty").locator("input").fill("")
        heading(page, "novelty").locator("input").press("Enter")
        distance = table.e_above_hull
        for typed, kept in {
            "<0.05": distance < 0.05,
            "<-0.05": distance < -0.05,
            "\u2264-0.05": distance <= -0.05,
            ">0.01, <0.03": distance.between(0.01, 0.03, inclusive="neither"),
            "abc": table.status.isna(),
            "0-0.03": distance.between(0, 0.03),
            ">= 0,2": distance >= 0.2,
            "0.1..0.2": distance.between(0.1, 0.2),
            "-0.05": distance == -0.05,
            "": table.status.notna(),
        }.items():
            heading(page, "e_above_hull").locator("input").fill(typed)
            heading(page, "e_above_hull").locator("input").press("Enter")
            shows(kept.sum())
        page.select_option("#view", "New compounds at 0.1 eV/atom")
        shows(results.trajectories.new_compounds.sum())
        page.select_option("#view", "SUN at 0.1 eV/atom")
        shows(results.trajectories.sun.sum())
        page.select_option("#view", "Target SUN at 0.2 eV/atom")
        shows(results.summary.query("threshold == 0.2").target_sun.sum())


def test_a_row_opens_its_candidate_which_rotates(browser, report):
    with visited(browser, report[1]) as page:
        cells(page, "space_group").first.click()
        dialog = page.locator("dialog")
        expect(dialog.locator("#name")).to_have_text("LiTiO3, Pm-3m")
        for fact in (
            *("-0.050 eV/atom", "Li2TiO3 75.0% of the atoms", "CaTiO3 (mp-1)", "0.4 THz"),
            *("2.5 (2 to 3)", "Objections", "order_sites Try it.", "rules, no language model"),
            "Chance that DFT puts it within 0.1 eV/atom0.96",
        ):
            expect(dialog).to_contain_text(fact)

        def picture():
            return imread(io.BytesIO(page.locator("#viewer").screenshot()))[..., :3]

        expect(page.locator("#elements")).to_have_text("".join(sorted(SYMBOLS)))
        before = picture()
        assert (np.ptp(before, axis=2) > 0.2).mean() > 0.01  # coloured pixels: the atoms
        box = page.locator("#viewer").bounding_box()
        page.mouse.move(box["x"] + 200, box["y"] + 200)
        page.mouse.down()
        page.mouse.move(box["x"] + 260, box["y"] + 230)
        page.mouse.up()
        assert (picture() != before).mean() > 0.01
        with page.expect_download() as download:
            page.click("#download")
        stored = report[1].with_name("structures") / "one.cif"
        assert download.value.path().read_bytes() == stored.read_bytes()
        page.keyboard.press("Escape")
        expect(dialog).to_be_hidden()
        page.locator("a.formula").first.click()
        expect(dialog.locator("#identity")).to_contain_text("Li-Ti-O_himatgen_1_best")


def test_without_webgl_a_link_still_opens_a_candidate(browser, report):
    with visited(browser, report[1], "#candidate=Li-Ti-O_himatgen_1_s6", NO_WEBGL) as page:
        expect(page.locator("#no-viewer")).to_be_visible()
        expect(page.locator("#cif")).to_contain_text("_cell_length_a")
        page.locator("#facts a").click()  # to the lowest of its group
        expect(page.locator("#identity")).to_contain_text("Li-Ti-O_himatgen_1_s5,")


def test_markup_stays_text_and_a_formula_stays_a_cell(browser, tmp_path):
    marked = dict.fromkeys(("source", "nearest_known", "audit_note", "space_group"), MARKUP)
    rows = [candidate("a&b #1", **marked), invalid("bad", f"=1+1 {MARKUP}", formula=MARKUP)]
    methods = {"himatgen": {"backend": "openai", "model": MARKUP}}
    _, path = written(tmp_path, rows, methods=methods, text=MARKUP, troubled={MARKUP: MARKUP})
    with visited(browser, path, before=NO_WEBGL) as page:
        expect(page.locator("#shortlist")).to_contain_text(f"CaTiO3 type ({MARKUP})")
        assert page.locator("#basis").text_content().count(MARKUP) == 4
        expect(cells(page, "formula").last).to_have_text(MARKUP)
        expect(cells(page, "reason").last).to_have_text(f"=1+1 {MARKUP}")
        for row, part in ((0, "#history"), (1, "#facts")):
            cells(page, "formula").nth(row).click()
            expect(page.locator(part)).to_be_visible()
            expect(page.locator(part)).to_contain_text(MARKUP)
            assert page.locator(".injected, img").count() == 0
            page.click("#close")
    with (tmp_path / "candidates.csv").open(newline="") as file:
        assert list(csv.DictReader(file))[1]["reason"] == f"'=1+1 {MARKUP}"


def test_the_policy_lets_no_other_script_run(browser, report, tmp_path):
    path = tmp_path / "changed.html"
    extra = "<script>document.title = 'ran'</script></body>"
    path.write_text(report[1].read_text(encoding="utf-8").replace("</body>", extra), "utf-8")
    with pytest.raises(AssertionError, match="Content Security Policy"), visited(browser, path):
        pass


def test_an_import_with_no_valid_candidate_has_a_page(browser, tmp_path):
    rows = [invalid("a", task="any", method="imported")]
    _, path = written(tmp_path, rows, imports=["imported"], validation=None)
    with visited(browser, path) as page:
        expect(page.locator("#shortlist")).to_contain_text("none of the 1 submitted structures")
        expect(page.locator("#basis")).to_contain_text("not validated")
        cells(page, "standing").click()
        expect(page.locator("#facts")).to_contain_text("Two atoms overlap.")
        expect(page.locator("#structure")).to_be_hidden()


def test_past_the_limit_the_best_keep_their_details(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(payload, "MAX_DETAILS", 1)
    _, path = written(tmp_path, [candidate("high", e_above_hull=0.3), candidate("low")])
    with visited(browser, path, "#candidate=Li-Ti-O_himatgen_1_high", NO_WEBGL) as page:
        expect(page.locator("#history")).to_contain_text("See structures/one.cif")
        page.click("#close")
        page.click("a.formula")
        expect(page.locator("#history")).to_contain_text("Try it.")


def words(path):
    body = re.search("<main>(.*)</main>", path.read_text(encoding="utf-8"), re.DOTALL)[1]
    return " ".join(re.sub("<[^>]*>", "", body).split())


def test_the_shortlist_comes_first_and_then_what_it_rests_on(report):
    text = words(report[1])
    order = [
        "What deserves DFT time",
        "80% were there in DFT",
        "New compounds: ",
        "LiTiO3",
        "himatgen dft .",
    ]
    order += [
        "rules, no language model",
        "toy, checkpoint",
        "bias -0.020",
        "calibrated on 40 invented crystals",
        "invented: 9 references",
    ]
    assert sorted(order, key=text.index) == order
    assert "confirmed" not in text
    assert "No verdict: 1 invalid, 1 unreliable. 1 unreliable: It is no solid." in text


def test_published_figures_are_labelled_as_others(tmp_path):
    theirs = VALIDATION.model_copy(update={"sha256": None, "calibration": None})
    text = words(written(tmp_path, [candidate("a")], validation=theirs)[1])
    assert text.count("not HiMatGen's own") + text.count("not HiMatGen&#39;s own") == 2


def test_a_run_with_no_hit_says_where_the_first_ones_are(tmp_path):
    _, path = written(tmp_path, [candidate("a", e_above_hull=0.15)], whole=False)
    assert "new formula, within 0.1 eV/atom. At 0.2 eV/atom the count is 1." in words(path)
    assert "Distinct SUN" not in words(path)


def test_the_page_depends_on_neither_the_time_nor_the_folder(tmp_path):
    pages = []
    for name in ("first", "again"):
        (tmp_path / name).mkdir()
        pages.append(
            written(tmp_path / name, portfolio("high-k", "himatgen", 1, 9))[1].read_bytes()
        )
    assert pages[0] == pages[1]
