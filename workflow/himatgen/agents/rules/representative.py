"""A rule-based representative: it tests the best idea, learns from the result and ranks again."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from himatgen.agents.backend import CallTool
from himatgen.agents.builder import Builder, Result, is_rattle
from himatgen.agents.messages import Idea, Message, Report
from himatgen.agents.relatives import holds_twins
from himatgen.agents.rules import scouting
from himatgen.agents.rules.agenda import Agenda
from himatgen.agents.rules.judgement import bare
from himatgen.agents.rules.ranking import VOTE_EV_PER_ATOM, Ranker, objected, subject
from himatgen.agents.rules.strategies import favoured_moves
from himatgen.tools.ledger import Evidence

OBJECTION_EV_PER_ATOM = 0.05
QUESTION_EV_PER_ATOM = 0.01  # what answering another domain with a structure is worth
RESULT_EV_PER_ATOM = 0.01  # what a revision gains by resting on a fresh result, not on a guess
REPEAT_EV_PER_ATOM = 0.008  # for each earlier try at the same formula
ATTEMPTS_PER_UNIT = 8  # Building is free, but not instant.
RATTLE_GAIN_EV_PER_ATOM = 0.002  # With less, it has fallen back to where it came from.
REMEMBERED_IDEAS = 12
EXPLORING_SHARE = 0.6
REVISIONS = 3
PARENTS = 25  # the best of the portfolio, whose revisions are weighed


@dataclass
class Lead:
    idea: Idea
    cause: str
    bonus_ev_per_atom: float = 0.0


class Representative:
    def __init__(self, me: Ranker, call_tool: CallTool) -> None:
        self.me, self.turn = me, me.turn
        self.tools = Builder(call_tool, me.random.randrange(2**30))
        self.task = me.turn.briefing.task
        self.goal = self.task.stability_goal_ev_per_atom
        self.left: float = me.turn.budget or 0
        self.leads: dict[Idea, Lead] = {}
        self.results: list[tuple[str, Evidence]] = []  # each with its cause
        self.refuted = objected(me.turn.inbox)
        self.tried: set[tuple[str, str]] = set()

    def run(self) -> Report:
        questions = [message for message in self.turn.inbox if message.kind == "question"]
        if self.left and self.task.is_open:
            self._scout()
        for message in (*self.turn.inbox, *self.turn.memory[-1:]):
            for idea in filter(self.me.judge.knows, message.report.ideas):
                self._note(idea, message.message_id, VOTE_EV_PER_ATOM / 2)
            for item in message.evidence if message.kind in ("question", "answer") else ():
                self._note_revisions(item, message.message_id, QUESTION_EV_PER_ATOM)
        if self.task.formula:
            self._search(self.task.formula, int(self.left), self.turn.causes()[-1])
        elif self.task.is_open:
            self._explore_best_system()
            self._follow_leads()
        elif self.left:
            shares = self.turn.shares or {self.turn.domain.name: int(self.left)}
            agenda = self._follow_agenda(self.task.elements, shares)
            # What it was asked for and does not hold is another domain's to try.
            held = {option.idea for option in agenda.hand}
            self.leads = {idea: lead for idea, lead in self.leads.items() if idea in held}
        for question in questions:
            self._answer(question)
        return self._close()

    def _next_lead(self) -> Lead | None:
        if not any(idea in self.me.judge.pool.assessments for idea in self.leads):
            self._think_alone()
        if not self.leads:
            return None
        lead = self.leads.pop(min(self.leads, key=self._cost))
        self.tried.add(subject(lead.idea))
        return lead

    def _follow_leads(self) -> None:
        attempts = ATTEMPTS_PER_UNIT * int(self.left)
        for attempt in range(attempts):
            if self.left >= 1 and (lead := self._next_lead()):
                # Well-explored systems are a last resort.
                name = self.tools.build_new(lead.idea, lead.cause, attempt < 0.75 * attempts)
                if name is None or not self.tools.may_meet_conditions(name, self.task):
                    self.refuted.add(subject(lead.idea))
                elif (item := self._relax(lead, name)) and _merit(item)[1] <= 2 * self.goal:
                    self._note_revisions(item, item.result_id, RESULT_EV_PER_ATOM)

    def _follow_agenda(self, elements: Sequence[str], shares: Mapping[str, int]) -> Agenda:
        agenda = Agenda(self.me, self.tools, elements, shares)
        kept = self.left - shares[self.turn.domain.name]
        while self.left - kept >= 1 and (option := agenda.take(self.leads, self.left - kept)):
            if option.idea is None:
                units = int(self.left - kept)
                found = self._search(
                    option.formula, units, option.cause, agenda.rivals(option, units)
                )
            else:
                found = self._try(option.idea, option.cause)
            for item in found:
                agenda.learn(item)
        return agenda

    def _try(self, idea: Idea, cause: str) -> list[Evidence]:
        lead = self.leads.pop(idea, None) or Lead(self.me.explained(idea), cause)
        name = self.tools.build_new(idea, lead.cause)
        worth_a_unit = name and self.tools.may_meet_conditions(name, self.task)
        return [item] if name and worth_a_unit and (item := self._relax(lead, name)) else []

    def _search(
        self, formula: str, units: int, cause: str, rivals: Sequence[str] = ()
    ) -> list[Evidence]:
        if not units:
            return []
        favour = favoured_moves(self.turn.domain.name)
        result = self.tools.call(
            "search_formula",
            formula=formula,
            rivals=rivals,
            units=units,
            favour=favour,
            cause=cause,
        )
        self.left, found = result["budget_left"], []
        for row in (row for row in result.get("structures", ()) if "status" in row):
            submitted, built_by = row.pop("submitted"), ("search_formula", "relax")
            item = Evidence.from_result(row, self.turn.agent, "search", built_by, submitted)
            self._learn(cause, item)
            found.append(item)
        return found

    def _explore_best_system(self) -> None:
        """In an open task, part of a share goes to the analogues and searches of one system.

        It is the least explored of those in which this agent has met every term of the task.
        """
        seen = list(self.me.judge.evidence.values())
        tries = Counter(frozenset(item.atoms) for item in seen)
        hits = [x for x in seen if _merit(x) <= (0, self.goal) and not x.reference_match]
        finders = {frozenset(x.atoms): x for x in sorted(hits, key=_merit, reverse=True)}
        own = [x for s, x in finders.items() if x.agent == self.turn.agent and not holds_twins(s)]
        if own and (units := math.ceil(EXPLORING_SHARE * self.left)):
            best = min(
                own, key=lambda x: _merit(x)[1] + REPEAT_EV_PER_ATOM * tries[frozenset(x.atoms)]
            )
            self._follow_agenda(sorted(best.atoms), {self.turn.domain.name: units})

    def _scout(self) -> None:
        """Leads beyond the plans: what follows from the best results so far."""
        judge = self.me.judge
        placed = [item for item in judge.evidence.values() if item.e_above_hull is not None]
        best = sorted(placed, key=_merit)[:PARENTS]
        for item in best:
            self._note_revisions(item, item.result_id, 0.0)
        own_hits = [item for item in best if item.agent == self.turn.agent and item.unmet == ()]
        for hit in own_hits[:1]:
            for idea, cause in scouting.neighbours(self.tools, judge, hit):
                if self.me.owns(idea):
                    self._note(self.me.explained(idea), cause, 0.0)

    def _note(self, idea: Idea, cause: str, bonus: float) -> None:
        lead = self.leads.setdefault(bare(idea), Lead(idea, cause, 0.0))
        if bonus and not lead.bonus_ev_per_atom:
            lead.cause = cause  # A colleague's request comes before the representative's own find.
        lead.bonus_ev_per_atom = min(lead.bonus_ev_per_atom + bonus, 2 * VOTE_EV_PER_ATOM)

    def _note_revisions(self, item: Evidence, cause: str, bonus: float) -> None:
        for idea in self.me.ranked(self.me.judge.revisions(item))[:REVISIONS]:
            self._note(self.me.explained(idea), cause, bonus)

    def _think_alone(self) -> None:
        """With no good suggestion left, go on in the spirit of the last message."""
        for idea in self.me.fresh(
            max(REMEMBERED_IDEAS, 2 * int(self.left)), self.refuted | self.tried
        ):
            self._note(idea, self.turn.causes()[-1], 0.0)

    def _cost(self, idea: Idea) -> float:
        return (
            self.me.cost(idea)
            + REPEAT_EV_PER_ATOM * self.me.judge.outlook(idea).repeats
            + OBJECTION_EV_PER_ATOM * (subject(idea) in self.refuted)
            - self.leads[idea].bonus_ev_per_atom
        )

    def _preference(self, lead: Lead) -> float:
        """All that speaks for or against a lead, apart from its energy."""
        return (
            self.me.standing(lead.idea, self.me.judge.assess(lead.idea))
            + OBJECTION_EV_PER_ATOM * (subject(lead.idea) in self.refuted)
            - lead.bonus_ev_per_atom
        )

    def _relax(self, lead: Lead, name: str) -> Evidence | None:
        result = self.tools.call("relax", structure_id=name)
        self.left = result["budget_left"]
        if "error" in result:
            return None
        idea, submitted = lead.idea, self._submit(lead.idea, result)
        origin = idea.template
        built_by: tuple[str, ...] = ("relax",)
        if idea.start == "structure":
            parent = self.me.judge.evidence[idea.template]
            origin, built_by = parent.origin, (*parent.built_by, "relax")
        item = Evidence.from_result(result, self.turn.agent, origin, built_by, submitted)
        self._learn(lead.cause, item)
        return item

    def _learn(self, cause: str, item: Evidence) -> None:
        self.me.judge.learn(item)
        self.results.append((cause, item))

    def _how_to_make(self, item: Evidence) -> str:
        """What the tools say about making a hit."""
        score = self.tools.call("predict_synthesizability", structure_id=item.structure_id)
        value = score.get("synthesizability", {}).get("value")
        text = "" if value is None else f" {item.formula} scores {value:.2f} in synthesizability."
        recipes = self.tools.call("search_synthesis", formula=item.formula)
        if "exact_recipes" in recipes:
            text += f" Recipes for exactly {item.formula}: {recipes['exact_recipes']}."
        return text

    def _submit(self, idea: Idea, result: Result) -> bool:
        """Whatever is new goes in, however high: the user's thresholds are not known here."""
        if result["status"] != "converged" or result["reference_match"]:
            return False
        if is_rattle(idea):
            before = self.me.judge.evidence[idea.template].e_above_hull or 0.0
            if result.get("e_above_hull", before) > before - RATTLE_GAIN_EV_PER_ATOM:
                return False
        name = result["structure_id"]
        return "error" not in self.tools.call("submit", structure_id=name, rationale=idea.rationale)

    def _answer(self, question: Message) -> None:
        built = [item for cause, item in self.results if cause == question.message_id]
        advice = [lead for lead in self.leads.values() if lead.cause == question.message_id]
        if built:
            text = f"Built {built[0].formula} from it: {_outcome(built[0])}."
        elif advice:
            text = f"Not computed here. Suggestion: {advice[0].idea.rationale}"
        else:
            text = "No untried variant was found."
        self.tools.call(
            "answer_question",
            question_id=question.message_id,
            text=text,
            structure_id=built[0].structure_id if built else None,
        )

    def _close(self) -> Report:
        items = [item for _, item in self.results]
        placed = [item for item in items if item.e_above_hull is not None]
        best = min(placed, key=_merit, default=None)
        making = self._how_to_make(best) if best and best.unmet == () else ""
        if best and self.turn.other_domains:
            self.tools.call(
                "ask_domain",
                domain=self.me.random.choice(self.turn.other_domains),
                text=f"{best.formula}: {_outcome(best)}. Which variant would your domain try?",
                structure_id=best.structure_id,
            )
        backlog = sorted(self.leads, key=self._cost)[:REMEMBERED_IDEAS]
        outcomes = " ".join(f"{i.formula}: {_outcome(i)}." for i in items)
        return Report(
            summary=(outcomes or "Nothing was relaxed.") + making,
            ideas=tuple(self.leads[idea].idea for idea in backlog),
            questions=tuple(
                f"Which change would bring {item.structure_id} to the goal?"
                for item in placed
                if _merit(item)[1] > self.goal or item.unmet
            ),
        )


def _merit(item: Evidence) -> tuple[int, float]:
    return len(item.unmet or ()), math.inf if item.height is None else item.height


def _outcome(item: Evidence) -> str:
    if item.e_above_hull is None:
        return f"{item.status}, with no hull distance"
    missed = f", missing {' and '.join(item.unmet)}" if item.unmet else ""
    return f"{item.height:.3f} eV/atom above the joint hull{missed}"
