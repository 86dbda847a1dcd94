"""The agents' tools and the stages before a search hold to the screening's rules."""

import json

import pytest
from pymatgen.core import Lattice, Structure

from himatgen.config import RelaxationConfig
from himatgen.errors import HimatgenError
from himatgen.screening.reference_stages import run_relax_references
from himatgen.storage import write_json
from himatgen.tools.catalogue import call_tool
from himatgen.tools.ledger import Ledger
from himatgen.tools.workbench import Assignment, Workbench
from toy import POTENTIAL, ToyRelaxer


@pytest.mark.parametrize("tool", ["relax", "evaluate", "hull_distance"])
def test_a_sheet_gets_no_hull_distance_from_a_tool(lab, tool):
    sheet = Structure(Lattice.tetragonal(2.5, 8), ["Al"], [[0, 0, 0]])
    relaxer = ToyRelaxer(volume=sheet.volume)
    bench = Workbench(lab, relaxer, Ledger(), Assignment("data", "data", 1, 1, ("plan",), {}, ()))
    name = bench.add(sheet, "build_from_cif", "plan", "test")["structure_id"]
    result = call_tool(bench, tool, json.dumps({"structure_id": name}))
    assert (result["status"], "sheets" in result["reason"]) == ("unreliable", True)
    assert "e_above_hull" not in result


def test_a_search_that_could_get_no_verdict_does_not_start(lab, tmp_path):
    lab.collection.write(tmp_path / "known")
    potential = POTENTIAL.model_copy(update={"name": "sevennet-l3i5"})
    write_json(tmp_path / "potential", "potential", potential)
    files = (tmp_path / "known", tmp_path / "potential")
    with pytest.raises(HimatgenError, match="unreliable for Yb"):
        run_relax_references(
            *files, RelaxationConfig(), None, tmp_path / "out", searched=["Al", "Yb"]
        )
