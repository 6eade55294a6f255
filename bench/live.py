"""Live scoring: one event in C against XGBoost's one-row predict, batches, and memory over time.

A time counts only if the scores have the bits of a batch run over the same events.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xgboost

import risq
import risq.xgboost
from harness import Bench, Comparison, in_mebibytes
from predict import SETTINGS, TOLERANCE
from trees import XGBOOST

HISTORY = 10_000_000
TRAINING_ROWS = 500_000
SINGLES = 200_000
PEER_CALLS = 5_000
BATCH = 100_000
WARM_UP_BATCHES = 2
BATCHES = 12
BATCH_TARGET = 0.015
STREAM = 50_000_000
STREAM_CALLS = 500

# The build puts it beside the folder that holds the package.
DRIVER = Path(risq.__file__).parents[2] / "live_latency"
PAYMENT = np.dtype([("time", "M8[us]"), ("user", "i8"), ("device", "i8"), ("amount", "f8")])
RESULT = np.dtype([("score", "f8"), ("seconds", "f8"), ("bytes", "i8"), ("held_events", "i8")])


def in_microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs"


class Workload:
    """A history, and the events that follow it at the same rate."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.rows = bench.scaled(HISTORY)
        self.batch_rows = bench.scaled(BATCH)
        self.features: dict[str, str] = bench.workloads.window_features()

    @cached_property
    def _events(self) -> pa.Table:
        return pa.table(self.bench.workloads.events(self.rows + BATCHES * self.batch_rows))

    @cached_property
    def training(self) -> pa.Table:
        return pa.table(self.bench.workloads.events(self.bench.scaled(TRAINING_ROWS), seed=1))

    @property
    def history(self) -> pa.Table:
        return self._events[: self.rows]

    @property
    def later(self) -> pa.Table:
        return self._events[self.rows :].drop_columns("fraud")

    def windows_of(self, length: str) -> dict[str, str]:
        hourly = {name: text for name, text in self.features.items() if name.endswith("_1h")}
        return {name: text.replace("1h", length) for name, text in hourly.items()}

    def fit(self, expressions: dict[str, str]) -> risq.Scorer:
        features = risq.Features(expressions, time="time")
        model = risq.BoostedClassifier(**SETTINGS)
        return risq.Scorer(features, model, label="fraud").fit(self.training)

    @cached_property
    def scorer(self) -> risq.Scorer:
        return self.fit(self.features)

    @cached_property
    def expected(self) -> Any:
        return self.scorer.predict(self.later, history=self.history)


def one_by_one(work: Workload, scorer: risq.Scorer) -> tuple[Any, bool]:
    """The driver's results, and whether its scores are the batch's."""
    events = work.later[: work.bench.scaled(SINGLES)]
    payments = np.rec.fromarrays([events[name].to_numpy() for name in PAYMENT.names], PAYMENT)
    with tempfile.TemporaryDirectory() as folder:
        snapshot, given, found = (Path(folder) / name for name in ("live.risq", "in", "out"))
        scorer.live(work.history, device="cpu").save(snapshot)
        payments.tofile(given)
        with given.open("rb") as source, found.open("wb") as sink:
            subprocess.run([DRIVER, snapshot], stdin=source, stdout=sink, check=True)
        results = np.fromfile(found, RESULT)
    return results, np.array_equal(results["score"], scorer.predict(events, history=work.history))


def describe(results: Any) -> str:
    p50, p99, p999 = np.percentile(results["seconds"], [50, 99, 99.9]) * 1e6
    size = results["bytes"][-1] / results["held_events"][-1]
    return f"p50 {p50:.1f}, p99 {p99:.1f}, p99.9 {p999:.1f} µs; {size:.0f} B a held event"


def time_xgboost(work: Workload) -> tuple[float, bool]:
    """Its median for one row of ready features, and whether it has the scorer's trees."""
    table = pa.table(risq.Features(work.features, time="time").transform(work.training))
    x = np.column_stack([column.to_numpy() for column in table.columns]).astype(np.float32)
    model = risq.BoostedClassifier(**SETTINGS).fit(x, work.training["fraud"].to_numpy())
    booster = xgboost.Booster(model_file=risq.xgboost.Booster(model_file=model).save_raw("json"))
    booster.set_param({"device": "cpu", "nthread": 1})
    times, scores = [], []
    for row in x[-PEER_CALLS:, None]:
        start = time.perf_counter()
        score = booster.inplace_predict(row, validate_features=False)
        times.append(time.perf_counter() - start)
        scores.append(score[0])
    rows = len(x) - len(scores)
    ours = work.scorer.predict(work.training[rows:], history=work.training[:rows])
    return statistics.median(times), bool(np.abs(ours - scores).max() <= TOLERANCE)


