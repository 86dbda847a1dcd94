"""Asks an online service for JSON: one request at a time, paced, and within a deadline.

urllib3's own retries are not used. They know no overall deadline, and what one thread learns
from `Retry-After` would not hold back the others.
"""

import json
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

import requests
from pydantic import BaseModel, ValidationError
from urllib3.exceptions import HTTPError

DEADLINE_S = 60.0  # for one search, with its wait in the queue
REST_S = 1.0  # after a failure, unless the service names a time
ATTEMPTS = 3
MAX_REPLY_BYTES = 5_000_000
_CAUSES = {
    **dict.fromkeys(range(300, 400), "it redirected the request, and redirects are not followed"),
    401: "it refused the key",
    403: "it refused the key or this address",
    429: "its rate limit or daily allowance is used up",
}

Query = Mapping[str, str | int]
Reply = TypeVar("Reply", bound=BaseModel)


class Unavailable(Exception):
    """The service gave no usable answer. The message holds none of its text, and no key."""


@dataclass
class _Queue:
    turn: threading.Lock = field(default_factory=threading.Lock)
    not_before: float = 0.0
    replies: dict[str, Any] = field(default_factory=dict)


_QUEUES: dict[str, _Queue] = {}  # by address, for all threads of the process


class Search:
    """The requests of one search. The key goes in a header, since proxies log addresses."""

    def __init__(
        self, host: str, route: str, pause_s: float, key: str = "", header: str = ""
    ) -> None:
        self._url, self._pause_s, self._key = f"{host.rstrip('/')}/{route}", pause_s, key
        self._headers = {"User-Agent": "HiMatGen", "Accept": "application/json"}
        if key:
            self._headers[header or "Authorization"] = key if header else f"Bearer {key}"
        self._queue = _QUEUES.setdefault(self._url, _Queue())
        self._deadline = time.monotonic() + DEADLINE_S

    def get(self, query: Query, form: type[Reply]) -> Reply:
        """The reply to a query. One that was answered is not sent again."""
        name, replies = json.dumps(query, sort_keys=True), self._queue.replies
        reply: Future[Reply] = Future()

        def work() -> None:
            try:
                with self._queue.turn:
                    if name not in replies:
                        replies[name] = form.model_validate_json(self._ask(query))
                reply.set_result(replies[name])
            except Exception as error:
                reply.set_exception(error)

        # A socket's timeout bounds neither the name look-up nor a reply that trickles in.
        if name not in replies:
            threading.Thread(target=work, daemon=True).start()
        try:
            return replies.get(name) or reply.result(_left(self._deadline))
        except (TimeoutError, requests.Timeout):
            raise Unavailable("it did not answer in time") from None
        except ValidationError:
            raise Unavailable("its reply is not in the expected format") from None
        except (OSError, ValueError, HTTPError):
            raise Unavailable("it could not be reached") from None

    def _ask(self, query: Query) -> bytes:
        for _ in range(ATTEMPTS):
            if self._queue.not_before >= self._deadline:
                raise Unavailable("its rate limit allows no request for now")
            time.sleep(_left(self._queue.not_before))
            try:
                status, retry_after, body = self._request(query)
            finally:
                self._queue.not_before = time.monotonic() + self._pause_s
            if len(body) > MAX_REPLY_BYTES:
                raise Unavailable(f"its reply is larger than {MAX_REPLY_BYTES:,} bytes")
            if status == 200:
                # A server that echoes the key must not get it into a result.
                return body.replace(self._key.encode(), b"")
            if status != 429 and status < 500:
                break
            rest_s = min(float(retry_after), 86_400) if retry_after.isdecimal() else REST_S
            self._queue.not_before += rest_s
        raise Unavailable(f"{_CAUSES.get(status, 'it failed')} (HTTP {status})")

    def _request(self, query: Query) -> tuple[int, str, bytes]:
        if not (left_s := _left(self._deadline)):
            raise TimeoutError
        with requests.get(
            self._url,
            params=query,
            headers=self._headers,
            auth=lambda request: request,  # or requests would send a password from ~/.netrc
            timeout=left_s,
            allow_redirects=False,  # requests would carry MP's key header to the new host
            stream=True,
        ) as response:
            body = response.raw.read(MAX_REPLY_BYTES + 1, decode_content=True)
            return response.status_code, response.headers.get("Retry-After", ""), body


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.0)
