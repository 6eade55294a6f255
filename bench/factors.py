"""The library of factors on 5,000 symbols and 2,500 days, against KunQuant on all cores. It gets
the same formulas, its own blocked layout, outputs that are allocated beforehand, and the fastest of
several builds. Its compilation is off the clock, as is making our panel."""

import contextlib
import ctypes
import itertools
import math
import mmap
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from KunQuant.Driver import KunCompilerConfig
from KunQuant.jit import cfake
from KunQuant.runner import KunRunner

import risq
from harness import Bench, Comparison, Timing, in_mebibytes, peak_of
from kunquant_graph import translate
from risq.factors import Panel, library

SYMBOLS, DAYS = 5000, 2500
WARM_DAYS = 300  # before which the two differ in what they call null
CHECKED_DAYS = slice(WARM_DAYS, None, 25)
SCOUTED_SHARE = 5  # of the days, on which the peer's builds are compared
LEAST_AGREEMENT = 0.99  # of a factor's values
LANES = 16 if "avx512vl" in Path("/proc/cpuinfo").read_text() else 8


def prices(days: int, symbols: int) -> dict[str, Any]:
    """Random walks with a common part, as float32 arrays [day, symbol]."""
    draw = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)
    returns = 0.01 * draw((days, 1)) + 0.015 * draw((days, symbols))
    close = np.exp(3.5 + 0.5 * draw(symbols) + returns.cumsum(axis=0))
    opening = close * np.exp(0.005 * draw((days, symbols)) - 0.7 * returns)
    reach = 0.001 + 0.007 * np.abs(draw((2, days, symbols)))
    return {
        "open": opening,
        "high": np.maximum(opening, close) * (1 + reach[0]),
        "low": np.minimum(opening, close) * (1 - reach[1]),
        "close": close,
        "volume": np.exp(13 + draw(symbols) + 0.5 * draw((days, symbols)) + 10 * np.abs(returns)),
    }


def as_table(columns: dict[str, Any]) -> dict[str, Any]:
    days, symbols = columns["close"].shape
    day, symbol = np.divmod(np.arange(days * symbols, dtype=np.int32), symbols)
    return {"date": day, "symbol": symbol} | {name: each.ravel() for name, each in columns.items()}


def keep_freed_memory() -> None:
    """The peer frees its intermediate arrays in every run. This has glibc keep them, as our pool
    does ours, so that it does not pay for fresh pages each time."""
    trim_threshold, most_mappings, most_arenas = -1, -4, -8
    for setting, value in ((trim_threshold, -1), (most_mappings, 0), (most_arenas, 1)):
        ctypes.CDLL(None).mallopt(setting, value)


def aligned(shape: tuple[int, ...]) -> Any:
    """An empty array that starts on a cache line, with huge pages if there are any."""
    memory = mmap.mmap(-1, 4 * math.prod(shape), mmap.MAP_PRIVATE)
    with contextlib.suppress(OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, np.float32).reshape(shape)


def in_blocks(values: Any) -> Any:
    """As [block, day, lane], filled up with NaN."""
    whole = np.pad(values, [(0, 0), (0, -values.shape[1] % LANES)], constant_values=np.nan)
    blocks = aligned((whole.shape[1] // LANES, len(values), LANES))
    blocks[:] = whole.reshape(len(values), -1, LANES).swapaxes(0, 1)
    return blocks


def peer_builds(factors: dict[str, str]) -> Iterator[tuple[str, Any]]:
    for slides, partition in itertools.product((True, False), (3, 12)):
        config = KunCompilerConfig(
            partition_factor=partition,
            blocking_len=LANES,
            allow_unaligned=False,
            split_source=16,
            options={"no_fast_stat": "no_warn" if slides else True},
        )
        parts = [("factors", translate(factors), config)]
        name = f"{'sliding' if slides else 'direct'} statistics, partition factor {partition}"
        yield name, cfake.compileit(parts, "factors", cfake.CppCompilerConfig())


def peer_work(build: Any, columns: dict[str, Any], days: int) -> Callable[[], Any]:
    module = build.getModule("factors")
    executor = KunRunner.createMultiThreadExecutor(len(os.sched_getaffinity(0)))
    inputs = {name: in_blocks(values[:days]) for name, values in columns.items()}
    outputs = {name: aligned(inputs["close"].shape) for name in module.getOutputNames()}
    return lambda: KunRunner.runGraph(executor, module, inputs, 0, days, outputs)


def time_peer(bench: Bench, builds: dict[str, Any], columns: dict[str, Any]) -> Timing:
    """Of its fastest build, whose name is the result."""

    def seconds(name: str, days: int) -> float:
        return bench.time(peer_work(builds[name], columns, days)).seconds

    best = min(builds, key=partial(seconds, days=DAYS // SCOUTED_SHARE))
    return Timing(seconds(best, DAYS), best)


def peer_values(build: Any, factors: dict[str, str], columns: dict[str, Any]) -> Any:
    """As [factor, checked day, symbol]."""
    results = peer_work(build, columns, DAYS)()
    samples = (results[name][:, CHECKED_DAYS].swapaxes(0, 1) for name in factors)
    values = np.stack([each.reshape(len(each), -1) for each in samples])
    return values[..., : columns["close"].shape[1]]


def agreement(ours: Any, peers: Any) -> Any:
    """Each factor's share of values that are within a thousandth of its mean size."""
    tolerance = 0.001 * np.nanmean(np.abs(ours), axis=(1, 2), keepdims=True)
    return np.isclose(ours, peers, 0, tolerance, equal_nan=True).mean(axis=(1, 2))


def main() -> int:
    keep_freed_memory()
    bench = Bench(__doc__, can_scale=True)
    factors, columns = library(), prices(DAYS, bench.scaled(SYMBOLS))
    builds = dict(peer_builds(factors))
    peer = time_peer(bench, builds, columns)
    # Its sliding statistics drift by several percent in float32, so values are from the others.
    expected = peer_values(list(builds.values())[-1], factors, columns)
    size = f"{len(factors)} factors, {expected.shape[2]:,} x {DAYS:,}"
    for workload, device, required in bench.on_both(size, 5):
        panel = Panel(risq.Frame(as_table(columns), device=device), device=device)
        work = partial(panel.compute_dense, factors)
        peak = f"; {peak_of(work)}" if device == "cuda" else ""
        timing = bench.time(work)
        values = np.asarray(timing.result)
        shares = agreement(values[:, CHECKED_DAYS], expected)
        check = f"{shares.mean():.2%} agree, {shares.min():.1%} of the worst factor{peak}"
        check += f"; results {in_mebibytes(values.nbytes)}"
        agrees = shares.min() >= LEAST_AGREEMENT
        name = f"KunQuant ({peer.result})"
        bench.record(
            Comparison(workload, timing.seconds, name, peer.seconds, required, agrees, check)
        )
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
