"""The code that runs beside a potential.

Its interpreter may have only that potential's package, with ase, numpy, scipy and torch. So
this package uses relative imports, and nothing else of HiMatGen.
"""

REPLY_MARK = b"himatgen-reply:"
MAX_ATOMS = 1000
