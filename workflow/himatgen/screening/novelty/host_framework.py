"""Whether a relaxed crystal still has the framework of the one that it was built from."""

from collections.abc import Iterator

from himatgen.crystals.geometry import ELECTRONEGATIVITY, charge_signs
from himatgen.screening.novelty.form import Form
from himatgen.screening.novelty.overlay import Pattern, Tolerance, overlays
from himatgen.screening.novelty.sites import Sites
from himatgen.screening.novelty.tolerances import ONE_TYPE, OWN_HOST


def descends(relaxed: Form, start: Form) -> bool:
    parts = zip(_parts(relaxed.sites), _parts(start.sites), strict=False)
    return _either_way(relaxed.bare, start.bare, OWN_HOST) or any(
        _either_way(ours, theirs, *ONE_TYPE) for ours, theirs in parts
    )


def _either_way(a: Pattern, b: Pattern, *tolerances: Tolerance) -> bool:
    return any(overlays(a, b, *tolerances)) or any(overlays(b, a, *tolerances))


def _parts(sites: Sites) -> Iterator[Pattern]:
    """What stays put in an ionic crystal: the anions, and all but the most mobile cation."""
    anions = charge_signs(sites.numbers) < 0
    if anions.any():
        values = ELECTRONEGATIVITY[sites.numbers]
        for kept in (anions, values > values.min()):
            yield Pattern(Sites.of(sites.lattice, sites.coords[kept], sites.numbers[kept]))
