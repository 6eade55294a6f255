"""Grouping and joining events against Polars, which gets the faster of its two engines and may
return rows in any order."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

import risq
from harness import Bench, Comparison
from polars_engines import time_query

ROWS = 100_000_000
FUNCTIONS = ("sum", "mean", "std", "max")


@dataclass(frozen=True)
class Workload:
    name: str
    key: str
    ours: Callable[[risq.Frame, risq.Frame], risq.Frame]
    peers: Callable[[pl.LazyFrame, pl.LazyFrame], pl.LazyFrame]
    is_grouped: bool = False


def grouping(name: str, key: str) -> Workload:
    aggregates = {"count": "count()", **{each: f"{each}(amount)" for each in FUNCTIONS}}
    peers = {"count": pl.len(), **{each: getattr(pl.col("amount"), each)() for each in FUNCTIONS}}
    return Workload(
        name,
        key,
        lambda events, _: events.group_by(key).agg(aggregates),
        lambda events, _: events.group_by(key).agg(**peers),
        is_grouped=True,
    )


def joining(name: str, key: str, how: str, users: str = "score >= 0") -> Workload:
    """`users` chooses the rows of the right table, on both sides' clocks."""
    columns = [key, "country", "opened", "score"]
    return Workload(
        name,
        key,
        lambda events, all_users: events.join(all_users.filter(users)[columns], key, how),
        lambda events, all_users: events.join(
            all_users.filter(pl.sql_expr(users)).select(columns), key, how
        ),
    )


WORKLOADS = [
    grouping("group by user, 5 aggregates", "user"),
    joining("left join, 90% match", "user", "left", "score >= 0.1"),
    joining("inner join, all match", "user", "inner"),
    joining("inner join, 90% match", "user", "inner", "score >= 0.1"),
    grouping("group by a 64-bit hash", "hash"),
    grouping("group with half in one key", "skewed"),
    joining("left join on a 64-bit hash", "hash", "left", "score >= 0.1"),
]


def make_tables(bench: Bench) -> tuple[pa.Table, pa.Table]:
    events = bench.workloads.events(bench.scaled(ROWS))
    rng = np.random.default_rng(1)
    count = int(events["user"].max()) + 1
    hashes = rng.integers(-(2**63), 2**63, count)
    order = rng.permutation(count)
    users = {
        "user": order,
        "hash": hashes[order],
        "country": rng.integers(0, 200, count, np.int32),
        "opened": rng.integers(10_000, 20_000, count).astype("datetime64[D]"),
        "score": rng.random(count),
    }
    events["hash"] = hashes[events["user"]]
    events["skewed"] = np.where(rng.random(len(events["user"])) < 0.5, 0, events["user"])
    return pa.table(events), pa.table(users)


def agrees(work: Workload, ours: risq.Frame, peers: pl.DataFrame) -> tuple[bool, str]:
    ours_too = pl.DataFrame(pa.table(ours))
    if work.is_grouped:
        same = np.allclose(ours_too, peers.sort(peers.columns[0]), 1e-9, 0, equal_nan=True)
        return ours_too.shape == peers.shape and same, "every group to 1e-9"
    sums = [each.hash_rows().sum() for each in (ours_too, peers)]
    return ours_too.shape == peers.shape and sums[0] == sums[1], "the same rows, by their hashes"


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    everything, users = make_tables(bench)
    for work in WORKLOADS:
        events = everything.drop_columns([name for name in ("hash", "skewed") if name != work.key])
        peer = None
        for name, device, required in bench.on_both(work.name, 15):
            query = work.peers(pl.DataFrame(events).lazy(), pl.DataFrame(users).lazy())
            timing, engine = peer = peer or time_query(bench, query)
            frames = [risq.Frame(each, device=device) for each in (events, users)]
            ours = bench.time(lambda work=work, frames=frames: work.ours(*frames))
            check = agrees(work, ours.result, timing.result)
            bench.record(Comparison(name, ours.seconds, engine, timing.seconds, required, *check))
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
