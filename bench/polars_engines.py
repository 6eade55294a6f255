"""A Polars query on the faster of its two engines."""

import time
from typing import Literal

import polars as pl

from harness import Bench, Timing

Engine = Literal["in-memory", "streaming"]
ENGINES: tuple[Engine, ...] = ("in-memory", "streaming")


def time_query(bench: Bench, query: pl.LazyFrame) -> tuple[Timing, str]:
    """The second of two runs on each engine chooses between them, unless the first takes long."""

    def trial(engine: Engine) -> float:
        for _ in range(2):
            start = time.perf_counter()
            _result = query.collect(engine=engine)
            if (seconds := time.perf_counter() - start) > 2:
                break
        return seconds

    engine = min(ENGINES, key=trial)
    return bench.time(lambda: query.collect(engine=engine), lambda: None), f"Polars, {engine}"
