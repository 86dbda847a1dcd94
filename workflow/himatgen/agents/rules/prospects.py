"""A representative's structures in waiting. Building and looking are free, so it builds many."""

import math
from dataclasses import dataclass

from himatgen.agents.builder import Builder
from himatgen.agents.messages import Idea
from himatgen.agents.rules.ranking import Ranker
from himatgen.agents.rules.triage import Features, Triage, logarithm, route_of
from himatgen.crystals.chemistry import atoms_of

# In the logarithm of the hull distance.
PER_EV_PER_ATOM = 5.0  # of a preference
PER_PARENT = 0.5  # of the logarithm of a host's own distance, where that is known
TYPICAL_PARENT_EV_PER_ATOM = 0.02
NO_SYMMETRY = 0.2  # Such a cell is more often a defect or a glass than a compound.
# The more forms a formula has, the likelier that another is a copy or a reordering of one.
PER_KNOWN_FORMS = 0.25  # of the logarithm of their number


@dataclass
class Lead:
    idea: Idea
    cause: str
    bonus_ev_per_atom: float = 0.0


@dataclass
class Prospect:
    lead: Lead
    features: Features
    shift: float
    structure_id: str | None  # An analogue comes with its misfit, and is built only if chosen.


class Prospects:
    def __init__(self, me: Ranker, tools: Builder) -> None:
        self._me, self._tools = me, tools
        self._triage = Triage(me.judge.pool, me.judge.evidence.values())
        self.waiting: list[Prospect] = []

    def add(self, lead: Lead, misfit: float, shift: float, name: str | None = None) -> None:
        idea = lead.idea
        origin = self._me.judge.origin(idea)
        features = Features(atoms_of(idea.formula), misfit, route_of(idea), origin)
        shift += PER_KNOWN_FORMS * math.log1p(self._me.judge.pool.known_forms(idea.formula))
        self.waiting.append(Prospect(lead, features, shift, name))

    def build(self, lead: Lead, preference_ev_per_atom: float) -> None:
        shift = PER_EV_PER_ATOM * preference_ev_per_atom
        if lead.idea.start == "structure":
            height = self._me.judge.evidence[lead.idea.template].e_above_hull or 0.0
            shift += PER_PARENT * (logarithm(height) - logarithm(TYPICAL_PARENT_EV_PER_ATOM))
        for check in self._tools.variants(lead.idea, lead.cause):
            own = shift + NO_SYMMETRY * (check["space_group"] == "P1")
            self.add(lead, check["environment_misfit"], own, check["structure_id"])

    def take_best(self) -> tuple[Prospect, str] | None:
        """The worthiest that is neither known nor already tried, and its structure's id."""
        if not self.waiting:
            return None
        shifts = [prospect.shift for prospect in self.waiting]
        worth = self._triage.worth([prospect.features for prospect in self.waiting], shifts)
        self.waiting = [self.waiting[i] for i in sorted(range(len(worth)), key=worth.__getitem__)]
        while self.waiting:
            best = self.waiting.pop()
            if (name := best.structure_id) is None:
                name = self._tools.build_new(best.lead.idea, best.lead.cause)
            elif not self._tools.is_new(name):
                continue
            if name and self._tools.may_meet_conditions(name, self._me.turn.briefing.task):
                return best, name
        return None

    def learn(self, prospect: Prospect, e_above_hull: float | None) -> None:
        self._triage.learn(prospect.features, e_above_hull)
