"""Times a stage of researchers against a local server with a fixed latency and no model.

The peer is OpenAI's client alone, in a pool of threads: no cap, no journal, no validation.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

RESEARCHERS = 100
ANSWER = {
    "choices": [{"message": {"content": json.dumps({"summary": "A report. " * 300})}}],
    "usage": {"prompt_tokens": 5000, "completion_tokens": 750},
}


def serve(latency_s: float) -> str:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            time.sleep(latency_s)
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(ANSWER).encode())

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


def himatgen(url: str, concurrency: int, folder: Path) -> float:
    import openai  # noqa: F401  Loaded before the clock starts, as the peer's is.

    from himatgen.agents.briefing import Briefing, Template
    from himatgen.config import load_config
    from himatgen.config.tasks import load_task
    from himatgen.organisation.discussion import talk
    from himatgen.runtime.agent_job import stored_stage
    from himatgen.runtime.plan import Plan
    from himatgen.storage import write_json

    rows = tuple(Template(name=f"mp-{n}", atoms={"Al": n + 1, "V": 7}) for n in range(120))
    task = load_task("Al-Li-V")
    briefing = Briefing(task=task, collection="", potential="", references=rows, prototypes=rows)
    write_json(folder / "briefing", "briefing", briefing)
    agents = {"backend": "openai", "model": "none", "base_url": url, "api": "chat"}
    limits = {"concurrency": concurrency, "max_output_tokens": 4000, "cap": {"tokens": 10**8}}
    plan = Plan(
        load_config({"output": str(folder), "researchers": RESEARCHERS, "agents": agents | limits})
    )
    start = time.monotonic()
    with stored_stage(
        plan, plan.searches[0], folder / "ideation", folder / "briefing", ()
    ) as stage:
        talk(stage)
    return time.monotonic() - start


def peer(url: str, concurrency: int, folder: Path) -> float:
    import openai

    start = time.monotonic()
    client = openai.OpenAI(api_key="none", base_url=url)

    def ask(_: int) -> None:
        client.chat.completions.create(
            model="none", messages=[{"role": "user", "content": "A prompt. " * 1000}]
        )

    with ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(ask, range(RESEARCHERS)))
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=3.0, metavar="SECONDS")
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--job", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    jobs = {"himatgen": himatgen, "peer": peer}
    if arguments.job:
        name, url = arguments.job
        with tempfile.TemporaryDirectory() as folder:
            print(jobs[name](url, arguments.concurrency, Path(folder)))
        return
    url = serve(arguments.latency)
    least_s = math.ceil(RESEARCHERS / arguments.concurrency) * arguments.latency
    print(f"The minimum is {least_s:.1f} s. Load average {os.getloadavg()[0]:.1f}.")
    for name in jobs:
        start = time.monotonic()
        stage_s = float(subprocess.check_output([sys.executable, *sys.argv, "--job", name, url]))
        job_s = time.monotonic() - start
        print(
            f"{name}: stage {stage_s:.1f} s, {stage_s / least_s:.2f} times the minimum; "
            f"with Python's start {job_s:.1f} s, {job_s / least_s:.2f} times"
        )


if __name__ == "__main__":
    main()
