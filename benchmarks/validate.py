"""Measures a potential's verdicts against DFT on WBM crystals, and calibrates `p_stable`.

Unrelaxed crystals go through `himatgen screen` like anyone's files. Some of their chemical
systems serve the fit, and every figure comes from the others. The result is stored in the cache,
where reports find it. Options that are not listed here go to `himatgen screen`.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import calibrate
import pandas as pd
from agreement import measure
from relaxer_check import check_relaxer
from wbm import LABELS, NO_VERDICT, drawn, structure_of

from himatgen.config import load_config
from himatgen.crystals.io.write import cif_text
from himatgen.potentials.spec import resolve_potential
from himatgen.potentials.workers import Workers
from himatgen.report.layout import Layout
from himatgen.report.provenance import Basis, Provenance
from himatgen.screening.accuracy import SHIPPED, Validation, error_lines
from himatgen.screening.candidate import read_candidates
from himatgen.screening.p_stable import Calibration, disagreements
from himatgen.storage import read_json, read_table, write_json, write_text

PUBLISHED = {
    "sevennet-l3i5": "pred_l3i5",
    "sevennet-0": "pred_sevennet0",
    "mace-mpa-0": "pred_mace_mpa0",
    "chgnet": "pred_chgnet",
}
# The potentials that get a calibration, each with the one that it is compared with.
SECOND = {"sevennet-l3i5": "sevennet-0"}
GOALS = (0.1, 0.0, 0.05, 0.2)


def screen(sample: pd.DataFrame, inputs: Path, out: Path, options: list[str]) -> pd.DataFrame:
    """The sample, with each crystal's row of `candidates`."""
    sample = sample.assign(source=sample.material_id + ".cif", label=sample.energy_above_hull)
    for row in sample.itertuples():
        write_text(inputs / str(row.source), cif_text(structure_of(row), "sample"))
    command = [Path(sys.executable).with_name("himatgen"), "screen", inputs, "--out", out]
    subprocess.run([*map(str, command), "--no-audit", *options], check=True)
    table = read_table(out / "candidates.parquet", "candidates")
    verdicts = table[["source", "candidate_id", "status", "reason", "e_above_hull"]]
    verdicts = verdicts.rename(columns={"e_above_hull": "predicted"})
    return sample.merge(verdicts, on="source", validate="one_to_one")


def report(test: pd.DataFrame, found: Validation) -> None:
    print(f"\n{pd.crosstab(test.at_random, test.status)}")
    print(f"\nTested: {len(test)} crystals of {test.chemsys.nunique()} systems. With no verdict:")
    failed = test[test.status != "ok"]
    causes = failed.reason.str.replace(r"\b\d[\d.]*", "N", regex=True).str[:100]
    print(causes.groupby(failed.status).value_counts().to_string())
    rows = test[test.status == "ok"]
    identity = found.model_dump(include={"potential", "sha256", "head", "corrections", "labels"})
    at_random = measure(rows[rows.at_random], **identity)
    print("\nThe random systems alone,", *error_lines(at_random, GOALS), sep="\n  ")
    print(f"\n{found.potential},", *error_lines(found, GOALS), sep="\n  ")
    print(f"  Spearman {found.spearman.text(3)}")
    error = rows.predicted - rows.label
    anionic = rows.species.map(lambda numbers: bool({8, 9} & set(numbers)))
    for name, part in (("with O or F", anionic), ("without", ~anionic)):
        own = error[part]
        print(f"  {name}: {len(own)}, MAE {own.abs().mean():.3f}, bias {own.mean():.3f}")
    print(f"  median size of an error {error.abs().median():.3f}")
    if column := PUBLISHED.get(found.potential):
        theirs = (test[column] - test.formation_energy_per_atom).abs().groupby(test.status).mean()
        print(f"  MAE of the published predictions, by our status: {theirs.round(3).to_dict()}")


