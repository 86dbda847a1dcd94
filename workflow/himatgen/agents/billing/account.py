"""A run's account of its model calls: one line when a call starts, and one when it ends."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal

from himatgen.agents.billing.tokens import cost
from himatgen.agents.journal import Reply, bought_under, unplaced_replies
from himatgen.config.agents import Price
from himatgen.storage import Record, read_json, stamp, unstamp

FOLDER = "spending"
Prices = Mapping[str, Price]


class Charge(Record):
    """An `open` or `lost` call carries the most that it could have cost."""

    call_id: str
    job: str
    trajectory: str  # task/method/replicate
    stage: str
    agent: str
    model: str
    state: Literal["open", "answered", "refused", "lost"]
    input: int
    output: int
    cached: int | None = None
    reasoning: int | None = None


class PriceList(Record):
    prices: dict[str, Price]


class Spent(Record):
    calls: int  # those that were, or may have been, billed
    tokens: int
    cost: float | None
    unanswered_tokens: int  # the part of `tokens` that is the worst case of open and lost calls


class Tally:
    """Sums by model. Prices are applied last, so a corrected price corrects the whole account."""

    def __init__(self, charges: Iterable[Charge] = ()) -> None:
        self._sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for charge in charges:
            self.add(charge)

    def add(self, charge: Charge) -> None:
        if charge.state != "refused":
            self._sums[charge.model].update(
                calls=1,
                input=charge.input,
                output=charge.output,
                cached=min(charge.cached or 0, charge.input),
                unanswered=0 if charge.state == "answered" else charge.input + charge.output,
            )

    def spent(self, prices: Prices, plus: Iterable[Charge] = ()) -> Spent:
        sums = [*self._sums.items(), *Tally(plus)._sums.items()]

        def priced(model: str, n: Counter[str]) -> float:
            # A model that has left the config counts as the dearest one in it.
            rates = [prices[model]] if model in prices else prices.values()
            return max(cost(rate, n["input"], n["output"], n["cached"]) for rate in rates)

        return Spent(
            calls=sum(n["calls"] for _, n in sums),
            tokens=sum(n["input"] + n["output"] for _, n in sums),
            cost=sum(priced(model, n) for model, n in sums) if prices else None,
            unanswered_tokens=sum(n["unanswered"] for _, n in sums),
        )


class CallLog:
    """Anyone may read it at any time. A writer must hold the lock, and have read to the end."""

    def __init__(self, run_folder: Path) -> None:
        self.path = run_folder / FOLDER / "calls.jsonl"
        self._offset = 0

    def news(self) -> list[Charge]:
        """The whole lines since the last reading."""
        if not self.path.exists():
            return []
        with self.path.open("rb") as file:  # Opened anew, which is when NFS looks for changes.
            file.seek(self._offset)
            lines = [line for line in file if line.endswith(b"\n")]
        at_start, self._offset = self._offset == 0, self._offset + sum(map(len, lines))
        if at_start and lines:
            unstamp(self.path, "calls", json.loads(lines.pop(0)))
        return [Charge.model_validate_json(line) for line in lines]

    def append(self, charge: Charge) -> None:
        rows = [*([] if self._offset else [stamp("calls")]), charge.model_dump(mode="json")]
        with self.path.open("ab") as file:
            file.truncate(self._offset)  # A killed writer may have left half a line.
            file.write("".join(json.dumps(row) + "\n" for row in rows).encode())
            file.flush()
            os.fsync(file.fileno())


def charges_before_the_log(run_folder: Path) -> Iterator[Charge]:
    """Release 0.1.0 kept no account, but its journals say what each reply took."""
    for journal in sorted(run_folder.glob("trajectories/*/*/*/journal")):
        model = (bought_under(journal) or {}).get("agents.model", "")
        for path in unplaced_replies(journal):
            reply = read_json(path, "reply", Reply)
            yield Charge(
                call_id=str(path),
                job="",
                trajectory="/".join(journal.parts[-4:-1]),
                stage=path.parent.name,
                agent="",
                model=model,
                state="answered",
                input=reply.input_tokens or 0,
                output=reply.output_tokens or 0,
            )


def charges(run_folder: Path) -> list[Charge]:
    """Each call as it last stood."""
    logged = {charge.call_id: charge for charge in CallLog(run_folder).news()}
    return [*charges_before_the_log(run_folder), *logged.values()]


def spent_so_far(run_folder: Path) -> Spent:
    """At the prices of the latest job. It takes no lock, and calls in flight count in full."""
    path = run_folder / FOLDER / "prices.json"
    prices = read_json(path, "prices", PriceList).prices if path.exists() else {}
    return Tally(charges(run_folder)).spent(prices)
