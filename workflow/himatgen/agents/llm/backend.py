"""Language-model agents."""

from collections import defaultdict

from himatgen.agents.backend import CallTool, Step, Turn
from himatgen.agents.billing.tokens import Tokens, total
from himatgen.agents.journal import Journal
from himatgen.agents.llm.apis import Request
from himatgen.agents.llm.dialogue import Dialogue
from himatgen.agents.llm.prompt import Prompts
from himatgen.agents.llm.schemas import report_schema
from himatgen.agents.llm.server import Server
from himatgen.agents.messages import Report
from himatgen.config.agents import AgentsConfig


class ModelBackend:
    def __init__(self, config: AgentsConfig, server: Server, journal: Journal) -> None:
        self.name, self.journal = server.model, journal
        self._config, self._server = config, server
        self._prompts, self._schema = Prompts(config), report_schema(config)
        self._dialogues: dict[tuple[str, str], Dialogue] = {}

    def _dialogue(self, turn: Turn) -> Dialogue:
        dialogue = Dialogue(self._config, self._server, self.journal, turn)
        self._dialogues[turn.agent, turn.step] = dialogue
        return dialogue

    def reply(self, turn: Turn) -> Report:
        return self._dialogue(turn).ask(
            lambda: Request(self._prompts.opening(turn), self._schema),
            lambda reply: Report.model_validate_json(reply.text),
        )

    def represent(self, turn: Turn, call_tool: CallTool) -> Report:
        # Stages that only talk never load the tools.
        from himatgen.agents.llm.representative import Representative

        return Representative(self._config, self._prompts, self._dialogue(turn), call_tool).run()

    def tokens_by_agent(self) -> dict[str, Tokens]:
        used: defaultdict[str, list[Tokens]] = defaultdict(list)
        for dialogue in self._dialogues.values():
            used[dialogue.turn.agent] += dialogue.used
        return {agent: total(used[agent]) for agent in sorted(used)}

    def tokens(self) -> Tokens:
        return total(self.tokens_by_agent().values())

    def halt(self) -> None:
        self._server.halt()

    def excuse(self, step: Step) -> None:
        for dialogue in self._dialogues.values():
            if dialogue.turn.step == step:  # An earlier step's absences have been built on.
                dialogue.excuse()
