"""The stage in which representatives use tools."""

from functools import partial

from himatgen.agents.backend import CallTool, PaidBackend
from himatgen.agents.journalled_tools import JournalledTools
from himatgen.agents.messages import Report
from himatgen.organisation.roster import Member
from himatgen.organisation.stage import Stage
from himatgen.potentials.relaxer import Relaxer
from himatgen.potentials.workers import Workers
from himatgen.storage import StrPath, read_json, write_json, write_jsonl
from himatgen.tools.budget import shares
from himatgen.tools.catalogue import call_tool
from himatgen.tools.ledger import Ledger
from himatgen.tools.workbench import Assignment, Laboratory, Workbench

# What an absent representative had built is kept, and its evidence still goes out.
NO_REPORT = Report(summary="[The representative gave no report.]")


def representative_phase(
    stage: Stage, number: int, budget: int, lab: Laboratory, relaxer: Relaxer, before: Ledger
) -> Ledger:
    """Each representative works from the ledger as of the phase's start, on a fixed share."""
    roster, members = stage.roster, stage.roster.representatives
    left = budget - len(before.charged)
    share = dict(zip(members, shares(left, len(members), number, stage.design.phases), strict=True))
    domain_of = {member.name: member.domain.name for member in members}
    portfolio = tuple(before.evidence())
    last = number == stage.design.phases

    def work(member: Member) -> tuple[Report, Workbench]:
        others = () if last else tuple(m.domain.name for m in members if m != member)
        turn = stage.turn(
            member, "phase", budget=share[member], portfolio=portfolio, other_domains=others
        )
        assignment = Assignment(
            agent=member.name,
            domain=member.domain.name,
            phase=number,
            share=share[member],
            message_ids=turn.causes(),
            questions={
                m.message_id: domain_of[m.sender] for m in turn.inbox if m.kind == "question"
            },
            other_domains=others,
        )
        bench = Workbench(lab, relaxer, before, assignment)
        tools: CallTool = partial(call_tool, bench)
        if isinstance(stage.backend, PaidBackend):
            tools = JournalledTools(stage.backend.journal, turn, bench, stage.config.replay)
        report = stage.attend(turn, len(members), lambda t: stage.backend.represent(t, tools))
        return report or NO_REPORT, bench

    done = dict(zip(members, stage.concurrently(work, members), strict=True))
    ledger = before.joined([bench.additions() for _, bench in done.values()])
    evidence = ledger.evidence()
    feedback_follows = stage.design.after(stage.name) == "feedback"
    stage.publish(
        stage.name,
        "evidence",
        [(member, report) for member, (report, _) in done.items()],
        lambda member: roster.domain_of(member) if feedback_follows else [],
        lambda member: [item for item in evidence if item.agent == member.name],
    )
    for member, (_, bench) in done.items():
        for letter in bench.letters:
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


def run_phase(
    stage: Stage,
    number: int,
    budget: int,
    lab: Laboratory,
    earlier_ledger: StrPath | None,
    workers: Workers,
    ledger_file: StrPath,
    submissions_file: StrPath,
) -> None:
    before = read_json(earlier_ledger, "ledger", Ledger) if earlier_ledger else Ledger()
    with workers.relaxer(lab.references.potential, lab.references.settings) as relaxer:
        ledger = representative_phase(stage, number, budget, lab, relaxer, before)
    write_json(ledger_file, "ledger", ledger)
    write_jsonl(submissions_file, "submissions", ledger.submissions.values())
