"""Neutral atoms keep MP2020's correction for anions, but not on the joint hull."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pymatgen.core import Lattice, Structure

from finished_dft import finish_all
from himatgen.crystals.cell import Cell
from himatgen.dft.hand_off import hand_off
from himatgen.runtime import dft_results
from himatgen.screening.candidate import Candidate
from himatgen.screening.energies import mp2020_correction_ev
from himatgen.screening.hull import Hull, atoms_in
from himatgen.screening.hull_screen import hull_screen
from himatgen.screening.joint_hull import JointHull
from himatgen.screening.neutral_atoms import neutral_atoms, unearned_ev_per_atom
from himatgen.screening.relaxed_references import ReferenceEnergy
from himatgen.tools.joint_hull import joint_distances
from invented_screen import REFERENCES, screen
from toy import CORRECTED, POTENTIAL


def crystal(cations, anion, count, apart):
    """A straight chain of anions between two rows of cations. Chains do not touch."""
    length = apart * (count - 1) + 3.7
    sites = [[0, 0, apart * index] for index in range(count)]
    sites += [[1.9, 1.9, length * (index + 0.5) / len(cations)] for index in range(len(cations))]
    species = [anion] * count + list(cations)
    return Structure(Lattice.tetragonal(3.8, length), species, sites, coords_are_cartesian=True)


@pytest.mark.parametrize(
    ("anion", "count", "apart", "wanted"),
    [
        ("S", 2, 3.4, 0),  # sulfide
        ("S", 2, 2.06, 1),  # persulfide
        ("S", 5, 2.06, 4),  # a chain takes two electrons, however long it is
        ("I", 3, 2.73 + 0.26, 2),  # triiodide
        ("N", 2, 1.11, 2),
    ],
)
def test_bonds_between_like_atoms_count_the_neutral_ones(anion, count, apart, wanted):
    chain = crystal(["K", "K"], anion, count, apart)
    assert neutral_atoms(chain, anion) == pytest.approx(wanted, abs=0.03)
    skewed = chain * np.array([[1, 1, 0], [0, 2, 1], [0, 0, 1]])
    assert neutral_atoms(skewed, anion) == pytest.approx(2 * neutral_atoms(chain, anion))


def test_only_a_correction_that_was_given_is_taken_back():
    chain = crystal(["K", "K"], "S", 5, 2.06)
    assert unearned_ev_per_atom(chain, CORRECTED) == pytest.approx(4 * 0.503 / 7, abs=1e-6)
    learnt = POTENTIAL.model_copy(update={"corrections": "included"})
    assert unearned_ev_per_atom(chain, learnt) == unearned_ev_per_atom(chain, CORRECTED)
    assert unearned_ev_per_atom(chain, POTENTIAL) == 0
    assert unearned_ev_per_atom(crystal(["S"], "S", 5, 2.06), CORRECTED) == 0
    assert unearned_ev_per_atom(crystal(["F"] * 2, "Se", 2, 2.39), CORRECTED) == 0


ELEMENTS = {x: Structure(Lattice.cubic(3), [x], [[0, 0, 0]]) for x in ("Li", "Fe", "S")}
# Each with its energy for the whole cell, in eV and before the corrections.
KNOWN = {
    **{name: (structure, 0.0) for name, structure in ELEMENTS.items()},
    "Li2S": (crystal(["Li", "Li"], "S", 1, 0), -4.0),
    "FeS": (crystal(["Fe"], "S", 1, 0), -1.0),
}
FOUND = {
    "compound": (crystal(["Li", "Li", "Fe"], "S", 2, 3.4), -5.1),
    # The same with six more atoms of sulfur, each 0.05 eV higher than in the element.
    "mixture": (crystal(["Li", "Li", "Fe"], "S", 8, 2.06), -5.1 + 0.3),
}


def screened():
    references = {
        name: ReferenceEnergy(
            formula=x.reduced_formula,
            atoms=atoms_in(x),
            status="converged",
            hull_energy_ev_per_atom=(energy + mp2020_correction_ev(x)) / len(x),
        )
        for name, (x, energy) in KNOWN.items()
    }
    named = {"structure_id": "", "source": "", "status": "ok"}
    rows = [
        Candidate(
            candidate_id=name,
            formula=x.reduced_formula,
            relaxed=Cell.from_structure(x),
            energy_ev_per_atom=energy / len(x),
            **named,
        )
        for name, (x, energy) in FOUND.items()
    ]
    return references, [hull_screen(row, Hull(references), CORRECTED) for row in rows]


def test_a_mixture_with_sulfur_is_deep_below_the_hull_and_above_the_joint_hull():
    references, (compound, mixture) = screened()
    assert mixture.e_above_hull == pytest.approx((0.2 - 6 * 0.503) / 11, abs=1e-5)
    joint = JointHull(references, [compound, mixture])
    assert joint.distance("compound") == 0
    # One chain takes two electrons, so it loses the correction of a seventh atom too.
    assert joint.distance("mixture") == pytest.approx((0.3 + 0.503) / 11, abs=1e-5)
    assert set(joint.beneath("mixture")) == {"compound", "S"}


@pytest.mark.parametrize("first", [0, 1])
def test_agents_see_the_same_distances(first):
    references, rows = screened()
    results = {
        row.candidate_id: {
            "formula": row.formula,
            "atoms": atoms_in(row.relaxed.to_structure()),
            **row.model_dump(include={"e_above_hull", "unearned_ev_per_atom"}),
        }
        for row in rows[first:]
    }
    region = SimpleNamespace(hull=Hull(references), energies=references)
    lab, joint = SimpleNamespace(region=lambda *_: region), JointHull(references, rows[first:])
    wanted = {name: joint.distance(name) for name in results}
    assert wanted["mixture"] > 0.05
    assert joint_distances(lab, None, results, results) == pytest.approx(wanted, abs=1e-4)


def test_dft_does_not_confirm_such_a_mixture(tmp_path):
    known = {name: REFERENCES[name] for name in ("Li", "Fe")}
    known["S"] = ELEMENTS["S"], 0, False
    mixture = FOUND["mixture"][0]
    run = screen(tmp_path, {"mixture": (mixture, -0.1)}, known)
    hand_off(run, ["mixture"], tmp_path / "dft")
    finish_all(tmp_path / "dft", run)
    dft_results.collect_into(run, tmp_path / "dft")
    [row] = pd.read_parquet(run / "candidates.parquet").itertuples()
    assert row.dft_e_above_hull == pytest.approx(-0.1, abs=1e-4)
    # The invented calculation ends with slightly longer bonds.
    assert row.dft_e_above_joint_hull == pytest.approx(-0.1 + 7 * 0.503 / 11, abs=0.015)
