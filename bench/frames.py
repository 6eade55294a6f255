"""Filtering and sorting all five columns of 100 million events, against Polars."""

import sys

import polars as pl
import pyarrow as pa

import risq
from harness import Bench, Comparison
from polars_engines import time_query

ROWS = 100_000_000
HALF = 33  # about the median amount


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    events = pa.table(bench.workloads.events(bench.scaled(ROWS)))
    table = pl.DataFrame(events).lazy()
    workloads = {
        "filter half": (
            lambda frame: frame.filter(f"amount > {HALF}"),
            table.filter(pl.col("amount") > HALF),
        ),
        "sort by user": (lambda frame: frame.sort("user"), table.sort("user", maintain_order=True)),
        "sort by amount": (
            lambda frame: frame.sort("amount"),
            table.sort("amount", maintain_order=True),
        ),
    }
    for workload, (run, query) in workloads.items():
        best = None
        for name, device, required in bench.on_both(workload, 15):
            peer, peer_name = best = best or time_query(bench, query)
            frame = risq.Frame(events, device=device)
            ours = bench.time(lambda run=run, frame=frame: run(frame))
            check = ours.result.to_polars().equals(peer.result), "every value, in order"
            bench.record(Comparison(name, ours.seconds, peer_name, peer.seconds, required, *check))
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
