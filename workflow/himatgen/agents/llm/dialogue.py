"""One agent's exchanges at one step: replayed as far as the journal goes, and bought from there."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from himatgen.agents.backend import Turn
from himatgen.agents.billing.tokens import Tokens
from himatgen.agents.journal import Journal, JournalEntry, Reply
from himatgen.agents.llm.apis import Request
from himatgen.agents.llm.server import Absent, Server
from himatgen.config.agents import AgentsConfig
from himatgen.config.fields import describe_errors
from himatgen.errors import HimatgenError
from himatgen.storage import digest

T = TypeVar("T")

CHARACTERS_PER_TOKEN = 3.0  # until the server has counted one of this agent's prompts
REPLY_SHARE = 0.125  # of the context, kept free where no limit on a reply is set
MAX_QUOTED = 2000


def complaint(error: ValueError) -> str:
    if isinstance(error, ValidationError):
        return "; ".join(describe_errors(error)[:10])[:MAX_QUOTED]
    return str(error)


def characters(request: Request) -> int:
    return request.characters(per_unseen_token=CHARACTERS_PER_TOKEN)


def situation(turn: Turn) -> str:
    """Names what the agent had from others, by fields that no release renders differently."""
    heard = [
        (m.message_id, m.report.model_dump(mode="json", exclude_defaults=True))
        for m in (*turn.memory, *turn.inbox)
    ]
    built = [(item.structure_id, item.formula) for item in turn.computed]
    return digest([heard, built, turn.budget])[:16]


class Dialogue:
    def __init__(self, config: AgentsConfig, server: Server, journal: Journal, turn: Turn) -> None:
        self.turn = turn
        self.used: list[Tokens] = []
        self._config, self._server, self._journal = config, server, journal
        self._situation, self._entries = situation(turn), 0
        # Release 0.3.0 had no shifts. What was said without the earlier ones does not rest on them.
        self._answered = self._situation, situation(turn.model_copy(update={"earlier_shifts": ()}))
        self._absence: tuple[Path, JournalEntry] | None = None
        self._accepted: tuple[Path, JournalEntry]
        self._characters_per_token = CHARACTERS_PER_TOKEN
        reply_tokens = config.max_output_tokens or int(REPLY_SHARE * config.context_tokens)
        self._room = config.context_tokens - reply_tokens

    def _tokens(self, request: Request) -> int:
        return int(characters(request) / self._characters_per_token)

    def fits(self, request: Request) -> bool:
        return self._tokens(request) <= self._room

    def ask(self, request: Callable[[], Request], parse: Callable[[Reply], T]) -> T:
        """The next valid reply. `parse` raises ValueError for any other."""
        rejected: list[tuple[Reply, str]] = []
        while True:
            self._entries += 1
            turn = self.turn
            path = self._journal.path(turn, turn.step, self._entries)
            entry = self._journal.read(path) or self._new_entry(path, request, rejected)
            if entry.situation not in self._answered:
                raise HimatgenError(
                    f"{path} answers other messages than {turn.agent} now has, so an earlier stage "
                    "was changed or lost its journal. Restore that, or name a new `run`."
                )
            if (reply := entry.reply) is None:
                if not entry.excused:
                    self._absence = path, entry
                    raise Absent(entry.absent)
                rejected.clear()
                continue
            if entry.request_characters and reply.input_tokens:
                measured = 0.95 * entry.request_characters / reply.input_tokens
                self._characters_per_token = min(CHARACTERS_PER_TOKEN, measured)
            try:
                parsed = parse(reply)
            except ValueError as error:
                cut = "it was cut off at the limit on its length (agents.max_output_tokens)"
                rejected.append((reply, cut if reply.cut_off else complaint(error)))
                self.used.append(Tokens(calls=1, invalid=1, **reply.counts()))
            else:
                self.used.append(Tokens(calls=1, invalid=0, **reply.counts()))
                self._accepted = path, entry
                return parsed

    def faults(self, check: Callable[[], dict[int, str]]) -> dict[int, str]:
        """Of the reply that `ask` gave last. They are kept, as a later check might find others."""
        path, entry = self._accepted
        if entry.faults is not None:
            return entry.faults
        faults = check()
        if not self._config.replay:
            self._journal.write(path, entry.model_copy(update={"faults": faults}))
        return faults

    def _new_entry(
        self, path: Path, request: Callable[[], Request], rejected: list[tuple[Reply, str]]
    ) -> JournalEntry:
        if self._config.replay:
            raise HimatgenError(
                f"There is no {path} to replay, so that run did not finish or its journal is not "
                "whole. Set `agents.replay: false` to buy the rest."
            )
        try:
            if len(rejected) > self._config.repairs:
                raise Absent(f"no valid reply in {len(rejected)} tries: {rejected[-1][1]}")
            self._buy(path, self._repairing(request(), *rejected[-1]) if rejected else request())
        except Absent as reason:
            self._journal.write(path, JournalEntry(situation=self._situation, absent=str(reason)))
        entry = self._journal.read(path)
        assert entry is not None
        return entry

    def _repairing(self, request: Request, reply: Reply, fault: str) -> Request:
        def quoting(text: str) -> Request:
            said = {"role": "assistant", "content": text}  # Some chat templates need both roles.
            why = {"role": "user", "content": f"Your reply could not be used: {fault}. Try again."}
            return replace(request, history=[*request.history, said, why])

        whole = quoting(reply.text or "(no text)")
        if len(reply.text) <= MAX_QUOTED and self.fits(whole):
            return whole
        return quoting("(a reply that is too long to repeat)")

    def _buy(self, path: Path, request: Request) -> None:
        if not self.fits(request):
            raise HimatgenError(
                f"The prompt of {self.turn.agent} at {self.turn.stage} takes about "
                f"{self._tokens(request):,} tokens, and `agents.context_tokens` leaves "
                f"{self._room:,} beside the reply. Nothing was cut. Use a larger context, or lower "
                "`agents.max_output_tokens`; in a new `run`, fewer `researchers` or `agents.tools`."
            )

        def keep(reply: Reply) -> None:
            entry = JournalEntry(
                situation=self._situation,
                reply=reply,
                request=digest([request.history, request.schema, request.tools]),
                request_characters=characters(request),
                faults=None,
            )
            self._journal.write(path, entry)

        self._server.ask(self.turn.agent, request, keep)

    def excuse(self) -> None:
        if self._absence and not self._config.replay:
            path, entry = self._absence
            self._journal.write(path, entry.model_copy(update={"excused": True}))
