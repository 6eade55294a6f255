"""Filtering and sorting all five columns of 100 million events, against Polars."""

import sys
from collections.abc import Callable

import polars as pl
import pyarrow as pa

import risq
from harness import Bench, Comparison, Timing

ROWS = 100_000_000
HALF = 33  # about the median amount

Spelling = Callable[[pl.DataFrame], pl.DataFrame]


def filters() -> dict[str, Spelling]:
    kept = pl.col("amount") > HALF
    return {
        "eager": lambda table: table.filter(kept),
        "streaming": lambda table: table.lazy().filter(kept).collect(engine="streaming"),
    }


def sorts(key: str) -> dict[str, Spelling]:
    return {
        "eager": lambda table: table.sort(key, maintain_order=True),
        "streaming": lambda table: (
            table.lazy().sort(key, maintain_order=True).collect(engine="streaming")
        ),
    }


def fastest(
    bench: Bench, table: pl.DataFrame, spellings: dict[str, Spelling]
) -> tuple[str, Timing]:
    timings = {name: bench.time(lambda run=run: run(table)) for name, run in spellings.items()}
    return min(timings.items(), key=lambda pair: pair[1].seconds)


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    events = pa.table(bench.workloads.events(bench.scaled(ROWS)))
    table = pl.DataFrame(events)
    workloads = {
        "filter half": (lambda frame: frame.filter(f"amount > {HALF}"), filters()),
        "sort by user": (lambda frame: frame.sort("user"), sorts("user")),
        "sort by amount": (lambda frame: frame.sort("amount"), sorts("amount")),
    }
    for workload, (run, spellings) in workloads.items():
        best = None
        for place, device, required in [("resident", "cuda", 15), ("on the CPU", "cpu", 1)]:
            name = f"{workload}, {place}"
            if not bench.wants(name, on_gpu=device == "cuda"):
                continue
            spelling, peer = best = best or fastest(bench, table, spellings)
            frame = risq.Frame(events, device=device)
            ours = bench.time(lambda run=run, frame=frame: run(frame))
            check = ours.result.to_polars().equals(peer.result), "every value, in order"
            peer_name = f"Polars, {spelling}"
            bench.record(Comparison(name, ours.seconds, peer_name, peer.seconds, required, *check))
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
