"""Keeps each model reply before it is used, so that a restarted job does not buy it again."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from himatgen.errors import HimatgenError
from himatgen.storage import Record, digest, read_json, write_json


class ToolCall(Record):
    call_id: str
    name: str
    arguments: str


class Reply(Record):
    text: str
    tool_calls: tuple[ToolCall, ...]
    items: tuple[dict[str, Any], ...]  # the reply as the server wants it back in the next request
    input_tokens: int | None
    output_tokens: int | None


class _Settings(Record):
    settings: dict[str, Any]


class Journal:
    """One file for each reply, named by the hash of its request."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        refuse_to_pay_again(folder, settings)
        self._folder, self._settings = folder, settings

    def reply(self, stage: str, request: Any, ask: Callable[[], Reply]) -> tuple[Reply, bool]:
        """The reply to a request, and whether the server had to be asked."""
        path = self._folder / stage / f"{digest(request)}.json"
        if path.exists():
            return read_json(path, "reply", Reply), False
        reply = ask()
        write_json(path, "reply", reply)
        # Only now: a mistyped model that never answered must not tie up the run's name.
        if not (marker := self._folder / "settings.json").exists():
            write_json(marker, "journal", _Settings(settings=self._settings))
        return reply, True


def refuse_to_pay_again(folder: Path, settings: dict[str, Any]) -> None:
    """Stop if the replies in this journal were bought under other settings."""
    if not (marker := folder / "settings.json").exists():
        return
    before = read_json(marker, "journal", _Settings).settings
    changes = [
        f"{key} was {value!r} and is now {settings[key]!r}"
        for key, value in before.items()
        if key in settings and value != settings[key]
    ]
    if changes:
        raise HimatgenError(
            f"{folder} holds model replies that this config would discard: {'; '.join(changes)}. "
            "Restore the settings, or name a new `run`. To judge the same candidates differently, "
            "change `thresholds` or `screening` instead."
        )
