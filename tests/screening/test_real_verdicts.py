"""Inputs that once got a wrong verdict, through the stages with SevenNet-l3i5."""

from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pymatgen.core import Lattice, Structure

from himatgen.config import RelaxationConfig
from himatgen.config.references import ReferencesConfig
from himatgen.crystals.io.write import cif_text
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.spec import resolve_potential
from himatgen.references.load import load_collection
from himatgen.screening.candidate import Submission
from himatgen.screening.dedup import dedup
from himatgen.screening.hull import Hull
from himatgen.screening.hull_screen import hull_screen
from himatgen.screening.novelty.grade import Grader
from himatgen.screening.novelty.verdict import KnownStructures, novelty
from himatgen.screening.reference_selection import hull_energies
from himatgen.screening.relax import with_relaxation
from himatgen.screening.validate import validate


@pytest.fixture(scope="module")
def screen(shared_data, tmp_path_factory):
    """Against the small phases of MP, which carry the same hull at a part of the cost."""
    cache = tmp_path_factory.mktemp("cache")
    table = pq.read_table(shared_data / "mp_structures.parquet", filters=pc.field("nsites") <= 8)
    pq.write_table(table, cache / "small.parquet")
    config = ReferencesConfig(source="file", path=str(cache / "small.parquet"))
    potential = resolve_potential("sevennet-l3i5", {}, cache)

    def run(structures, without=()):
        # Oxygen has costly references, and the one oxide here is refused before it meets a hull.
        systems = [s.chemical_system_set - {"O"} for s in structures]
        known, rows = load_collection(config, systems, cache), []
        energies = hull_energies(known, systems, relaxer)
        hull = Hull({name: item for name, item in energies.items() if name not in without})
        for number, structure in enumerate(structures):
            cif = cif_text(structure, "x")
            row = validate(Submission(structure_id=str(number), source="", cif=cif), None, "t")
            row = with_relaxation(row, relaxer.relax(row.submitted), potential)
            rows.append(hull_screen(row, hull, potential))
        return novelty(dedup(rows), KnownStructures(known, {}), Grader(known, {}, None))

    with Relaxer(potential, RelaxationConfig(), cache=cache, workers=1) as relaxer:
        yield run


def given(folder):
    files = sorted((Path(__file__).parent / "inputs" / folder).iterdir())
    return [Structure.from_str(path.read_text(), "poscar") for path in files]


def graphene(spacing):
    sites = [[1 / 3, 2 / 3, 0], [2 / 3, 1 / 3, 0]]
    return Structure(Lattice.hexagonal(2.467, spacing), ["C", "C"], sites)


def test_mixed_anions_lie_close_to_their_salts_at_any_size(screen):
    wurtzites = ("mp-1185319", "mp-976280")  # PBE puts them below the rock salts.
    for without, heights in ((wurtzites, [0.007, 0.009]), ((), [0.024, 0.025])):
        rows = screen(given("mixed-anion-over-20-atoms"), without)
        assert [row.e_above_hull for row in rows] == pytest.approx(heights, abs=0.002)


def test_a_noble_gas_may_come_first_or_last_and_its_reference_is_not_crushed(screen):
    rows = screen(given("noble-gas-site-order"))
    assert [row.e_above_hull for row in rows] == pytest.approx([0.091, 0.091], abs=0.002)


def test_a_skewed_cell_is_the_known_crystal(screen):
    plain, skewed = screen(given("skewed-cell"))
    assert plain.novelty == skewed.novelty == "known"
    assert skewed.e_above_hull == pytest.approx(plain.e_above_hull, abs=1e-4)


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        ("ytterbium", "unreliable for Yb"),
        ("free-atoms-on-hull", "atoms or molecules"),
        ("one-sheet-many-vacuums", "no bulk crystal"),
    ],
)
def test_what_the_potential_cannot_judge_gets_no_verdict(screen, folder, cause):
    for row in screen(given(folder)):
        assert (row.status, row.e_above_hull, row.novelty) == ("unreliable", None, None)
        assert cause in row.reason


def test_graphite_passes_and_sheets_just_within_the_cutoff_do_not(screen):
    rows = screen([graphene(spacing) for spacing in (3.4, 3.9, 4.7, 4.95)])
    assert [row.status for row in rows] == ["ok", "ok", "unreliable", "unreliable"]
