"""Where a run stands, from the files in its folder. Any of them may appear or vanish meanwhile."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from himatgen.agents.billing.account import spent_so_far
from himatgen.errors import HimatgenError
from himatgen.organisation.schedule import STAGES
from himatgen.runtime.failures import failures_text
from himatgen.runtime.lock import is_running
from himatgen.runtime.manifest import MANIFEST, Manifest, PlannedTrajectory
from himatgen.screening.candidate import read_candidates
from himatgen.storage import read_json
from himatgen.tools.ledger import Ledger

SCREENING = {
    "validate": "validate/invalid.jsonl",
    "relax": "hull_screen.jsonl",
    "dedup": "dedup.jsonl",
    "novelty": "novelty.jsonl",
    "audit": "audit.jsonl",
}


def _finished(folder: Path, outputs: dict[str, str]) -> list[str]:
    """The leading stages that have an output, but for one left from before a rerun."""
    done, latest = [], 0.0
    for stage, name in outputs.items():
        try:
            written = (folder / name).stat().st_mtime
        except FileNotFoundError:
            break
        if written < latest:
            break
        done.append(stage)
        latest = written
    return done


def _row(run: Path, course: PlannedTrajectory) -> dict[str, object]:
    folder = run / course.folder
    outputs = {stage: f"{stage}/usage.json" for stage in course.stages} | SCREENING
    done = _finished(folder, outputs)
    row: dict[str, object] = {
        "trajectory": course.folder.removeprefix("trajectories/"),
        "stages": f"{len(done)}/{len(outputs)}",
        "at": next((stage for stage in outputs if stage not in done), "finished"),
        **dict.fromkeys(["budget", "submitted", "relaxed", "lowest_e_above_hull"], "-"),
    }
    with suppress(FileNotFoundError):
        if ledgers := [p for stage in done if (p := folder / stage / "ledger.json").exists()]:
            ledger = read_json(ledgers[-1], "ledger", Ledger)
            limit = f"/{course.relaxation_budget}" if course.relaxation_budget else ""
            row |= {"budget": f"{len(ledger.charged)}{limit}", "submitted": len(ledger.submissions)}
        if "validate" in done:
            shards = sorted((folder / "validate").glob("shard_*.jsonl"))
            row["submitted"] = len(read_candidates(folder / SCREENING["validate"], *shards))
            relaxed = [
                path
                for shard in shards
                if (path := folder / "relax" / shard.name).exists()
                and path.stat().st_mtime >= shard.stat().st_mtime
            ]
            row["relaxed"] = sum(c.relaxed is not None for c in read_candidates(*relaxed))
        if "relax" in done:
            energies = [c.e_above_hull for c in read_candidates(folder / SCREENING["relax"])]
            if known := [energy for energy in energies if energy is not None]:
                row["lowest_e_above_hull"] = f"{min(known):.3f}"
    return row


def _courses(run: Path) -> tuple[PlannedTrajectory, ...]:
    if (run / MANIFEST).exists():
        return read_json(run / MANIFEST, "outline", Manifest).courses
    return tuple(
        PlannedTrajectory(
            folder=str(folder.relative_to(run)),
            stages=() if (folder / "import_structures").exists() else STAGES,
            relaxation_budget=None,
        )
        for folder in sorted(run.glob("trajectories/*/*/*"))
    )


def _state(run: Path, rows: list[dict[str, object]]) -> str:
    if running := is_running(run):
        return "running"
    summary = run / "summary.csv"
    if summary.exists() and all(row["at"] == "finished" for row in rows):
        counted = summary.stat().st_mtime
        verdicts = [run / course.folder / SCREENING["audit"] for course in _courses(run)]
        if all(path.stat().st_mtime <= counted for path in verdicts):
            return "finished"
    return "unfinished" if running is None else "stopped; the same command goes on from here"


def _spend(run: Path) -> str:
    spent = spent_so_far(run)
    if not spent.calls:
        return "Spent: no model calls"
    parts = [f"{spent.calls:,} calls", f"{spent.tokens:,} tokens"]
    if spent.cost is not None:
        parts.append(f"{spent.cost:,.2f} at `agents.prices`")
    if spent.unanswered_tokens:
        parts.append(f"counting {spent.unanswered_tokens:,} tokens for calls with no answer yet")
    return f"Spent: {', '.join(parts)}"


def status_text(run: Path) -> str:
    if not (courses := _courses(run)):
        raise HimatgenError(f"{run} holds no run. Give a folder such as results/demo.")
    rows = [_row(run, course) for course in courses]
    table = pd.DataFrame(rows).to_string(index=False)
    parts = [f"{run}: {_state(run, rows)}", table, _spend(run), failures_text(run)]
    return "\n\n".join(filter(None, parts))
