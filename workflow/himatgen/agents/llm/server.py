"""Buys one reply: within the cap, through passing faults, and never after the job has halted."""

import json
import random
import threading
import time
from collections.abc import Callable

import openai

from himatgen import progress
from himatgen.agents.billing.meter import Meter
from himatgen.agents.journal import Reply
from himatgen.agents.llm.apis import APIS, Json, Request
from himatgen.agents.llm.connection import Connection
from himatgen.agents.llm.faults import Fault, fault_of
from himatgen.agents.settings import require_cap
from himatgen.config.agents import AgentsConfig
from himatgen.errors import HimatgenError

FIRST_BACKOFF_S = 1.0
MAX_BACKOFF_S = 60.0
MAX_RETRY_AFTER_S = 600.0
CAP_POLL_S = 0.05
TEMPLATE_TOKENS = 1000  # for what a server's chat template adds to the request's own text
PING = Request([{"role": "user", "content": "Reply with the word OK."}])
PING_TOKENS = 16
# What a body that is no JSON, or JSON of another shape, raises on its way to a Reply.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)


class Absent(Exception):
    """One agent keeps failing, on a server that works. The text says how."""


class Halted(HimatgenError):
    """Another agent's error is ending the job."""


def most_input_tokens(body: Json, unseen_tokens: int) -> int:
    """No token is shorter than a byte, and escaped JSON is no shorter than its UTF-8."""
    return len(json.dumps(body)) + unseen_tokens + TEMPLATE_TOKENS


class Server:
    def __init__(self, config: AgentsConfig, model: str, meter: Meter) -> None:
        self.api, self.model = APIS[config.api], model
        self._config, self._meter = config, meter
        self._halted, self._lock = threading.Event(), threading.Lock()
        self._connection: Connection | None = None
        self._quiet_until = 0.0

    def halt(self) -> None:
        self._halted.set()

    def _wait(self, seconds: float) -> None:
        if self._halted.wait(seconds):
            raise Halted("The job was stopped. The replies so far are kept.")

    def _connect(self) -> Connection:
        """Only now, so that a job with nothing to buy needs no key and no cap."""
        with self._lock:
            if self._connection is None:
                require_cap(self._config)
                self._connection = Connection(self._config, self._config.timeout_s)
            return self._connection

    def ask(self, agent: str, request: Request, keep: Callable[[Reply], None]) -> None:
        """Hands the reply to `keep` the moment it arrives.

        A request that keeps failing is its agent's trouble only if the server answers a trivial
        one before and after a whole round of tries. Otherwise it is an outage, and the job stops.
        """
        small = self._config.model_copy(update={"max_output_tokens": PING_TOKENS})
        for _ in range(2):
            if (fault := self._retrying(agent, request, self._config, keep)) is None:
                return
            if fault.kind == "busy" or self._retrying(agent, PING, small, lambda _: None):
                raise self._failure(fault)
            reason = f"its request kept failing: {fault.text} {fault.remedy}"
        raise Absent(reason)

    def _failure(self, fault: Fault) -> HimatgenError:
        return HimatgenError(
            f"The model server at {self._config.url} failed: {fault.text} {fault.remedy} "
            "The replies so far are kept; run again to go on."
        )

    def _retrying(
        self, agent: str, request: Request, config: AgentsConfig, keep: Callable[[Reply], None]
    ) -> Fault | None:
        tries = 0
        while fault := self._try(agent, request, config, keep):
            asked_s = fault.retry_after_s or 0.0
            if fault.kind == "fatal" or asked_s > MAX_RETRY_AFTER_S:
                raise self._failure(fault)
            if (tries := tries + 1) > config.retries:
                return fault
            backoff_s = min(FIRST_BACKOFF_S * 2 ** (tries - 1), MAX_BACKOFF_S)
            wait_s = max(asked_s, backoff_s * random.uniform(0.5, 1))
            if fault.kind == "busy":  # A rate limit is the account's, so every agent waits.
                self._quiet_until = max(self._quiet_until, time.monotonic() + asked_s)
            if wait_s >= 5:
                progress.say(f"{agent}: {fault.text} Trying again in {wait_s:.0f} s.")
            self._wait(wait_s)
        return None

    def _try(
        self, agent: str, request: Request, config: AgentsConfig, keep: Callable[[Reply], None]
    ) -> Fault | None:
        connection = self._connect()
        body = {"model": self.model, **self.api.body(request, config)}
        most = most_input_tokens(body, request.unseen_tokens), config.max_output_tokens or 0
        self._wait(max(0.0, self._quiet_until - time.monotonic()))
        while (call := self._meter.reserve(agent, self.model, *most)) is None:
            self._wait(CAP_POLL_S)
        outcome: Json = {"state": "lost"}
        try:
            try:
                reply = self.api.reply(connection.post(self.api.path, body))
            except (openai.APIError, *UNREADABLE) as error:
                fault = fault_of(error, connection.hidden(str(error)))
                if not fault.billed:
                    outcome = {"state": "refused", "input": 0, "output": 0}
                return fault
            keep(reply)
            if reply.input_tokens is not None and reply.output_tokens is not None:
                outcome = {"state": "answered", **reply.counts()}
        finally:
            self._meter.settle(call, **outcome)
        used = reply.input_tokens or 0, reply.output_tokens or 0
        if config.cap.is_set and (used[0] > most[0] or used[1] > most[1]):
            raise HimatgenError(
                f"The server billed {used[0]:,} tokens in and {used[1]:,} out for a call that "
                f"could take {most[0]:,} and {most[1]:,}, so the cap cannot be kept. If it ignores "
                "the limit on a reply's length, try `agents.max_tokens_field: max_tokens`."
            )
        return None
