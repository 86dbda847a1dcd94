"""Shows a run as it goes: the stages, the relaxations done, the best find and the time left."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.text import Text

from himatgen.runtime.activity import Activity, read_activities
from himatgen.runtime.plan import Plan

REFRESH_S = 0.5
MAX_SHARE_OF_A_CORE = 0.01
LINE_INTERVAL_S = 15.0  # where the output is no terminal
STAGES_SHOWN = 4
MIN_SHARE_FOR_ESTIMATE = 0.05


def rough_costs(plan: Plan) -> dict[str, float]:
    """Of one job of a rule, in relaxations; 1 for the rest. They serve only the time left."""
    config = plan.config
    return {
        "relax_references": 20,
        "representative_phase": config.relaxation_budget / 3,
        # The agents have relaxed most of what they submit.
        "relax": config.compute.shard_size / (1 if plan.imports else 10),
        "audit": 1 + 6 * config.audit.budget,
    }


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")


def _stage(activity: Activity) -> str:
    count = f": {activity.label} {activity.done}/{activity.total}" if activity.total else ""
    return activity.log.removeprefix("logs/").removesuffix(".log") + count


def progress_lines(
    activities: list[Activity],
    unfinished: Mapping[str, str],
    costs: Mapping[str, float],
    elapsed_s: float,
) -> list[str]:
    """`unfinished` gives the rule of each job that is running or waiting, by its log."""
    running = [activity for activity in activities if activity.running]
    ended = [a for a in activities if not a.running and a.log not in unfinished]
    begun = sum(costs.get(a.rule, 1) * a.done / a.total for a in running if a.total)
    done = begun + sum(costs.get(activity.rule, 1) for activity in ended)
    left = max(sum(costs.get(rule, 1) for rule in unfinished.values()) - begun, 0)
    parts = [
        f"{len(ended)}/{len(ended) + len(unfinished)} jobs",
        f"{sum(activity.relaxations for activity in activities)} relaxations",
    ]
    if finds := [activity.best for activity in activities if activity.best]:
        best = min(finds, key=lambda find: find.e_above_hull)
        parts.append(f"lowest {best.formula} at {best.e_above_hull:+.3f} eV/atom")
    parts.append(f"{_clock(elapsed_s)} gone")
    if left and done > MIN_SHARE_FOR_ESTIMATE * (done + left):
        parts.append(f"about {_clock(elapsed_s * left / done)} left")
    stages = list(map(_stage, running[:STAGES_SHOWN]))
    more = [f"and {len(running) - STAGES_SHOWN} more"] if len(running) > STAGES_SHOWN else []
    return [", ".join(parts), *stages, *more]


class Display:
    def __init__(self, plan: Plan, unfinished: Callable[[], Mapping[str, str]]) -> None:
        self._plan, self._unfinished = plan, unfinished
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._start = self._last_line = time.monotonic()
        self._shown: Counter[str] = Counter()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def _look(self) -> list[str]:
        activities = read_activities(self._plan.folder)
        for activity in activities:
            for message in activity.messages[self._shown[activity.log] :]:
                self._console.print(message)
            self._shown[activity.log] = len(activity.messages)
        elapsed_s = time.monotonic() - self._start
        return progress_lines(activities, self._unfinished(), rough_costs(self._plan), elapsed_s)

    def _watch(self) -> None:
        with Live(console=self._console, auto_refresh=False, transient=True) as live:
            pause = REFRESH_S
            while not self._stop.wait(pause):
                start, lines = time.thread_time(), self._look()
                pause = max(REFRESH_S, (time.thread_time() - start) / MAX_SHARE_OF_A_CORE)
                if self._console.is_terminal:
                    text = Text("\n  ".join(lines), no_wrap=True, overflow="ellipsis")
                    live.update(text, refresh=True)
                elif time.monotonic() - self._last_line >= LINE_INTERVAL_S:
                    self._last_line = time.monotonic()
                    self._console.print("; ".join(lines))
            self._look()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