def calibrated(
    wbm: pd.DataFrame, rows: pd.DataFrame, basis: Basis, verdicts: str, workers: Workers
) -> Calibration:
    name, config = SECOND[basis.potential.name], workers.config
    second = resolve_potential(name, config.environments, config.compute.cache_folder)
    with workers.relaxer(second, basis.relaxation) as relaxer:
        apart = disagreements(read_candidates(verdicts), relaxer)
    judged = wbm.chemsys.str.split("-").map(NO_VERDICT.isdisjoint)
    others = wbm[judged & ~wbm.chemsys.isin(rows.chemsys[rows.part == "test"])]
    rows = rows.assign(disagreement=rows.candidate_id.map(apart)).dropna(subset="disagreement")
    fit, test = rows[rows.part == "fit"], rows[rows.part == "test"]
    found = calibrate.calibrate(
        fit,
        calibrate.element_effects(others, PUBLISHED[basis.potential.name], PUBLISHED[name]),
        basis=f"{len(fit)} WBM crystals screened against the Materials Project, "
        f"and published predictions for {len(others):,}",
        second_potential=name,
        second_sha256=second.sha256,
    )
    print(f"\nCalibrated on {found.basis}; tested on {len(test)}.")
    for goal in GOALS:
        calibrate.report(found, fit, test, goal)
    return found


def published_validation(wbm: pd.DataFrame, name: str) -> Validation:
    """Others' predictions, on DFT's own hull, so the references add no error."""
    rows = wbm.dropna(subset="energy_above_hull")
    error = rows[PUBLISHED[name]] - rows.formation_energy_per_atom
    rows = rows.assign(label=rows.energy_above_hull, predicted=rows.energy_above_hull + error)
    labels = f"{LABELS}, which also published these predictions"
    return measure(
        rows, potential=name, sha256=None, head=None, corrections="mp2020", labels=labels
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="holds wbm.parquet and mp_structures.parquet")
    add("--out", type=Path, default=Path("results/validate"))
    add("--systems", type=int, default=180, help="how many are drawn at random")
    add("--random", type=int, default=1000, help="crystals to hold against published relaxations")
    add("--ship", action="store_true", help="store the figures in the package, not in the cache")
    options, screen_options = parser.parse_known_args()
    wbm, table = (
        pd.read_parquet(options.data / "wbm.parquet"),
        options.data / "mp_structures.parquet",
    )
    inputs, folder = options.out / f"wbm_{options.systems}", options.out / "screen"
    sample = drawn(wbm, table, options.systems)
    rows = screen(sample, inputs, folder, [f"--references={table}", *screen_options])

    provenance = read_json(folder / "provenance.json", "provenance", Provenance)
    [basis] = provenance.screening.values()
    potential, config = basis.potential, load_config(provenance.settings | {"output": str(folder)})
    layout, workers = Layout(config), Workers(config, config.compute.workers)
    test = rows[rows.part == "test"]
    identity = potential.model_dump(include={"sha256", "head", "corrections"})
    found = measure(test[test.status == "ok"], potential=potential.name, labels=LABELS, **identity)
    report(test, found)
    if potential.name in SECOND:
        calibration = calibrated(wbm, rows, basis, layout.verdicts(*layout.trajectories), workers)
        found = found.model_copy(update={"calibration": calibration})
    target = config.compute.cache_folder / "validations" / f"{potential.sha256[:12]}.json"
    if options.ship:
        target, theirs = SHIPPED / f"{potential.name}.json", published_validation(wbm, "mace-mpa-0")
        write_json(SHIPPED / "mace-mpa-0-published.json", "validation", theirs)
        print(f"\n{theirs.potential},", *error_lines(theirs, GOALS), sep="\n  ")
    write_json(target, "validation", found)
    print(f"\nStored as {target}")
    if options.random and potential.name in PUBLISHED:
        with workers.relaxer(potential, basis.relaxation) as relaxer:
            check_relaxer(wbm, PUBLISHED[potential.name], options.random, relaxer)


if __name__ == "__main__":
    main()
