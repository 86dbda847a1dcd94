"""One crystal gets one verdict, whatever its cell, basis, site order or size."""

import numpy as np
import pytest
from pymatgen.core import Structure
from scipy.spatial.transform import Rotation

from himatgen.crystals.io.write import cif_text
from himatgen.crystals.symmetry import primitive
from himatgen.screening.candidate import Submission
from himatgen.screening.dedup import dedup
from himatgen.screening.hull import Hull
from himatgen.screening.hull_screen import hull_screen
from himatgen.screening.novelty.grade import Grader
from himatgen.screening.novelty.verdict import KnownStructures, novelty
from himatgen.screening.reference_selection import hull_energies
from himatgen.screening.relax import with_relaxation
from himatgen.screening.validate import validate
from known_types import LIBRARY, collection, decorated, indexed, made, write
from toy import CORRECTED, ToyRelaxer, cubic

CRYSTALS = {
    "mixed halide": decorated("rocksalt", [11, 1, 1], ["Li"] * 11 + ["Br"] * 5 + ["Cl"] * 6),
    "oxyfluoride with U": decorated("rocksalt", [2, 1, 1], ["Fe", "Li", "O", "F"]),
    "oxysulfide with U": decorated("rocksalt", [2, 1, 1], ["Fe", "Fe", "O", "S"]),
    "sulfate": made("zircon", Zr="Fe", Si="S"),
    "helium in a fluoride with U": made("fluorite", Ca="Fe").append("He", [0.5] * 3),
    "two noble gases": decorated("rocksalt", [2, 1, 1], ["Ar", "Li", "He", "Cl"]),
    "known": made("rocksalt", Na="Fe", Cl="O"),
    "polymorph": decorated("rocksalt", [2, 1, 1], ["Fe", "O", "O", "Fe"]),
}
VERDICT = ("status", "formula", "space_group", "competing_phases", "novelty", "nearest_known")


class Corrected(ToyRelaxer):
    potential = CORRECTED


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    elements = sorted({symbol for s in CRYSTALS.values() for symbol in s.symbol_set})
    phases = {x: cubic(4.1, [x] * 4) for x in elements}
    for cation, anion in (("Li", "Cl"), ("Li", "Br"), ("Li", "F"), ("Fe", "O"), ("Fe", "F")):
        phases[cation + anion] = made("rocksalt", Na=cation, Cl=anion)
    known, relaxer, folder = collection(phases), Corrected(), tmp_path_factory.mktemp("types")
    hull = Hull(hull_energies(known, [elements], relaxer))
    grader = Grader(known, {}, indexed(write(folder / "types.parquet", LIBRARY), folder))

    def judged(number, structure):
        cif = cif_text(structure, "x")
        row = validate(Submission(structure_id=str(number), source="", cif=cif), None, "t")
        assert row.status == "ok", row.reason
        row = with_relaxation(row, relaxer.relax(row.submitted), CORRECTED)
        return hull_screen(row, hull, CORRECTED)

    def run(structures):
        rows = [judged(*pair) for pair in enumerate(structures)]
        # Each is graded alone, since a group would share one grade whatever its members are.
        return novelty(rows, KnownStructures(known, {}), grader), dedup(rows)

    return run


def redescribed(structure, rng, cells, shear):
    upper, lower = (rng.integers(-shear, shear + 1, (3, 3)) for _ in range(2))
    basis = (np.eye(3) + np.triu(upper, 1)) @ (np.eye(3) + np.tril(lower, -1))
    large = structure * cells
    order = rng.permutation(len(large))
    return Structure(
        basis @ large.lattice.matrix @ Rotation.random(rng=rng).as_matrix(),
        np.array(large.atomic_numbers)[order].tolist(),
        (large.frac_coords[order] + rng.random(3)) @ np.linalg.inv(basis) % 1,
    )


@pytest.mark.parametrize(("seed", "name"), list(enumerate(CRYSTALS)))
def test_every_description_gets_the_same_verdict(screen, seed, name):
    crystal, rng = primitive(CRYSTALS[name]), np.random.default_rng(seed)
    crystal.scale_lattice(17 * len(crystal))
    over_the_limit = int(np.ceil((201 / len(crystal)) ** (1 / 3)))
    forms = [(1, 0), (1, 4), ((1, 2, 1), 1), ((2, 1, 2), 2), (over_the_limit, 1)]
    (first, *others), grouped = screen([crystal, *(redescribed(crystal, rng, *x) for x in forms)])
    assert first.status == "ok", first.reason
    assert (first.novelty == "known") == (name == "known")
    for row in others:
        assert row.e_above_hull == pytest.approx(first.e_above_hull, abs=2e-6)
        assert row.model_dump(include=set(VERDICT)) == first.model_dump(include=set(VERDICT))
    assert [row.duplicate_of for row in grouped].count(None) == 1


def test_a_large_cell_that_does_not_repeat_is_refused():
    large = cubic(4.1, ["Al"] * 4) * 4
    large.translate_sites(0, [0.3, 0, 0], frac_coords=False)
    row = validate(Submission(structure_id="s", source="", cif=cif_text(large, "x")), None, "t")
    assert (row.status, "too many sites: 256" in row.reason) == ("invalid", True)
