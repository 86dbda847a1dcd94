"""The tables of docs/benchmarks.md, and the README's picture, from a finished run."""

import argparse
from pathlib import Path

from himatgen.report.figures.bars import bar_chart
from himatgen.report.figures.drawing import Drawing, basis, save, styled
from himatgen.report.figures.method_styles import method_styles
from himatgen.report.figures.replicates import averaged, interval_note
from himatgen.report.results import Results

COUNTS = ["sun", "sun_formulas", "distinct_sun"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="as in results/search")
    parser.add_argument("--picture", metavar="STEM", help="draw the lowest threshold's counts")
    arguments = parser.parse_args()
    results = Results.read(arguments.results)
    table = averaged(results.summary, ["scope", "method", "threshold"], COUNTS)
    half = (table.high - table["mean"]).map("{:.0f}".format)
    cells = table.assign(cell=table["mean"].map("{:.0f}".format) + " ± " + half)
    wide = cells.pivot_table(
        "cell", ["scope", "method"], ["threshold", "measure"], "first", sort=False
    )
    print(wide.to_string())
    if arguments.picture:
        lowest = min(results.thresholds)
        drawn = table[(table.threshold == lowest) & (table.measure == "distinct_sun")]
        budget = results.summary.relaxations.max()
        heading = f"Found within {lowest:g} eV/atom of the hull, with {budget} relaxations"
        with styled():
            figure = bar_chart(drawn, method_styles(results.summary.method), heading)
            rests_on = basis(results.authors, results.potential, results.summary.collection)
            save(Drawing(figure, drawn, interval_note(drawn)), rests_on, arguments.picture)


if __name__ == "__main__":
    main()
