"""Window features against Polars, and against themselves on awkward inputs."""

import importlib
import re
import sys
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

import risq
from harness import Bench, Comparison, in_mebibytes, peak_device_bytes
from polars_windows import POLARS, in_input_order

ROWS = 10_000_000
CHECKED_VALUES = 50_000_000
FLAT = 1 / 1.5
SAME_BITS = "the CPU's bits"


def matches(ours: risq.Frame, peers: pl.DataFrame) -> bool:
    return all(
        np.allclose(ours[each.name].to_numpy(), each.to_numpy(), 1e-6, 1e-6, equal_nan=True)
        for each in peers
    )


def against_polars(bench: Bench, events: pa.Table) -> None:
    everything = bench.workloads.window_features()
    shared = {name: text for name, text in everything.items() if "distinct" not in name}
    runs = [
        ("24 windows, resident", everything, "cuda", "cuda", 100),
        ("24 windows, host to host", everything, "cuda", "cpu", 10),
        ("20 windows on the CPU", shared, "cpu", "cpu", 3),
    ]
    table, peer = pl.DataFrame(events), None
    for name, expressions, device, home, required in runs:
        if not bench.wants(name, on_gpu=device == "cuda"):
            continue
        peer = peer or bench.time(lambda: in_input_order(table))
        features = risq.Features(expressions, time="time", device=device)
        data = risq.Frame(events, device=home)
        ours = bench.time(lambda features=features, data=data: features.transform(data))
        check = matches(ours.result, peer.result), "the 20 match to 1e-6"
        bench.record(Comparison(name, ours.seconds, POLARS, peer.seconds, required, *check))


class Job(NamedTuple):
    expressions: dict[str, str]
    events: pa.Table

    @property
    def values(self) -> int:
        return len(self.expressions) * len(self.events)

    def features(self, device: str) -> risq.Features:
        return risq.Features(self.expressions, time="time", device=device)

    def agrees(self, result: risq.Frame) -> bool:
        """On the first rows, which do not depend on the later ones."""
        rows = CHECKED_VALUES // len(self.expressions)
        expected = self.features("cpu").transform(self.events[:rows])
        return bool(pa.table(result.head(rows)).equals(pa.table(expected)))

    def time(self, bench: Bench, home: str = "cuda") -> tuple[float, bool]:
        features, data = self.features("cuda"), risq.Frame(self.events, device=home)
        timing = bench.time(lambda: features.transform(data))
        return timing.seconds, self.agrees(timing.result)


def over(bench: Bench, *lengths: str) -> dict[str, str]:
    """The six aggregates over each length."""
    hourly = [text for text in bench.workloads.window_features().values() if "1h" in text]
    texts = [text.replace("1h", length) for length in lengths for text in hourly]
    return {text: text for text in texts}


def thousand(bench: Bench) -> Job:
    lengths = [f"{minutes:.0f}m" for minutes in np.geomspace(60, 30 * 24 * 60, 167)]
    return Job(over(bench, *lengths), pa.table(bench.workloads.events(ROWS // 10)))


def in_picoseconds(seconds: float) -> str:
    return f"{seconds * 1e12:.1f} ps a value"


def compare(bench: Bench, name: str, job: Job, peer: str, usual: Job, required: float) -> None:
    (seconds, same), (usual_seconds, _) = job.time(bench), usual.time(bench)
    cost, peer_cost = seconds / job.values, usual_seconds / usual.values
    bench.record(Comparison(name, cost, peer, peer_cost, required, same, SAME_BITS, in_picoseconds))


def against_itself(bench: Bench, usual: Job) -> None:
    events = usual.events
    if bench.wants(name := "6 windows of 90 days", on_gpu=True):
        hourly = Job(over(bench, "1h"), events)
        compare(bench, name, Job(over(bench, "90d"), events), "of 1 hour", hourly, FLAT)
    if bench.wants(name := "24 windows, half in one key", on_gpu=True):
        one_key = np.where(np.arange(ROWS) % 2, events["user"].to_numpy(), 0)
        skewed = events.drop_columns("user").append_column("user", pa.array(one_key))
        compare(bench, name, usual._replace(events=skewed), "usual keys", usual, FLAT)
    if bench.wants(name := "1,002 windows on 1M events", on_gpu=True):
        many = thousand(bench)
        compare(bench, name, many, "24 on those", usual._replace(events=many.events), 1)
        compare(bench, name, many, "24 on 10M", usual, 1)
    if bench.wants(name := "24 windows on 100M events", on_gpu=True):
        larger = usual._replace(events=pa.table(bench.workloads.events(10 * ROWS)))
        compare(bench, name, larger, "on 10M", usual, FLAT)


def other_functions(bench: Bench, events: pa.Table) -> None:
    def four(call: str) -> Job:
        texts = [f"{call}by=user, over={length})" for length in ("1h", "6h", "24h", "30d")]
        return Job({text: text for text in texts}, events)

    calls = ["changes(device, ", "last(amount, ", "since_last(", "is_new(device, "]
    calls += ["skew(amount, ", "corr(amount, device, ", "sum(amount, of=floor(device / 8) + 1, "]
    for call in [*calls, "median(amount, ", "rank(amount, "]:
        if bench.wants(name := f"4 windows of {call}...)", on_gpu=True):
            compare(bench, name, four(call), "of sum", four("sum(amount, "), 0.2)


def memory(bench: Bench, usual: Job) -> None:
    """It must come first, while risq holds no memory from an earlier run."""
    if not bench.wants(name := "memory of 24 windows", on_gpu=True):
        return
    features, data = usual.features("cuda"), risq.Frame(usual.events, device="cuda")
    features.transform(data.head(100))  # loads the kernels
    stated = float(re.findall(r"at most ([\d.]+) GiB", features.explain(data))[0]) * 2**30
    peak = peak_device_bytes(lambda: features.transform(data))
    check = True, "the peak beyond the input"
    bench.record(Comparison(name, peak, "explain()", stated, 1, *check, in_mebibytes))


def in_pieces(bench: Bench) -> None:
    """The output is 7.5 GiB, and all but 2 GiB of the card is taken."""
    if not bench.wants(name := "1,002 windows, host to host, in pieces", on_gpu=True):
        return
    job, cuda = thousand(bench), importlib.import_module("cupy").cuda
    whole, _ = job.time(bench, home="cpu")
    risq.release_memory()
    _taken = cuda.Memory(cuda.runtime.memGetInfo()[0] - (2 << 30))
    seconds, same = job.time(bench, home="cpu")
    bench.record(Comparison(name, seconds, "in one", whole, FLAT, same, SAME_BITS))


def main() -> int:
    bench = Bench(__doc__)
    events = pa.table(bench.workloads.events(ROWS))
    usual = Job(bench.workloads.window_features(), events)
    memory(bench, usual)
    against_polars(bench, events)
    against_itself(bench, usual)
    other_functions(bench, events)
    in_pieces(bench)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