def one_event(bench: Bench, work: Workload) -> None:
    name = f"one event in C after {work.rows:,}: p99"
    if bench.wants(name, on_gpu=False):
        results, same = one_by_one(work, work.scorer)
        p99 = float(np.percentile(results["seconds"], 99))
        peer, same_trees = time_xgboost(work)
        check = same and same_trees, describe(results)
        title = f"{XGBOOST}, trees alone: p50"
        bench.record(Comparison(name, p99, title, peer, 10, *check, in_microseconds))


def window_lengths(bench: Bench, work: Workload) -> None:
    name = "6 windows of 90 days in C: p50"
    if bench.wants(name, on_gpu=False):
        (long, same), (short, also) = (
            one_by_one(work, work.fit(work.windows_of(length))) for length in ("90d", "1h")
        )
        ours, usual = (float(np.median(results["seconds"])) for results in (long, short))
        check = same and also, describe(long)
        bench.record(Comparison(name, ours, "of 1 hour", usual, 0.67, *check, in_microseconds))


def time_each(answers: Iterator[Any]) -> tuple[float, Any]:
    """The median wait for an answer after the first few, and all of them joined."""
    times, scores = [], []
    start = time.perf_counter()
    for answer in answers:
        times.append(time.perf_counter() - start)
        scores.append(answer)
        start = time.perf_counter()
    return statistics.median(times[WARM_UP_BATCHES:]), np.concatenate(scores)


def batches(bench: Bench, work: Workload, device: str, *, pipelined: bool) -> None:
    where = "CPU" if device == "cpu" else "GPU"
    name = f"{where} batches of {work.batch_rows:,}{', pipelined' if pipelined else ''}"
    if not bench.wants(name, on_gpu=device != "cpu"):
        return
    later, size = work.later, work.batch_rows
    tables = [later[first : first + size] for first in range(0, len(later), size)]
    live = work.scorer.live(work.history, device=device)
    seconds, scores = time_each(
        live.score_batches(tables) if pipelined else map(live.score, tables)
    )
    sizes = f"{in_mebibytes(live.state.bytes)} host, {in_mebibytes(live.state.card_bytes)} card"
    check = np.array_equal(scores, work.expected), f"the batch's bits; {sizes}"
    if device != "cpu":
        bench.record(Comparison(name, seconds, "the target", BATCH_TARGET, 1, *check))
        return
    scorer = work.scorer
    usual, scorer.device = scorer.device, "cpu"
    again = bench.time(lambda: scorer.predict(tables[0], history=work.history))
    scorer.device = usual
    bench.record(Comparison(name, seconds, "predict with history", again.seconds, 1, *check))


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def passing_users(rows: int) -> Iterator[pa.Table]:
    """Calls that each span an hour, in which a user makes about four payments and is not seen
    again. Devices are text."""
    size = rows // STREAM_CALLS
    rng = np.random.default_rng(0)
    for call in range(STREAM_CALLS):
        micros = call * 3_600_000_000 + np.sort(rng.integers(0, 3_600_000_000, size))
        user = (call * size + np.arange(size) + rng.integers(0, size, size)) // 4
        device = pa.array(user * 2 + rng.integers(0, 2, size)).cast(pa.string())
        yield pa.table(
            {
                "time": np.datetime64("2025-01-01", "us") + micros.astype("m8[us]"),
                "user": user,
                "device": pc.binary_join_element_wise("device", device, "-"),
                "amount": np.round(rng.lognormal(3.5, 1.1, size), 2),
            }
        )


def memory(bench: Bench, work: Workload) -> None:
    """The peak in the last fifth of the stream, against that in the first."""
    rows = bench.scaled(STREAM)
    name = f"memory over {rows:,} events of new keys"
    if not bench.wants(name, on_gpu=False):
        return
    scorer = work.fit(work.windows_of("6h"))
    live = scorer.live(device="cpu")
    sizes, recent = [], []
    for table in passing_users(rows):
        scores = live.score(table)
        recent = [*recent[-7:], table]
        sizes.append((live.state.bytes, resident_bytes()))
    expected = scorer.predict(recent[-1], history=pa.concat_tables(recent[:-1]))
    check = np.array_equal(scores, expected), f"the batch's bits; {live.state.keys:,} keys"
    fifth = STREAM_CALLS // 5
    early, late = np.max(sizes[:fifth], axis=0), np.max(sizes[-fifth:], axis=0)
    for what, first, last in zip(("state", "resident"), early, late, strict=True):
        title = "its first fifth"
        bench.record(Comparison(f"{name}: {what}", last, title, first, 0.9, *check, in_mebibytes))


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    work = Workload(bench)
    memory(bench, work)  # first, or it would grow unseen into memory that the others have freed
    one_event(bench, work)
    window_lengths(bench, work)
    batches(bench, work, "cuda", pipelined=False)
    batches(bench, work, "cuda", pipelined=True)
    batches(bench, work, "cpu", pipelined=False)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
