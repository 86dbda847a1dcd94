"""The rule-based backend. It keeps nothing between turns but what follows from the briefing."""

import threading

from himatgen.agents.backend import CallTool, Turn
from himatgen.agents.messages import Report
from himatgen.agents.rules.first_guess import Knowledge
from himatgen.agents.rules.ranking import Ranker
from himatgen.agents.rules.representative import Representative
from himatgen.agents.rules.researcher import STEPS


class RulesBackend:
    name = "rules"

    def __init__(self) -> None:
        self._knowledge: Knowledge | None = None
        self._lock = threading.Lock()

    def _ranker(self, turn: Turn) -> Ranker:
        with self._lock:
            if self._knowledge is None or self._knowledge.briefing is not turn.briefing:
                self._knowledge = Knowledge(turn.briefing)
            return Ranker(self._knowledge, turn)

    def reply(self, turn: Turn) -> Report:
        return STEPS[turn.step](self._ranker(turn))

    def represent(self, turn: Turn, call_tool: CallTool) -> Report:
        return Representative(self._ranker(turn), call_tool).run()

    def tokens(self) -> None:
        return None
