"""A whole trajectory against the scripted server, with the toy potential and no Snakemake."""

import json
import random
import re
from pathlib import Path

from himatgen.agents.settings import reply_settings
from himatgen.agents.write_briefing import make_briefing
from himatgen.config import AgentsConfig
from himatgen.organisation.discussion import talk
from himatgen.organisation.phase import representative_phase
from himatgen.organisation.schedule import HIMATGEN, STAGES
from himatgen.organisation.stage import Stage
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
    return AgentsConfig(**{"backend": "openai", "model": MODEL, "base_url": url} | settings)


class Run:
    def __init__(self, folder, lab, researchers=10, replicate=1):
        self.folder, self.lab, self.researchers = Path(folder), lab, researchers
        self.replicate, self.relaxer = replicate, ToyRelaxer()
        self.trajectory = self.folder / "trajectories" / "Al-Li-V" / "himatgen" / str(replicate)
        self.journal, self.briefing = self.trajectory / "journal", self.folder / "briefing.json"
        if not self.briefing.exists():
            write_json(self.briefing, "briefing", make_briefing(lab))

    def settings(self, config):
        return {"seed": 0, "researchers": self.researchers, **reply_settings(config)}

    def open(self, name, config):
        earlier = [self.trajectory / stage / "messages.jsonl" for stage in HIMATGEN.before(name)]
        settings = self.settings(config)
        return Stage.open(
            name,
            self.briefing,
            earlier,
            config,
            settings,
            self.replicate,
            self.journal,
            self.folder,
        )

    def go(self, config, until=STAGES[-1], again=False):
        """Like the workflow, it leaves out the stages that have their output, unless `again`."""
        ledger = Ledger()
        for name in (*HIMATGEN.before(until), until):
            folder, phase = self.trajectory / name, re.fullmatch(r"representative_phase_(.)", name)
            if again or not (folder / "usage.json").exists():
                stage = self.open(name, config)
                if phase:
                    number = int(phase[1])
                    after = representative_phase(
                        stage, number, BUDGET, self.lab, self.relaxer, ledger
                    )
                    write_json(folder / "ledger.json", "ledger", after)
                else:
                    talk(stage)
                stage.save(folder / "messages.jsonl", folder / "usage.json")
            if phase:
                ledger = read_json(folder / "ledger.json", "ledger", Ledger)
        return ledger

    def journalled(self):
        paths = self.journal.glob("*/*/*.json")
        return {str(p.relative_to(self.journal)) for p in paths if not p.name.startswith("tool")}


def run_as_job(folder, config):
    Run(folder, laboratory(folder / "cache")).go(config)
