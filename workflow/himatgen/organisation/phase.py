"""The stage in which representatives use tools."""

from himatgen.agents.backend import Turn
from himatgen.agents.messages import Report
from himatgen.organisation.stage import Stage
from himatgen.organisation.substitution import hand_in_substitutions
from himatgen.potentials.relaxer import Relaxer
from himatgen.tools.budget import shares
from himatgen.tools.laboratory import Laboratory
from himatgen.tools.ledger import Ledger
from himatgen.tools.workbench import Assignment, Workbench

# What an absent representative had built is kept, and its evidence still goes out.
NO_REPORT = Report(summary="[The representative gave no report.]")


def _assignment(stage: Stage, turn: Turn, phase: int) -> Assignment:
    domain_of = {member.name: member.domain.name for member in stage.roster.representatives}
    return Assignment(
        agent=turn.agent,
        domain=turn.domain.name,
        phase=phase,
        share=turn.budget or 0,
        message_ids=turn.causes(),
        questions={m.message_id: domain_of[m.sender] for m in turn.inbox if m.kind == "question"},
        other_domains=turn.other_domains or (),
    )


def representative_phase(
    stage: Stage, budget: int, lab: Laboratory, relaxer: Relaxer, before: Ledger
) -> Ledger:
    """Each representative works from the ledger as of the phase's start, on a fixed share."""
    roster, members, phases = stage.roster, stage.roster.representatives, stage.design.phases
    number, portfolio = phases.index(stage.name) + 1, tuple(before.evidence())
    units = shares(budget - len(before.charged), len(members), number, len(phases))
    turns, benches = [], {}
    for member, share in zip(members, units, strict=True):
        others = [m.domain.name for m in members if m != member and number < len(phases)]
        turn = stage.turn(member, "phase", budget=share, portfolio=portfolio, other_domains=others)
        turns.append(turn)
        benches[member.name] = Workbench(lab, relaxer, before, _assignment(stage, turn, number))
    work = hand_in_substitutions if stage.design.by_substitution else stage.backend.represent
    reports = stage.backend.hear(turns, lambda t: work(t, stage.backend.tools(t, benches[t.agent])))
    ledger = before.joined([bench.additions() for bench in benches.values()])
    evidence = ledger.evidence()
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
