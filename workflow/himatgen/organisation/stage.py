"""What all stages share: handing each agent its turn, and storing what it says."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path
from typing import Any, TypeVar

from himatgen.agents.backend import Absent, Backend, PaidBackend, Step, Turn
from himatgen.agents.backends import open_backend, role_at
from himatgen.agents.billing.tokens import Tokens
from himatgen.agents.briefing import Briefing
from himatgen.agents.journal import Unplaced
from himatgen.agents.messages import Kind, Message, Report
from himatgen.agents.settings import content_settings
from himatgen.config import AgentsConfig
from himatgen.errors import HimatgenError
from himatgen.organisation.roster import Member, Roster
from himatgen.organisation.schedule import DESIGNS, HIMATGEN, Design
from himatgen.progress import Progress, say
from himatgen.storage import Record, StrPath, digest, read_json, read_jsonl, write_json, write_jsonl
from himatgen.tools.ledger import Evidence

T = TypeVar("T")


class TooManyAbsent(HimatgenError):
    def __init__(self, step: Step, text: str) -> None:
        super().__init__(text)
        self.step = step


class Absence(Record):
    agent: str
    step: Step
    reason: str


class Usage(Record):
    stage: str
    backend: str
    model: str | None
    researchers: int
    seconds: float
    tokens: Tokens | None
    by_agent: dict[str, Tokens] | None = None
    absent: tuple[Absence, ...] = ()


def read_messages(paths: Iterable[StrPath]) -> list[Message]:
    return [message for path in paths for message in read_jsonl(path, "messages", Message)]


def deliveries(messages: Iterable[Message]) -> Counter[Kind]:
    return Counter(message.kind for message in messages if message.kind != "note")


class Stage:
    def __init__(
        self,
        name: str,
        briefing: Briefing,
        earlier: Sequence[Message],
        backend: Backend,
        config: AgentsConfig,
        researchers: int,
        seed: int,
        design: Design = HIMATGEN,
    ) -> None:
        self.name, self.briefing, self.backend = name, briefing, backend
        self.design, self.roster = design, Roster(researchers, design.one_agent)
        self.sent: list[Message] = []
        self.absent: list[Absence] = []
        self.config, self._seed = config, seed
        self._addressed: defaultdict[str, list[Message]] = defaultdict(list)
        for message in earlier:
            self._addressed[message.recipient].append(message)
        self._lock = threading.Lock()
        self._start = time.monotonic()

    @classmethod
    def open(
        cls,
        name: str,
        briefing: StrPath,
        earlier: Iterable[StrPath],
        config: AgentsConfig,
        settings: dict[str, Any],
        replicate: int,
        journal: StrPath,
        run_folder: StrPath,
    ) -> "Stage":
        told = read_json(briefing, "briefing", Briefing)
        content = {} if config.replay else content_settings(told)
        backend = open_backend(config, name, Path(journal), settings | content, Path(run_folder))
        seed = int(digest([settings["seed"], told.task.name, replicate])[:7], 16)
        messages = read_messages(earlier)
        return cls(
            name,
            told,
            messages,
            backend,
            config,
            settings["researchers"],
            seed,
            DESIGNS[settings.get("method", HIMATGEN.name)],
        )

    def turn(self, member: Member, step: Step, **extras: Any) -> Turn:
        """An agent's own notes, and all that was addressed to it since it last spoke."""
        memory: list[Message] = []
        inbox: list[Message] = []
        for message in self._addressed[member.name]:
            if message.kind == "note":
                memory.append(message)
                inbox.clear()
            else:
                inbox.append(message)
        return Turn(
            briefing=self.briefing,
            agent=member.name,
            seat=member.seat,
            domain=member.domain,
            stage=self.name,
            step=step,
            seed=self._seed,
            design=None if self.design == HIMATGEN else self.design.name,
            memory=tuple(memory),
            inbox=tuple(inbox),
            **extras,
        )

    def concurrently(self, work: Callable[[Member], T], members: Sequence[Member]) -> list[T]:
        """Results come back in the roster's order, whoever finishes first."""
        progress = Progress(f"{self.briefing.task.name} {self.name}, agents", len(members))

        errors: list[BaseException] = []

        def fail(error: BaseException) -> None:
            errors.append(error)
            if isinstance(self.backend, PaidBackend):
                self.backend.halt()

        def counted(member: Member, last_pass: bool) -> None:
            try:
                if not errors and member not in results:
                    results[member] = work(member)
                    progress.advance()
            except Exception as error:
                if last_pass or not isinstance(error, Unplaced):
                    fail(error)

        results: dict[Member, T] = {}
        # Leaving the pool waits for the calls in flight, whose replies are paid for.
        with ThreadPoolExecutor(self.config.concurrency) as pool:
            try:
                for last_pass in (False, True):
                    list(pool.map(counted, members, repeat(last_pass)))
            except BaseException as error:  # Ctrl-C
                fail(error)
        if errors:
            if isinstance(errors[0], TooManyAbsent) and isinstance(self.backend, PaidBackend):
                self.backend.excuse(errors[0].step)
            raise errors[0]
        return [results[member] for member in members]

    def attend(self, turn: Turn, speakers: int, speak: Callable[[Turn], Report]) -> Report | None:
        """None for an absent agent. No one, and no rule, speaks in its place."""
        try:
            return speak(turn)
        except Absent as error:
            reason = str(error)
        say(f"{turn.agent} is absent from {self.name}: {reason}")
        with self._lock:
            self.absent.append(Absence(agent=turn.agent, step=turn.step, reason=reason))
            count = sum(absence.step == turn.step for absence in self.absent)
        if count / speakers > self.config.max_absent_share:
            raise TooManyAbsent(
                turn.step,
                f"{count} of {speakers} agents are absent from {self.name}, which is more than "
                f"`agents.max_absent_share`. The last was {turn.agent}: {reason}. Check that the "
                "server enforces JSON schemas and, unless `agents.tool_calls` is `structured`, "
                "that it supports tool calls. Run again to give them new tries.",
            )
        return None

    def send(
        self,
        message_id: str,
        kind: Kind,
        sender: Member,
        recipients: Iterable[Member],
        report: Report,
        evidence: Iterable[Evidence] = (),
        in_reply_to: str | None = None,
    ) -> None:
        shown = tuple(evidence)
        copies = [
            Message(
                message_id=message_id,
                stage=self.name,
                kind=kind,
                sender=sender.name,
                recipient=recipient.name,
                written_by=self.backend.name,
                report=report,
                evidence=shown,
                in_reply_to=in_reply_to,
            )
            for recipient in recipients
        ]
        self.sent += copies
        for message in copies:
            self._addressed[message.recipient].append(message)

    def publish(
        self,
        label: str,
        kind: Kind,
        reports: Sequence[tuple[Member, Report]],
        audience: Callable[[Member], Iterable[Member]],
        evidence: Callable[[Member], Iterable[Evidence]] = lambda member: (),
    ) -> None:
        # Notes first: an agent's note marks the end of what it has read.
        for member, report in reports:
            self.send(f"{label}/{member.name}", "note", member, [member], report)
        for member, report in reports:
            name = f"{label}/{member.name}"
            self.send(name, kind, member, audience(member), report, evidence(member))

    def save(self, messages: StrPath, usage: StrPath) -> None:
        write_jsonl(messages, "messages", self.sent)
        backend = self.backend
        spent = Usage(
            stage=self.name,
            backend=self.config.backend,
            model=self.config.model_for(role_at(self.name)),
            researchers=len(self.roster.researchers),
            seconds=round(time.monotonic() - self._start, 2),
            tokens=backend.tokens(),
            by_agent=backend.tokens_by_agent() if isinstance(backend, PaidBackend) else None,
            absent=tuple(sorted(self.absent, key=lambda absence: (absence.step, absence.agent))),
        )
        write_json(usage, "usage", spent)
