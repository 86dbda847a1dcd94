import itertools

import numpy as np
from pymatgen.core import Structure
from pymatgen.core.structure_matcher import StructureMatcher

from himatgen.crystals.build.prototypes import prototypes
from himatgen.crystals.compare.match import Matchable
from himatgen.crystals.compare.supercells import TOLERANCES, fits_supercell


def test_the_shortcuts_lose_no_match_near_the_tolerances():
    rng, matcher, verdicts = np.random.default_rng(0), StructureMatcher(**TOLERANCES), []
    for entry in prototypes().values():
        if entry.sites > 12:
            continue
        ideal = entry.structure()
        spacing = (ideal.volume / len(ideal)) ** (1 / 3)
        noise = rng.normal(0, rng.uniform(0.05, 0.16) * spacing, (len(ideal), 3))
        moved = Structure(
            ideal.lattice.matrix @ (np.eye(3) + rng.uniform(-0.06, 0.06, (3, 3))),
            ideal.species,
            ideal.lattice.get_fractional_coords(ideal.cart_coords + noise) + rng.random(3),
        )
        a, b = Matchable(ideal), Matchable(moved)
        plain = any(
            matcher.fit(x.cell, y.cell, skip_structure_reduction=True)
            for size in a._cells.keys() & b._cells.keys()
            for x, y in itertools.permutations((a._cells[size], b._cells[size]))
        )
        assert a.matches(b) == b.matches(a) == plain, entry.name
        whole = matcher.fit(a._whole.cell, b._whole.cell, skip_structure_reduction=True)
        assert fits_supercell(a._whole.cell, b._whole.cell, 1) == whole, entry.name
        verdicts.append(plain)
    assert 0.25 < np.mean(verdicts) < 0.75
