"""Boosting on CPU workers against xgboost.dask, windows on workers, and what a tree exchanges.

Both libraries get the same processes, with a quarter of the cores each and the rows already in
place. Fits include binning. A time counts only if the held-out AUC is within 0.001 of XGBoost's or
above it, and the model is the one that a single process gives.
"""

import functools
import itertools
import os
import sys
from typing import Any

import dask
import dask.array as da
import numpy as np
import xgboost.dask
from sklearn.metrics import roc_auc_score
from xgboost.collective import Config

import risq
import risq.dask
from harness import LEAST_MARGIN, Bench, Comparison
from risq.dask._fitting import fit_estimator

COUNTS = (1, 2, 4)
THREADS = max(len(os.sched_getaffinity(0)) // max(COUNTS), 1)
TREES = 50
SETTINGS = {"max_depth": 6, "learning_rate": 0.1, "max_bin": 256}
XGBOOST = f"xgboost.dask {xgboost.__version__}"
ALONE = "risq in one process, with as many threads"


def placed(client: Any, parts: list[Any]) -> list[Any]:
    """One on each of the first workers."""
    return [
        client.scatter([part], workers=[address], hash=False)[0]
        for part, address in zip(parts, sorted(client.nthreads()), strict=False)
    ]


def as_dask_array(client: Any, values: Any, count: int) -> Any:
    parts = np.array_split(values, count)
    chunks = zip(placed(client, parts), parts, strict=True)
    return da.concatenate([da.from_delayed(each, part.shape, part.dtype) for each, part in chunks])


def boosted(trees: int = TREES, **options: Any) -> risq.BoostedClassifier:
    return risq.BoostedClassifier(n_estimators=trees, device="cpu", **SETTINGS | options)


def with_xgboost(client: Any, x: Any, y: Any, trees: int = TREES) -> Any:
    rows = xgboost.dask.DaskQuantileDMatrix(client, x, y, max_bin=SETTINGS["max_bin"])
    assert len(rows.worker_map) == x.numblocks[0], "the peer must use every worker too"
    settings = {"objective": "binary:logistic", **SETTINGS}
    local = Config(tracker_host_ip="127.0.0.1")
    return xgboost.dask.train(client, settings, rows, trees, coll_cfg=local)["booster"]


def boosting(bench: Bench, client: Any, count: int, name: str) -> None:
    x, y = table(bench, bench.scaled(2_000_000), 0)
    held_x, held_y = table(bench, 200_000, 7)
    rows, labels = (as_dask_array(client, each, count) for each in (x, y))
    few = [as_dask_array(client, each[:1000], count) for each in (x, y)]
    ours = bench.time(
        lambda: risq.dask.fit(boosted(), rows, labels), lambda: risq.dask.fit(boosted(1), *few)
    )
    theirs = bench.time(
        lambda: with_xgboost(client, rows, labels), lambda: with_xgboost(client, *few, 1)
    )
    threads = count * THREADS
    alone = bench.time(
        lambda: boosted(n_jobs=threads).fit(x, y), lambda: boosted(1).fit(x[:1000], y[:1000])
    )
    auc = roc_auc_score(held_y, ours.result.predict_proba(held_x)[:, 1])
    peer_auc = roc_auc_score(held_y, theirs.result.inplace_predict(held_x))
    check = f"AUC {auc:.4f}; XGBoost's {peer_auc:.4f}"
    is_good = auc >= peer_auc - LEAST_MARGIN
    bench.record(Comparison(name, ours.seconds, XGBOOST, theirs.seconds, 1, is_good, check))
    is_same = saved(ours) == saved(alone)
    bench.record(Comparison(name, ours.seconds, ALONE, alone.seconds, 0, is_same, "same bytes"))


def saved(timing: Any) -> bytes:
    return bytes(timing.result.__getstate__()["_model"])


@functools.cache
def table(bench: Bench, rows: int, seed: int) -> tuple[Any, Any]:
    return bench.workloads.table(rows, 50, seed=seed)


@functools.cache
def events(bench: Bench) -> risq.Frame:
    return risq.Frame(bench.workloads.events(bench.scaled(5_000_000)))


def windows(bench: Bench, client: Any, count: int, name: str) -> None:
    whole = events(bench)
    ends = np.linspace(0, len(whole), count + 1, dtype=int)
    parts = placed(client, [whole[start:stop] for start, stop in itertools.pairwise(ends)])
    features = functools.partial(
        risq.Features, bench.workloads.window_features(), time="time", device="cpu"
    )
    ours = bench.time(lambda: risq.dask.transform(features(), parts))
    alone = bench.time(lambda: features(n_jobs=count * THREADS).transform(whole))
    last = ours.result[-1].result().to_numpy()
    is_same = np.array_equal(last, alone.result[ends[-2] :].to_numpy(), equal_nan=True)
    bench.record(Comparison(name, ours.seconds, ALONE, alone.seconds, 0, is_same, "same values"))


def exchanged(bench: Bench, client: Any) -> None:
    """By the difference between a fit of 20 trees and one of 10."""
    print("| features | depth | sums a tree | bytes a tree | bytes before the first |")
    for columns, depth in ((24, 6), (50, 6), (50, 8), (300, 6)):
        x, y = bench.workloads.table(bench.scaled(200_000), columns)
        few, more = (
            fit_estimator(client, boosted(trees, max_depth=depth), x, y, {})[0].traffic
            for trees in (10, 20)
        )
        sums, size = (more.sums - few.sums) / 10, (more.bytes - few.bytes) // 10
        print(f"| {columns} | {depth} | {sums:g} | {size:,} | {few.bytes - 10 * size:,} |")


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    with risq.dask.local_cluster(max(COUNTS), n_jobs=max(COUNTS) * THREADS) as client:
        for work in (boosting, windows):
            for count in COUNTS:
                name = f"{work.__name__}, {count} x {THREADS} threads"
                if bench.wants(name, on_gpu=False):
                    with dask.annotate(workers=sorted(client.nthreads())[:count]):
                        work(bench, client, count, name)
        if bench.wants("bytes exchanged", on_gpu=False):
            exchanged(bench, client)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
