"""A whole trajectory against the scripted server, with the toy potential and no Snakemake."""

import json
import random
from pathlib import Path

from himatgen.agents.usage import Usage
from himatgen.agents.write_briefing import make_briefing
from himatgen.config import AgentsConfig, load_config
from himatgen.organisation.discussion import talk
from himatgen.organisation.phase import representative_phase
from himatgen.organisation.schedule import HIMATGEN, STAGES
from himatgen.report.layout import Trajectory
from himatgen.runtime.agent_job import stored_stage
from himatgen.runtime.plan import Plan
from himatgen.storage import digest, read_json, write_json
from himatgen.tools.ledger import Ledger
from model_server import MODEL, REPORT
from toy import ToyRelaxer, laboratory

BUDGET = 30
HOSTS = ("Al3V-D022", "Al3V-L12", "LiAl-B32", "AlV3-A15", "LiAl3-L12")


def model(request):
    """Its every choice follows from its whole situation, so a message that is lost or changed
    anywhere upstream gives other candidates."""
    mark = digest(request.situation)[:12]
    report = REPORT | {"summary": mark}
    if request.told("step") != "phase":
        return json.dumps(report)
    dice, results = random.Random(mark), request.results
    last = results[-1].get("structure_id") if results else None
    cause = request.message_ids[-1]
    order = {"element": "Al", "replacement": dice.choice(["Li", "V"]), "count": 1, "cells": 1}
    steps = [
        ("build_from_reference", {"reference_id": dice.choice(HOSTS), "cause": cause}),
        ("order_sites", {"structure_id": last, "cause": cause, **order}),
        ("relax", {"structure_id": last}),
        ("submit", {"structure_id": last, "rationale": mark}),
        ("finish_phase", report | {"questions": [digest(results)[:12]]}),
    ]
    name, arguments = steps[len(results)]
    if request.tools:
        return [(name, arguments)]
    return json.dumps({"call": {"tool": name, "arguments": arguments}})


def place(request):
    """The journal's name for the reply to this request, in a run with no invalid reply."""
    name = f"{request.told('step')}-{len(request.results) + 1:03d}.json"
    return f"{request.told('stage')}/{request.told('agent')}/{name}"


def agents_config(url, **settings):
    usual = {"backend": "openai", "model": MODEL, "base_url": url, "paid": False if url else None}
    return AgentsConfig(**usual | settings)


class Run:
    def __init__(self, folder, lab, researchers=10, replicate=1, **settings):
        self.folder, self.lab, self.relaxer = Path(folder), lab, ToyRelaxer()
        self.researchers, self.settings = researchers, settings
        self.name = Trajectory("Al-Li-V", "himatgen", replicate)
        self.trajectory = self.folder.joinpath("trajectories", *map(str, self.name))
        self.journal, self.briefing = self.trajectory / "journal", self.folder / "briefing.json"
        if not self.briefing.exists():
            write_json(self.briefing, "briefing", make_briefing(lab))

    def plan(self, config):
        fixed = {"output": str(self.folder), "relaxation_budget": BUDGET, "agents": config}
        return Plan(load_config(fixed | {"researchers": self.researchers} | self.settings))

    def go(self, config, until=STAGES[-1], again=False):
        """Like the workflow, it leaves out the stages that have their output, unless `again`."""
        plan, ledger, earlier = self.plan(config), Ledger(), []
        for name in (*HIMATGEN.before(until), until):
            folder = self.trajectory / name
            if again or not (folder / "usage.json").exists():
                with stored_stage(plan, self.name, folder, self.briefing, earlier) as stage:
                    if name in HIMATGEN.phases:
                        after = representative_phase(stage, BUDGET, self.lab, self.relaxer, ledger)
                        write_json(folder / "ledger.json", "ledger", after)
                    else:
                        talk(stage)
            earlier.append(folder / "messages.jsonl")
            if name in HIMATGEN.phases:
                ledger = Ledger.read(folder / "ledger.json")
        return ledger

    def journalled(self):
        paths = self.journal.glob("*/*/*.json")
        return {str(p.relative_to(self.journal)) for p in paths if not p.name.startswith("tool")}


def absent(run, stage):
    usage = read_json(run.trajectory / stage / "usage.json", "usage", Usage)
    return [absence.agent for absence in usage.absent]


def run_as_job(folder, config):
    Run(folder, laboratory(folder / "cache")).go(config)
