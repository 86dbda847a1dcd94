"""Language-model agents."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from himatgen.agents.backend import Backend, CallTool, Turn
from himatgen.agents.billing.tokens import Tokens, total
from himatgen.agents.journal import Journal
from himatgen.agents.llm.dialogue import Dialogue
from himatgen.agents.llm.prompt import Prompts, within_bounds
from himatgen.agents.llm.researcher import checked_report
from himatgen.agents.llm.schemas import report_schema
from himatgen.agents.llm.server import Absent, Server
from himatgen.agents.messages import Report
from himatgen.agents.usage import Absence
from himatgen.config.agents import AgentsConfig
from himatgen.errors import HimatgenError
from himatgen.progress import say

if TYPE_CHECKING:
    from himatgen.tools.workbench import Workbench


class TooManyAbsent(HimatgenError):
    pass


class ModelBackend(Backend):
    """The modules that load the tools are imported late, so that stages that talk start fast."""

    def __init__(self, config: AgentsConfig, server: Server, journal: Journal) -> None:
        super().__init__(config)
        self.name, self._server, self._journal = server.model, server, journal
        self._prompts, self._schema = Prompts(config), report_schema(config)
        self._dialogues: list[Dialogue] = []
        self._absent: list[Absence] = []
        self._workable: dict[str, list[str]] = {}  # each representative's tools
        self._lock = threading.Lock()

    def _dialogue(self, turn: Turn) -> Dialogue:
        turn = within_bounds(turn, self.config.max_items)
        self._dialogues.append(dialogue := Dialogue(self.config, self._server, self._journal, turn))
        return dialogue

    def has_answered(self, turn: Turn) -> bool:
        return self._journal.path(turn, turn.step, 1).exists()

    def reply(self, turn: Turn) -> Report:
        return checked_report(self._dialogue(turn), self._prompts, self._schema, self.check_idea)

    def represent(self, turn: Turn, call_tool: CallTool) -> Report:
        from himatgen.agents.llm.representative import Representative
        from himatgen.agents.llm.toolbox import Toolbox

        tools = Toolbox(self.config, self._workable.get(turn.agent), turn.briefing.task)
        dialogue = self._dialogue(turn)
        return Representative(self.config, self._prompts, dialogue, tools, call_tool).run()

    def tools(self, turn: Turn, bench: Workbench) -> CallTool:
        from himatgen.agents.journalled_tools import JournalledTools
        from himatgen.tools.catalogue import workable

        self._workable[turn.agent] = workable(bench.lab.knowledge, bench.assignment)
        return JournalledTools(self._journal, turn, bench, self.config.replay)

    def hear(
        self, turns: Sequence[Turn], speak: Callable[[Turn], Report | None], among: int = 0
    ) -> list[Report | None]:
        def unless_absent(turn: Turn) -> Report | None:
            try:
                return speak(turn)
            except Absent as reason:
                self._note_absence(turn, str(reason), among or len(turns))
                return None

        earlier = len(self._dialogues)  # An earlier step's absences have been built on.
        try:
            return super().hear(turns, unless_absent)
        except TooManyAbsent:
            for dialogue in self._dialogues[earlier:]:
                dialogue.excuse()
            raise

    def _note_absence(self, turn: Turn, reason: str, speakers: int) -> None:
        say(f"{turn.agent} is absent from {turn.stage}: {reason}")
        with self._lock:
            self._absent.append(Absence(agent=turn.agent, step=turn.step, reason=reason))
            count = sum(absence.step == turn.step for absence in self._absent)
        if count / speakers > self.config.max_absent_share:
            raise TooManyAbsent(
                f"{count} of {speakers} agents are absent from {turn.stage}, which is more than "
                f"`agents.max_absent_share`. The last was {turn.agent}: {reason}. Check that the "
                "server enforces JSON schemas and, unless `agents.tool_calls` is `structured`, "
                "that it supports tool calls. Run again to give them new tries."
            )

    def halt(self) -> None:
        self._server.halt()

    def usage(self) -> dict[str, Any]:
        used: dict[str, list[Tokens]] = {}
        for dialogue in sorted(self._dialogues, key=lambda dialogue: dialogue.turn.agent):
            used.setdefault(dialogue.turn.agent, []).extend(dialogue.used)
        by_agent = {agent: total(Tokens, parts) for agent, parts in used.items()}
        return {
            "model": self.name,
            "tokens": total(Tokens, by_agent.values()),
            "by_agent": by_agent,
            "absent": sorted(self._absent, key=lambda absence: (absence.step, absence.agent)),
        }
