"""Measures a potential's verdicts against the published DFT labels of generated crystals.

A seeded sample goes through `himatgen screen` like anyone's files. Nothing is fitted. The figures
are stored in the cache, where reports find them.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from pymatgen.core import Composition, Structure

from himatgen.config import load_config
from himatgen.crystals.io.write import cif_text
from himatgen.report.provenance import Provenance
from himatgen.screening import accuracy
from himatgen.screening.hull import Hull, NoReferenceError
from himatgen.screening.relaxed_references import ReferenceEnergy
from himatgen.storage import read_json, read_table, write_json, write_text

LABELS = "Szymanski and Bartel, arXiv:2501.02144"
LABEL_RANGE_EV_PER_ATOM = (-0.2, 0.6)
MAX_ELEMENTS = 3


def sample(data: Path, count: int, seed: int) -> pd.DataFrame:
    table = pd.read_parquet(data / "generated_crystals.parquet")
    few = table.species.map(lambda numbers: len(set(numbers)) <= MAX_ELEMENTS)
    eligible = table[few & table.decomposition_energy.between(*LABEL_RANGE_EV_PER_ATOM)]
    print(f"Drawing {count} of {len(eligible)} eligible crystals, with seed {seed}.")
    chosen = eligible.sample(count, random_state=seed)
    return chosen.assign(source=[f"{index}.cif" for index in chosen.index])


def write_cifs(rows: pd.DataFrame, folder: Path) -> None:
    for row in rows.to_dict("records"):
        coords = np.reshape(row["frac_coords"], (-1, 3))
        structure = Structure(np.reshape(row["lattice"], (3, 3)), row["species"], coords)
        if not (folder / row["source"]).exists():
            write_text(folder / row["source"], cif_text(structure, "sample"))


def atoms_of(formula: str) -> dict[str, int]:
    return {element: int(n) for element, n in Composition(formula).as_dict().items()}


def stored_hull(table: pd.DataFrame, column: str, formulas: pd.Series) -> np.ndarray:
    """The formation energy of a hull of stored DFT energies, at each formula."""
    known = table.dropna(subset=column).groupby("formula")[column].min().to_dict()
    known |= {element: 0.0 for formula in formulas for element in atoms_of(formula)}
    hull = Hull(
        {
            str(name): ReferenceEnergy(
                formula=str(name),
                atoms=atoms,
                status="converged",
                hull_energy_ev_per_atom=energy if len(atoms) > 1 else 0.0,
            )
            for name, energy in known.items()
            if len(atoms := atoms_of(str(name))) <= MAX_ELEMENTS
        }
    )

    def depth(formula: str) -> float:
        try:
            return -hull.locate(atoms_of(formula), 0.0).e_above_hull
        except NoReferenceError:
            return np.nan

    return np.array([depth(formula) for formula in formulas])


def explain_bias(rows: pd.DataFrame, references: pd.DataFrame) -> None:
    """bias = (our formation energy - the label's) + (the labels' hull - our hull)."""
    ours = (rows.formation_energy_ev_per_atom - rows.e_above_hull).to_numpy()
    error = (rows.e_above_hull - rows.decomposition_energy).to_numpy()
    print("\nThe bias, split by assuming which hull the labels were measured from (eV/atom):")
    for name, column in (
        ("MP 2024, mixed", "formation_energy_per_atom_2024_stable"),
        ("MP 2019, GGA", "formation_energy_per_atom"),
    ):
        offset = stored_hull(references, column, rows.formula) - ours
        print(
            f"  {name}: that hull minus ours {accuracy.bootstrap(np.mean, offset).text(3)}; "
            f"the rest {accuracy.bootstrap(np.mean, error - offset).text(3)}, "
            f"with MAE {abs(error - offset).mean():.3f}; "
            f"correlation with the error {np.corrcoef(offset, error)[0, 1]:.2f}"
        )


def report(rows: pd.DataFrame, found: accuracy.Validation) -> None:
    print(f"\n{found.potential} on {found.crystals} crystals, with 95% intervals")
    print(f"  MAE {found.mae_ev_per_atom.text(3)} eV/atom")
    print(f"  bias {found.bias_ev_per_atom.text(3)} eV/atom")
    print(f"  Spearman {found.spearman.text(3)}")
    print(*(f"  {x}" for x in accuracy.error_lines(found, [0, 0.03, 0.05, 0.1, 0.2])[2:]), sep="\n")
    rows = rows.assign(error=rows.e_above_hull - rows.decomposition_energy)
    rows["anion"] = rows.formula.map(
        lambda f: "O or F" if {"O", "F"} & set(atoms_of(f)) else "neither"
    )
    for key in ("generator", "anion"):
        parts = rows.groupby(key).error.agg(n="size", bias="mean", mae=lambda e: e.abs().mean())
        print(f"\n{parts.round(3).to_string()}")
    worst = rows.loc[rows.error.abs().nlargest(5).index]
    print(f"\nLargest errors:\n{worst[['material_id', 'decomposition_energy', 'e_above_hull']]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="holds generated_crystals and mp_structures.parquet"
    )
    parser.add_argument("--out", type=Path, default=Path("results/validate"))
    parser.add_argument("--count", type=int, default=110)
    parser.add_argument("--seed", type=int, default=0)
    options, screen_options = parser.parse_known_args()
    table, folder = options.data / "mp_structures.parquet", options.out / "screen"
    drawn = sample(options.data, options.count, options.seed)
    inputs = options.out / f"sample_{options.seed}_{options.count}"
    write_cifs(drawn, inputs)
    command = [Path(sys.executable).with_name("himatgen"), "screen", inputs, "--out", folder]
    subprocess.run(
        [*map(str, command), f"--references={table}", "--no-audit", *screen_options], check=True
    )

    labels = drawn[["source", "material_id", "method", "decomposition_energy"]]
    rows = read_table(folder / "candidates.parquet", "candidates").merge(
        labels.rename(columns={"method": "generator"}), on="source", validate="one_to_one"
    )
    print(f"\nExcluded: {(rows.status != 'ok').sum()} of {len(drawn)}")
    for row in rows[rows.status != "ok"].itertuples():
        print(f"  {row.material_id}: {row.status}. {row.reason}")
    rows = rows[rows.status == "ok"]
    provenance = read_json(folder / "provenance.json", "provenance", Provenance)
    [basis] = provenance.screening.values()
    found = accuracy.measure(
        basis.potential, LABELS, rows.e_above_hull.to_numpy(), rows.decomposition_energy.to_numpy()
    )
    report(rows, found)
    columns = ["formula", "formation_energy_per_atom", "formation_energy_per_atom_2024_stable"]
    explain_bias(rows, pd.read_parquet(table, columns=columns))
    compute = load_config(provenance.settings).compute
    target = compute.cache_folder / "validations" / f"{basis.potential.sha256[:12]}.json"
    write_json(target, "validation", found)
    print(f"\nStored as {target}")


if __name__ == "__main__":
    main()
