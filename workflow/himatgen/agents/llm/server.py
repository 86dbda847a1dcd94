"""The connection to a model server: which key goes where, and what its errors mean."""

import os
from collections.abc import Sequence

import openai

from himatgen.agents.backend import Tokens, Turn
from himatgen.agents.journal import Journal, Reply
from himatgen.agents.llm.apis import APIS, Json
from himatgen.config import AgentsConfig
from himatgen.errors import HimatgenError

OPENAI_URL = "https://api.openai.com/v1"
MAX_RETRIES = 5  # The SDK backs off between them, and honours Retry-After.

_REMEDIES = {
    401: "Check the key; `agents.api_key_env` names the variable that holds it.",
    403: "Check that the key may use `agents.model`.",
    404: "Check `agents.model` and `agents.base_url`; some servers need `agents.api: chat`.",
    429: "Check the account's quota, or lower `agents.concurrency`.",
}


def _is_openai(config: AgentsConfig) -> bool:
    return (config.base_url or OPENAI_URL).rstrip("/") == OPENAI_URL


def api_key(config: AgentsConfig) -> str | None:
    """OpenAI's key goes to another server only if the config names its variable."""
    variable = config.api_key_env or ("OPENAI_API_KEY" if _is_openai(config) else None)
    if variable is None:
        return None
    if not (key := os.environ.get(variable, "").strip()):
        # A named variable is not repeated, in case the key itself was typed there.
        which = "that `agents.api_key_env` names" if config.api_key_env else variable
        raise HimatgenError(f"The environment variable {which} is empty. Export the API key in it.")
    return key


class Server:
    def __init__(self, config: AgentsConfig, journal: Journal) -> None:
        self.api = APIS[config.api]
        self._model, self._journal = config.model, journal
        self._url = config.base_url or OPENAI_URL
        self._key = api_key(config)
        # With no key or URL given, the SDK would take them from the environment.
        self._client = openai.OpenAI(
            api_key=self._key or "none",
            base_url=self._url,
            max_retries=MAX_RETRIES,
        )
        if not _is_openai(config):
            self._client.organization = self._client.project = self._client.admin_api_key = None
        self._replies: list[Reply] = []

    def ask(
        self, turn: Turn, history: Sequence[Json], schema: Json | None, tools: Sequence[Json]
    ) -> tuple[Reply, bool]:
        """The next reply in a conversation, and whether it is new rather than replayed."""
        body = {"model": self._model, **self.api.body(history, schema, tools)}
        reply, new = self._journal.reply(turn.stage, body, lambda: self._send(body))
        self._replies.append(reply)
        return reply, new

    def _send(self, body: Json) -> Reply:
        try:
            return self.api.send(self._client, body)
        except openai.APIError as error:
            said = str(error).replace(self._key, "[key]") if self._key else str(error)
            remedy = _REMEDIES.get(getattr(error, "status_code", 0), "")
            raise HimatgenError(
                f"The model server at {self._url} failed: {said} {remedy} "
                "The replies so far are kept; run again to go on."
            ) from None

    def tokens(self) -> Tokens:
        def total(counts: list[int | None]) -> int | None:
            return None if None in counts else sum(count or 0 for count in counts)

        return Tokens(
            calls=len(self._replies),
            input=total([reply.input_tokens for reply in self._replies]),
            output=total([reply.output_tokens for reply in self._replies]),
        )
