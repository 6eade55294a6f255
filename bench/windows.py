"""Window features against Polars, and against themselves on awkward inputs."""

import sys

import numpy as np
import polars as pl
import pyarrow as pa

import risq
from harness import Bench, Comparison
from polars_windows import POLARS, in_input_order

ROWS = 10_000_000


def matches(ours: risq.Frame, peers: pl.DataFrame) -> bool:
    return all(
        np.allclose(ours[each.name].to_numpy(), each.to_numpy(), 1e-6, 1e-6, equal_nan=True)
        for each in peers
    )


def against_polars(bench: Bench, events: pa.Table) -> None:
    everything = bench.workloads.window_features()
    shared = {name: text for name, text in everything.items() if "distinct" not in name}
    runs = [
        ("24 windows, resident", everything, "cuda", "cuda", 30),
        ("24 windows, host to host", everything, "cuda", "cpu", 5),
        ("20 windows on the CPU", shared, "cpu", "cpu", 1.5),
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


def against_itself(bench: Bench, events: pa.Table) -> None:
    def over(length: str) -> dict[str, str]:
        hourly = bench.workloads.window_features().items()
        return {name: text.replace("1h", length) for name, text in hourly if name.endswith("_1h")}

    def run(expressions: dict[str, str], table: pa.Table) -> tuple[float, bool]:
        data = risq.Frame(table, device="cuda")
        on_gpu, on_cpu = (
            risq.Features(expressions, time="time", device=d) for d in ("cuda", "cpu")
        )
        timing = bench.time(lambda: on_gpu.transform(data))
        return timing.seconds, pa.table(timing.result).equals(pa.table(on_cpu.transform(table)))

    everything = bench.workloads.window_features()
    one_key = np.where(np.arange(ROWS) % 2, events["user"].to_numpy(), 0)
    skewed = events.drop_columns("user").append_column("user", pa.array(one_key))
    for name, awkward, baseline, usual in [
        ("6 windows of 90 days", (over("90d"), events), "of 1 hour", (over("1h"), events)),
        ("24 windows, half in one key", (everything, skewed), "usual keys", (everything, events)),
    ]:
        if bench.wants(name, on_gpu=True):
            (seconds, same), (usual_seconds, _) = run(*awkward), run(*usual)
            check = same, "the CPU's bits"
            bench.record(Comparison(name, seconds, baseline, usual_seconds, 0.67, *check))


def main() -> int:
    bench = Bench(__doc__)
    events = pa.table(bench.workloads.events(ROWS))
    against_polars(bench, events)
    against_itself(bench, events)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
