"""`risq serve` with durability on: 32 keep-alive connections, one event a request, 24 window
features, 100 trees and 1M events of history.

The peer is an ordinary FastAPI route of the same server, which gets the same requests and does
nothing. /score skips FastAPI's router, so an empty route that does so too is also
reported. The state is kept under the current folder: run this on the disk that is to be measured.
"""

import contextlib
import http.client
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import risq
from harness import Bench, Comparison
from serve_load import Record, drive

CONNECTIONS = 32
HISTORY, LIVE = 1_000_000, 500_000
SECONDS = 3.0
GENERATORS = 4 if len(os.sched_getaffinity(0)) >= 8 else 1
ROUTES = ("/empty", "/empty-direct", "/score")
# The empty routes are matched first, and skip FastAPI's encoder as /score does.
SERVER = """
from risq.cli import main
from risq.service import app, replies

class WithEmptyRoute(app.Service):
    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)

        @self.post("/empty")
        async def empty():
            return replies.Json({})

        async def direct(request):
            return replies.Json({})

        self.router.routes.insert(0, self.router.routes.pop())
        self.shortcuts["/empty-direct"] = direct

app.Service = WithEmptyRoute
main()
"""


@dataclass
class Run:
    records: list[Record]
    rate: float
    cpu_seconds: float
    """The server's, a request."""


@contextlib.contextmanager
def serving(scorer: risq.Scorer, history: pa.Table) -> Iterator[int]:
    with tempfile.TemporaryDirectory(prefix="risq-bench-", dir=".") as name:
        model, data, state = (Path(name, each) for each in ("model", "history.parquet", "state"))
        scorer.save(model)
        pq.write_table(history, data)
        flags = ["--state", state, "--history", data, "--port", "0", "--device", "cpu"]
        # Connections drift apart in the events' time.
        command = [sys.executable, "-c", SERVER, "serve", model, *flags, "--lateness", "30d"]
        environment = {key: value for key, value in os.environ.items() if key != "RISQ_TOKEN"}
        with subprocess.Popen(map(str, command), stdout=subprocess.PIPE, env=environment) as server:
            try:
                assert server.stdout
                yield int(server.stdout.readline().rpartition(b":")[2])
            finally:
                server.terminate()


def read_metrics(port: int) -> dict[str, float]:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    return {name: float(value) for name, value in pairs}


def bodies_by_connection(events: pa.Table) -> list[list[bytes]]:
    """A user's events stay on one connection and so in order, as a batch sees them."""
    bodies: list[list[bytes]] = [[] for _ in range(CONNECTIONS)]
    for event in events.drop_columns("fraud").to_pylist():
        event["time"] = event["time"].isoformat()
        bodies[event["user"] % CONNECTIONS].append(json.dumps(event).encode())
    return bodies


def load(pool: ProcessPoolExecutor, port: int, path: bytes, bodies: list[list[bytes]]) -> Run:
    before = read_metrics(port)["process_cpu_seconds_total"]
    share, start = CONNECTIONS // GENERATORS, time.monotonic() + 0.5
    futures = [
        pool.submit(drive, port, path, bodies[first : first + share], start, SECONDS)
        for first in range(0, CONNECTIONS, share)
    ]
    results = [future.result() for future in futures]
    records = [record for part, _ in results for record in part]
    cpu_seconds = read_metrics(port)["process_cpu_seconds_total"] - before
    count = sum(len(record.replies) for record in records)
    return Run(records, sum(rate for _, rate in results), cpu_seconds / count)


def measure(port: int, bodies: list[list[bytes]], rounds: int) -> dict[str, list[Run]]:
    """The routes take turns, and get the same bodies."""
    share = min(map(len, bodies)) // rounds
    runs: dict[str, list[Run]] = {route: [] for route in ROUTES}
    with ProcessPoolExecutor(GENERATORS, multiprocessing.get_context("spawn")) as pool:
        for _ in range(rounds):
            for route, done in runs.items():
                done.append(load(pool, port, route.encode(), [each[:share] for each in bodies]))
            for each, record in zip(bodies, runs["/score"][-1].records, strict=True):
                del each[: len(record.replies)]
    return runs


def answers_of(runs: list[Run]) -> list[dict]:
    replies = [reply for run in runs for record in run.records for reply in record.replies]
    for reply in replies:
        if not reply.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(reply.decode())
    return [json.loads(reply.partition(b"\r\n\r\n")[2]) for reply in replies]


def summarize(route: str, runs: list[Run]) -> float:
    """Prints a route's figures, and returns its rate."""
    rate = statistics.median(run.rate for run in runs)
    cpu_seconds = statistics.median(run.cpu_seconds for run in runs)
    seconds = np.concatenate([record.seconds for run in runs for record in run.records])
    p50, p99, p999 = np.percentile(seconds, [50, 99, 99.9]) * 1000
    print(
        f"{route}: {rate:,.0f} requests/s; p50 {p50:.2f}, p99 {p99:.2f}, p99.9 {p999:.2f} ms; "
        f"{cpu_seconds * 1e6:.0f} µs of the server's CPU each ({cpu_seconds * rate:.0%} of a core)"
    )
    return rate


def main() -> int:
    bench = Bench(__doc__)
    name = f"HTTP, durable, {CONNECTIONS} connections"
    if bench.wants(name, on_gpu=False):
        events = pa.table(bench.workloads.events(HISTORY + LIVE) | {"id": range(HISTORY + LIVE)})
        scorer = risq.Scorer(
            bench.workloads.window_features(),
            {"n_estimators": 100, "max_depth": 6, "learning_rate": 0.1},
            label="fraud",
            time="time",
            id="id",
            thresholds={"review": 0.1, "decline": 0.5},
        )
        scorer.fit(events[HISTORY - 200_000 : HISTORY])
        expected = scorer.predict(events[HISTORY:], history=events[:HISTORY])
        with serving(scorer, events[:HISTORY]) as port:
            runs = measure(port, bodies_by_connection(events[HISTORY:]), bench.repeats + 1)
            metrics = read_metrics(port)
        peer_rate, direct_rate, rate = (summarize(route, runs[route][1:]) for route in ROUTES)
        print(f"/score has {rate / peer_rate:.2f} and {rate / direct_rate:.2f} of their rates")
        commits = metrics["risq_group_requests_count"]
        print(
            f"a commit holds {metrics['risq_group_requests_sum'] / commits:.1f} requests "
            f"and takes {metrics['risq_commit_seconds_sum'] / commits * 1000:.2f} ms"
        )
        *_, answers = (answers_of(runs[route]) for route in ROUTES)
        equal = sum(answer["score"] == expected[answer["id"] - HISTORY] for answer in answers)
        agrees = equal == len(answers) == metrics["risq_events_total"] - HISTORY
        check = f"{equal:,} of {len(answers):,} scores equal the batch's"
        costs = (1 / rate, "an empty route", 1 / peer_rate)
        bench.record(Comparison(name, *costs, 0.5, agrees, check, lambda s: f"{1 / s:,.0f}/s"))
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
