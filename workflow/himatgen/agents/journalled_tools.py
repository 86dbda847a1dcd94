"""Keeps each tool result with its effects, so that a restart need not run the tool again.

A GPU, a newer release or an online search might answer differently, and the model's later replies
would then speak of results that the ledger does not hold.
"""

from himatgen.agents.backend import Turn
from himatgen.agents.journal import Journal, read_if_kept
from himatgen.errors import HimatgenError
from himatgen.storage import Record, digest, write_json
from himatgen.tools.catalogue import call_tool
from himatgen.tools.workbench import Effects, Result, Workbench


class ToolEntry(Record):
    call: str  # the hash of the tool's name and arguments
    result: Result
    effects: Effects


class JournalledTools:
    def __init__(self, journal: Journal, turn: Turn, bench: Workbench, replay: bool) -> None:
        self._journal, self._turn, self._bench, self._replay = journal, turn, bench, replay
        self._calls = 0

    def __call__(self, name: str, arguments: str) -> Result:
        self._calls += 1
        path = self._journal.path(self._turn, "tool", self._calls)
        call = digest([name, arguments])
        remedy = "It holds a tool's result. Deleting it runs that tool again, and buys no reply."
        if entry := read_if_kept(path, "tool_result", ToolEntry, remedy):
            if entry.call != call:
                raise HimatgenError(
                    f"{path} is the result of another call than the model made, so files are "
                    "missing from this journal. Restore them, or name a new `run`."
                )
            self._bench.restore(entry.effects)
            return entry.result
        if self._replay:
            raise HimatgenError(f"There is no {path} to replay. Set `agents.replay: false`.")
        before = self._bench.effects()
        result = call_tool(self._bench, name, arguments)
        entry = ToolEntry(call=call, result=result, effects=self._bench.effects(before))
        write_json(path, "tool_result", entry)
        return result
