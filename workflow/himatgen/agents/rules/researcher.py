"""What a rule-based researcher says at each step."""

from collections.abc import Callable, Iterable

from himatgen.agents.messages import Idea, Objection, Report
from himatgen.agents.rules.judgement import bare
from himatgen.agents.rules.priorities import CHECKS
from himatgen.agents.rules.ranking import Ranker, objected, subject
from himatgen.crystals.chemistry import cell_formula

IDEAS_PER_RESEARCHER = 3
IDEAS_PER_PLAN = 12
MAX_OBJECTIONS = 12  # all that a pod can raise; a full debate would otherwise bring hundreds


def _objections(me: Ranker, ideas: Iterable[Idea], seat: int) -> tuple[Objection, ...]:
    check = CHECKS[seat % len(CHECKS)]
    found = {subject(idea): check(idea, me.judge.assess(idea)) for idea in ideas}
    return tuple(
        Objection(formula=f, template=t, text=text) for (f, t), text in found.items() if text
    )


def _heard(me: Ranker) -> list[Idea]:
    return [
        idea for message in me.turn.inbox for idea in message.report.ideas if me.judge.knows(idea)
    ]


def _own(me: Ranker) -> tuple[Idea, ...]:
    return tuple(filter(me.judge.knows, me.turn.memory[-1].report.ideas))


def ideate(me: Ranker) -> Report:
    ideas = me.fresh(IDEAS_PER_RESEARCHER, set())
    return Report(summary=f"This domain looks for {me.taste}.", ideas=tuple(ideas))


def discuss(me: Ranker) -> Report:
    """Object to the others' ideas, and replace those of one's own that drew an objection."""
    objections = _objections(me, _heard(me), me.turn.seat)[:MAX_OBJECTIONS]
    refuted = objected((*me.turn.memory, *me.turn.inbox))
    kept = [idea for idea in _own(me) if subject(idea) not in refuted]
    withdrawn = [idea.formula for idea in _own(me) if subject(idea) in refuted]
    taken = refuted | {subject(idea) for idea in (*_own(me), *_heard(me))}
    alternatives = me.fresh(len(withdrawn), taken) if withdrawn else []
    return Report(
        summary=f"Objections: {len(objections)}. Withdrawn: {', '.join(withdrawn) or 'none'}.",
        ideas=(*kept, *alternatives),
        objections=objections,
        questions=tuple(
            f"Does {o.formula} lie lower on any template other than {o.template}?"
            for o in objections[:1]
        ),
    )


def settle(me: Ranker) -> Report:
    """A PI ranks the ideas before it. Those under objection go last, and stay marked."""
    ideas = [*_own(me), *_heard(me)]
    raised = [o for message in (*me.turn.memory, *me.turn.inbox) for o in message.report.objections]
    if me.turn.step == "position":
        # The other pod's late ideas were never before a pod, so they get every check.
        raised += [o for seat in range(len(CHECKS)) for o in _objections(me, _heard(me), seat)]
    standing = {(o.formula, o.template): o for o in raised}
    ranked = sorted(me.ranked(ideas), key=lambda idea: subject(idea) in standing)[:IDEAS_PER_PLAN]
    return Report(
        summary=f"Ranked {len(set(map(bare, ideas)))} ideas, favouring {me.taste}.",
        ideas=tuple(ranked),
        objections=tuple(standing[s] for s in dict.fromkeys(map(subject, ideas)) if s in standing),
    )


def give_feedback(me: Ranker) -> Report:
    """Ask for revisions of what came close, object to what did not, and offer an alternative."""
    goal = me.turn.briefing.task.stability_goal_ev_per_atom
    revisions: list[Idea] = []
    objections = []
    for item in (item for message in me.turn.inbox for item in message.evidence):
        if (height := item.height) is not None and height <= 2 * goal:
            verdict = "meets" if height <= goal and not item.unmet else "falls short of"
            because = f"{item.formula} {verdict} the goal, at {height:.3f} eV/atom. Try "
            options = me.ranked(me.judge.revisions(item), whim=True)
            revisions += [me.explained(idea, because) for idea in options[:1]]
        else:
            found = "no energy" if height is None else f"{height:.3f} eV/atom"
            text = f"{item.structure_id} ended {item.status}, with {found}. Leave this template."
            objections.append(
                Objection(formula=cell_formula(item.atoms), template=item.origin, text=text)
            )
    tried = {(cell_formula(item.atoms), item.origin) for item in me.judge.evidence.values()}
    ideas = (*me.ranked(revisions)[:2], *me.fresh(1, tried | objected(me.turn.memory)))
    return Report(
        summary=f"Worth revising: {len(revisions)}. Dead ends: {len(objections)}.",
        ideas=ideas,
        objections=tuple(objections),
    )


STEPS: dict[str, Callable[[Ranker], Report]] = {
    "ideation": ideate,
    "pod_round": discuss,
    "case": settle,
    "position": settle,
    "plan": settle,
    "feedback": give_feedback,
}
