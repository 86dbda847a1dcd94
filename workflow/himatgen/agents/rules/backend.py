"""The rule-based backend. It keeps nothing between turns but what follows from the briefing."""

import threading

from himatgen.agents.backend import Backend, CallTool, Turn
from himatgen.agents.messages import Report
from himatgen.agents.rules.first_guess import IdeaPool
from himatgen.agents.rules.ranking import Ranker
from himatgen.agents.rules.representative import Representative
from himatgen.agents.rules.researcher import STEPS
from himatgen.config.agents import AgentsConfig


class RulesBackend(Backend):
    name = "rules"

    def __init__(self, config: AgentsConfig) -> None:
        super().__init__(config)
        self._pool: IdeaPool | None = None
        self._lock = threading.Lock()

    def _ranker(self, turn: Turn) -> Ranker:
        with self._lock:
            if self._pool is None or self._pool.briefing is not turn.briefing:
                self._pool = IdeaPool(turn.briefing)
            return Ranker(self._pool, turn)

    def reply(self, turn: Turn) -> Report:
        return STEPS[turn.step](self._ranker(turn))

    def represent(self, turn: Turn, call_tool: CallTool) -> Report:
        return Representative(self._ranker(turn), call_tool).run()
