"""Asks an online service for JSON: one request at a time, paced, and within a deadline."""

import json
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

import requests
from pydantic import BaseModel

DEADLINE_S = 60.0  # for one search, with its wait in the queue
REST_S = 1.0  # after a failure, unless the service names a time
ATTEMPTS = 3
MAX_REPLY_MB = 5

Query = Mapping[str, str | int]
Reply = TypeVar("Reply", bound=BaseModel)


class Unavailable(Exception):
    """The service gave no usable answer. The message holds none of its text, and no key."""


@dataclass(frozen=True)
class Credential:
    header: str
    prefix: str
    key: str

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self.key:
            request.headers[self.header] = self.prefix + self.key
        return request

    def __repr__(self) -> str:
        return f"Credential({self.header})"


class Service:
    def __init__(self, url: str, pause_s: float) -> None:
        self._url, self._pause_s = url, pause_s
        self._turn = threading.Lock()
        self._not_before = 0.0
        self._replies: dict[str, Any] = {}

    def get(
        self, query: Query, credential: Credential, deadline: float, form: type[Reply]
    ) -> Reply:
        """The reply to a query. A repeated query is not sent again."""
        reply: Future[Reply] = Future()

        def work() -> None:
            try:
                reply.set_result(self._in_turn(query, credential, deadline, form))
            except Exception as error:
                reply.set_exception(error)

        # A socket's timeout bounds neither the name look-up nor a reply that trickles in.
        threading.Thread(target=work, daemon=True).start()
        try:
            return reply.result(_left(deadline))
        except TimeoutError:
            raise Unavailable("it did not answer in time") from None

    def _in_turn(
        self, query: Query, credential: Credential, deadline: float, form: type[Reply]
    ) -> Any:
        name = json.dumps(query, sort_keys=True)
        if name in self._replies:
            return self._replies[name]
        if not self._turn.acquire(timeout=_left(deadline)):
            raise TimeoutError
        try:
            if name not in self._replies:
                body = self._ask(query, credential, deadline)
                self._replies[name] = _parsed(body, credential, form)
            return self._replies[name]
        finally:
            self._turn.release()

    def _ask(self, query: Query, credential: Credential, deadline: float) -> bytes:
        for _ in range(ATTEMPTS):
            if self._not_before >= deadline:
                raise Unavailable("its rate limit allows no request for now")
            time.sleep(_left(self._not_before))
            try:
                status, retry_after, body = self._request(query, credential, deadline)
            except requests.Timeout:
                raise TimeoutError from None
            except (OSError, ValueError):
                raise Unavailable("it could not be reached") from None
            finally:
                self._not_before = time.monotonic() + self._pause_s
            if status == 200:
                return body
            if status != 429 and status < 500:
                break
            rest_s = min(float(retry_after), 86_400) if retry_after.isdecimal() else REST_S
            self._not_before += rest_s
        cause = {
            3: "it redirected the request, and redirects are not followed",
            401: "it refused the key",
            403: "it refused the key or this address",
            429: "its rate limit or daily allowance is used up",
        }
        raise Unavailable(
            f"{cause.get(status, cause.get(status // 100, 'it failed'))} (HTTP {status})"
        )

    def _request(
        self, query: Query, credential: Credential, deadline: float
    ) -> tuple[int, str, bytes]:
        with requests.get(
            self._url,
            params=query,
            headers={"User-Agent": "HiMatGen", "Accept": "application/json"},
            auth=credential,
            timeout=_left(deadline) + 0.01,
            allow_redirects=False,  # requests would carry MP's key header to the new host
            stream=True,
        ) as response:
            body = b""
            for chunk in response.iter_content(65_536):
                body += chunk
                if not _left(deadline):
                    raise requests.Timeout
                if len(body) > MAX_REPLY_MB * 1e6:
                    raise Unavailable(f"its reply is larger than {MAX_REPLY_MB} MB")
            return response.status_code, response.headers.get("Retry-After", ""), body


def _parsed(body: bytes, credential: Credential, form: type[Reply]) -> Reply:
    try:
        # A server that echoes the key must not get it into a result.
        return form.model_validate_json(body.replace(credential.key.encode(), b""))
    except ValueError:
        raise Unavailable("its reply is not in the expected format") from None


_SERVICES: dict[str, Service] = {}


def service(base_url: str, route: str, pause_s: float) -> Service:
    """The one queue that this process has for an address."""
    url = f"{base_url.rstrip('/')}/{route}"
    return _SERVICES.setdefault(url, Service(url, pause_s))


def new_deadline() -> float:
    return time.monotonic() + DEADLINE_S


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.0)
