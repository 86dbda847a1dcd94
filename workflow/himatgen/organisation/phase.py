"""The stage in which representatives use tools."""

import math
from functools import partial

from himatgen.agents.backend import Turn
from himatgen.agents.messages import Report
from himatgen.config.tasks import Task
from himatgen.organisation.roster import Member
from himatgen.organisation.shifts import shares_of, shifts_of
from himatgen.organisation.stage import Stage
from himatgen.organisation.substitution import hand_in_substitutions
from himatgen.potentials.relaxer import Relaxer
from himatgen.tools.joint_hull import joint_distances, placed
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.ledger import Evidence, Ledger
from himatgen.tools.workbench import Assignment, Workbench

# What an absent representative had built is kept, and its evidence still goes out.
NO_REPORT = Report(summary="[The representative gave no report.]")

Shift = dict[Member, Turn]


def _assignment(stage: Stage, turn: Turn) -> Assignment:
    domain_of = {member.name: member.domain.name for member in stage.roster.representatives}
    return Assignment(
        agent=turn.agent,
        domain=turn.domain.name,
        phase=stage.design.phases.index(stage.name) + 1,
        share=turn.budget or 0,
        message_ids=turn.causes(),
        questions={m.message_id: domain_of[m.sender] for m in turn.inbox if m.kind == "question"},
        other_domains=turn.other_domains or (),
        seed=turn.seed,
    )


def _evidence(ledger: Ledger, lab: Laboratory, relaxer: Relaxer) -> list[Evidence]:
    """With distances from the joint hull as it stands now, not as it stood at each relaxation."""
    items = ledger.evidence()
    names = [item.structure_id for item in items if item.e_above_joint_hull is not None]
    now = joint_distances(lab, relaxer, placed(ledger.calls), names)
    return [x.model_copy(update={"e_above_joint_hull": now.get(x.structure_id)}) for x in items]


def _turns(stage: Stage, left: int, task: Task, portfolio: list[Evidence]) -> list[Shift]:
    members, phases = stage.roster.representatives, stage.design.phases
    number = phases.index(stage.name) + 1
    units = shares_of(left, members, portfolio, task, number, len(phases))
    domains, shifts = [member.domain.name for member in members], list[Shift]()
    for places in shifts_of(units):
        common = {"portfolio": portfolio, "shares": {domains[i]: units[i] for i in places}}
        shifts.append({})
        for i in places:
            others = [x for x in domains if x != domains[i] and number < len(phases)]
            turn = stage.turn(members[i], "phase", budget=units[i], other_domains=others, **common)
            if stage.has_a_part(turn):  # Else its messages wait for a phase with a share.
                shifts[-1][members[i]] = turn
    return shifts


def _informed(turn: Turn, evidence: list[Evidence]) -> Turn:
    """With the results of the earlier shifts, and what those did to the joint hull."""
    now = {item.structure_id: item for item in evidence}
    portfolio = tuple(now.pop(item.structure_id, item) for item in turn.portfolio or ())
    return turn.model_copy(update={"portfolio": portfolio, "earlier_shifts": (*now.values(),)})


def representative_phase(
    stage: Stage, budget: int, lab: Laboratory, relaxer: Relaxer, before: Ledger
) -> Ledger:
    """Each representative works on a fixed share, from the ledger as of its shift's start."""
    roster, backend, ledger = stage.roster, stage.backend, before
    evidence = _evidence(ledger, lab, relaxer)
    shifts = _turns(stage, math.floor(budget - before.spent), lab.task, evidence)
    control = partial(hand_in_substitutions, budget)
    work = control if stage.design.by_substitution else backend.represent
    members = [member for shift in shifts for member in shift]
    benches: dict[str, Workbench] = {}
    reports: list[Report | None] = []

    def represent(turn: Turn) -> Report:
        return work(turn, backend.tools(turn, benches[turn.agent]))

    for shift in shifts:
        turns = [_informed(turn, evidence) for turn in shift.values()]
        benches |= {t.agent: Workbench(lab, relaxer, ledger, _assignment(stage, t)) for t in turns}
        reports += backend.hear(turns, represent, len(members))
        ledger = ledger.joined([benches[turn.agent].additions() for turn in turns])
        evidence = _evidence(ledger, lab, relaxer)
    feedback_follows = stage.design.after(stage.name) == "feedback"
    stage.publish(
        stage.name,
        "evidence",
        [(member, report or NO_REPORT) for member, report in zip(members, reports, strict=True)],
        lambda member: roster.domain_of(member) if feedback_follows else [],
        lambda member: [item for item in evidence if item.agent == member.name],
    )
    for member in members:
        for letter in benches[member.name].letters:
            about = f" (about {letter.structure_id})" if letter.structure_id else ""
            stage.send(
                letter.letter_id,
                letter.kind,
                member,
                [roster.representative(letter.domain)],
                Report(summary=letter.text + about),
                [item for item in evidence if item.structure_id == letter.structure_id],
                letter.in_reply_to,
            )
    return ledger
