"""`python start.py MODULE [ARGUMENT...]` runs `main` of one of this folder's modules."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    # Putting a parent folder on sys.path would expose the job's site-packages to the worker.
    folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    spec = importlib.util.spec_from_file_location("himatgen_worker", folder / "__init__.py")
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    importlib.import_module(f"{spec.name}.{sys.argv[1]}").main(*sys.argv[2:])
