"""A bench with no references and no potential, for the tools that need neither."""

import json
from types import SimpleNamespace

from himatgen.config.knowledge import KnowledgeConfig
from himatgen.tools.catalogue import call_tool
from himatgen.tools.ledger import Ledger
from himatgen.tools.workbench import Assignment, Workbench


class BareBench:
    def __init__(self, **knowledge):
        lab = SimpleNamespace(knowledge=KnowledgeConfig(**knowledge))
        assignment = Assignment("data", "data", 1, 0, ("plan",), {}, ())
        self.bench = Workbench(lab, None, Ledger(), assignment)

    def add(self, structure):
        added = self.bench.add(structure, "build_from_cif", "plan", "test")
        self("local_environments", structure_id="")  # a call, so that the next id is a new one
        return added["structure_id"]

    def __call__(self, tool, **arguments):
        result = call_tool(self.bench, tool, json.dumps(arguments))
        return json.loads(json.dumps(result, allow_nan=False))
