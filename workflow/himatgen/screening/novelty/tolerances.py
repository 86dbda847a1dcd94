"""How closely two crystals must overlay. docs/reference/novelty.md has the table."""

from himatgen.screening.novelty.overlay import Tolerance

DISTORTED = Tolerance(strain=0.25, rms=0.3, largest=0.55)
SAME_SITES = Tolerance(strain=0.2, rms=0.22, largest=0.5)
FEW_VACANCIES = Tolerance(strain=0.15, rms=0.22, largest=0.5, filling=0.9)
MANY_VACANCIES = Tolerance(strain=0.15, rms=0.16, largest=0.35, filling=0.75)
ONE_TYPE = SAME_SITES, FEW_VACANCIES, MANY_VACANCIES
# Too loose to try on a whole collection, where some crystal would fit by chance.
OWN_HOST = Tolerance(strain=0.25, rms=0.3, largest=0.55, filling=0.75)
