import os
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def mace_settings(tmp_path_factory):
    """Real MACE code in its own environment, on a checkpoint small enough to be quick."""
    default = TESTS.parent / ".venv-mace" / "bin" / "python"
    python = os.environ.get("HIMATGEN_TEST_MACE_PYTHON", str(default))
    if not Path(python).exists():
        pytest.skip("needs an interpreter with mace-torch: set HIMATGEN_TEST_MACE_PYTHON")
    checkpoint = tmp_path_factory.mktemp("mace") / "tiny.model"
    subprocess.run([python, TESTS / "tiny_mace.py", checkpoint], check=True)
    return {
        "potential": {"path": str(checkpoint), "corrections": "none"},
        "environments": {"mace": python},
    }
