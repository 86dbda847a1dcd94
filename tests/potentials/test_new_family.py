"""A new family of potentials is one file and one line."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import himatgen

FAMILY = """
from .family import Family, Limits, Pretrained

def calculator(checkpoint, head, device):
    from ase.calculators.emt import EMT
    return EMT(), [13, 29]

FAMILY = Family(
    name="emt", title="EMT", module="ase.calculators.emt", distributions=("ase",),
    pretrained={"emt-1": Pretrained("calculators/emt.py", "none", Limits(5.9))},
    calculator=calculator,
)
"""
USE = """
from himatgen.config import load_config
from himatgen.crystals.cell import Cell
from himatgen.potentials.families import limits_of
from himatgen.potentials.spec import resolve_potential
from himatgen.potentials.workers import Workers

config = load_config({"potential": "emt-1", "compute": {"cache": "cache"}})
potential = resolve_potential(config.potential, {}, "cache")
copper = Cell(lattice=[[0, 2, 2], [2, 0, 2], [2, 2, 0]], numbers=[29], frac_coords=[[0, 0, 0]])
with Workers(config, 1).relaxer(potential, config.relaxation) as relaxer:
    print(max(relaxer.relax(copper).cell.lattice[0], key=abs), limits_of(potential).reach_angstrom)
"""


def test_a_family_that_was_just_added_relaxes_a_crystal(tmp_path):
    skipped = shutil.ignore_patterns("__pycache__", "*.npz", "vendor")
    shutil.copytree(Path(himatgen.__file__).parent, tmp_path / "himatgen", ignore=skipped)
    families = tmp_path / "himatgen" / "potentials" / "families"
    (families / "emt.py").write_text(FAMILY)
    registry = families / "__init__.py"
    registry.write_text(registry.read_text().replace("_FILES = (", '_FILES = ("emt", '))
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, env=environment)
    half_edge, reach = map(float, output.split())
    assert (2 * abs(half_edge), reach) == (pytest.approx(3.59, abs=0.02), 5.9)
