"""The least that a user could run: relax one file with SevenNet's calculator and ASE's FIRE."""

import sys

from ase.filters import FrechetCellFilter
from ase.io import read
from ase.optimize import FIRE
from sevenn.calculator import SevenNetCalculator

if __name__ == "__main__":
    atoms = read(sys.argv[1])
    atoms.calc = SevenNetCalculator("7net-l3i5", device="cpu")
    FIRE(FrechetCellFilter(atoms), logfile=None).run(0.05, 500)
    print(atoms.get_potential_energy())
