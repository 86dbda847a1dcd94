"""Tokens of the two discussion rounds, in pods and in a full debate, from the same first reports.

The prompts are those that a model would be sent. The replies in them are written by the rules.
"""

import argparse
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import CompiledTokenizer, Tokenizer

from himatgen.agents.backend import Turn
from himatgen.agents.briefing import Briefing
from himatgen.agents.llm.prompt import Prompts
from himatgen.agents.messages import Message, Report
from himatgen.agents.rules.backend import RulesBackend
from himatgen.config import AgentsConfig
from himatgen.organisation.discussion import repeat_ideation, talk
from himatgen.organisation.schedule import DESIGNS
from himatgen.organisation.stage import Stage, deliveries
from himatgen.storage import read_json


class Counted(RulesBackend):
    def __init__(self, tokenizer: CompiledTokenizer) -> None:
        super().__init__(AgentsConfig(concurrency=1))
        self._tokenizer, self._prompts = tokenizer, Prompts(AgentsConfig())
        self.sent = self.received = 0

    def reply(self, turn: Turn) -> Report:
        report = super().reply(turn)
        if turn.step == "pod_round":
            prompt = [item["content"] for item in self._prompts.opening(turn)]
            self.sent += sum(len(self._tokenizer.encode(text)) for text in prompt)
            self.received += len(self._tokenizer.encode(report.model_dump_json()))
        return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("briefing", type=Path, help="as in results/demo/briefing/Al-Li-V.json")
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    briefing = read_json(arguments.briefing, "briefing", Briefing)
    tokenizer = Tokenizer.from_file(
        hf_hub_download(arguments.tokenizer, "tokenizer.json")
    ).compile()
    first: list[Message] = []
    for design in (DESIGNS["himatgen"], DESIGNS["debate"]):
        backend, messages = Counted(tokenizer), list[Message]()
        for name in design.stages[:3]:
            stage = Stage(name, briefing, messages, backend, 100, 0, design)
            if name == "ideation" and first:
                repeat_ideation(stage, first)
            else:
                talk(stage)
                first = first or stage.sent
            messages += stage.sent
        print(
            f"{design.name}: {deliveries(messages)['pod_report']:,} deliveries, "
            f"{backend.sent:,} tokens in, {backend.received:,} out"
        )


if __name__ == "__main__":
    main()
