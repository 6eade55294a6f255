"""10,000 backtests of 500 symbols over 2,500 days, against a parallel Numba loop.

The loop shares what risq shares: it ranks each signal once a day, trades once for all the costs of
a setting, and takes a few settings through the days together so that they share the cache. A time
counts only if every setting's figures are the loop's.
"""

import functools
import sys
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

import risq
from harness import Bench, Comparison, on_card, peak_of

SYMBOLS, DAYS, YEAR = 500, 2500, 252
PERIODS = (1, 2, 3, 5, 10, 15, 21, 42, 63, 126)
FIGURES = ("total_return", "volatility", "sharpe", "sortino", "max_drawdown", "turnover")
UNRANKED, FROZEN, TOGETHER = 32766, 32767, 8

kernel = functools.partial(numba.njit, error_model="numpy")
FAST = {"reassoc", "contract", "arcp", "nsz"}  # all of fastmath that keeps NaN


@dataclass(frozen=True)
class Grid:
    name: str
    signals: int
    quantiles: tuple[float, ...]
    costs: tuple[float, ...]


GRIDS = (
    Grid("five costs", 20, tuple(np.arange(1, 11) / 20), (0, 2e-4, 5e-4, 1e-3, 2e-3)),
    Grid("one cost", 50, tuple(np.arange(1, 21) / 40), (5e-4,)),
)


def market(days: int, signals: int) -> tuple[Any, Any]:
    """Prices with late listings, halts and delistings, and noisy momentum over several spans."""
    rng = np.random.default_rng(0)
    levels = np.cumsum(rng.normal(2e-4, 0.02, (days, SYMBOLS)), axis=0)
    prices = 50 * np.exp(levels)
    day = np.arange(days)[:, None]
    listing, delisting = (rng.integers(0, 10 * days, SYMBOLS) for _ in range(2))
    prices[(listing < days) & (day < listing)] = np.nan
    prices[(day >= delisting) | (rng.random(prices.shape) < 0.001)] = np.nan
    values = rng.standard_normal((signals, days, SYMBOLS), dtype=np.float32) * np.float32(0.01)
    for each, span in zip(values, range(5, 5 * signals + 1, 5), strict=True):
        each += levels - levels[np.maximum(np.arange(days) - span, 0)]
    return prices, values


@kernel(parallel=True)
def growth_of(prices: Any) -> Any:
    growth = np.empty_like(prices)
    for strip in numba.prange(-(-SYMBOLS // 32)):
        first = 32 * strip
        last = np.full(32, np.nan)
        for day in range(len(prices)):
            for i in range(min(32, SYMBOLS - first)):
                price = prices[day, first + i]
                ratio = price / last[i]
                growth[day, first + i] = ratio if ratio == ratio else 1
                last[i] = price if price == price else last[i]
    return growth


@kernel(parallel=True)
def ranks_of(signals: Any, prices: Any) -> tuple[Any, Any]:
    """By a radix sort, which is several times faster here than Numba's argsort."""
    days, bits = len(prices), signals.view(np.uint32)
    ranks = np.empty(signals.shape, np.int16)
    counts = np.zeros(signals.shape[:2], np.int64)
    for task in numba.prange(len(signals) * 50):
        signal = task // 50
        words, spare = np.empty(SYMBOLS, np.uint64), np.empty(SYMBOLS, np.uint64)
        places = np.empty((4, 256), np.uint32)
        for day in range(task % 50, days - 1, 50):
            count, row = np.uint64(0), ranks[signal, day]
            places[:] = 0
            for i in range(SYMBOLS):
                key = np.uint64(bits[signal, day, i])
                key ^= np.uint64(0 if key >> np.uint64(31) else 0x7FFFFFFF)
                words[count] = key << np.uint64(32) | np.uint64(i)
                count += np.uint64(np.isfinite(signals[signal, day, i] + prices[day, i]))
            for i in range(count):
                for digit in range(4):
                    places[digit, words[i] >> np.uint64(32 + 8 * digit) & np.uint64(255)] += 1
            for digit in range(4):
                total, shift = 0, np.uint64(32 + 8 * digit)
                for bucket in range(256):
                    places[digit, bucket], total = total, total + places[digit, bucket]
                for i in range(count):
                    bucket = words[i] >> shift & np.uint64(255)
                    spare[places[digit, bucket]] = words[i]
                    places[digit, bucket] += 1
                words, spare = spare, words
            row[:] = UNRANKED
            for i in range(count):
                row[words[i] & np.uint64(0xFFFF)] = i
            for i in range(SYMBOLS):
                row[i] = FROZEN if np.isnan(prices[day + 1, i]) else row[i]
            counts[signal, day] = count
    return ranks, counts


@kernel(fastmath=FAST, inline="always")
def grow(held: Any, growth: Any) -> float:
    total = 0.0
    for i in range(len(held)):
        value = held[i] * growth[i]
        held[i] = value
        total += value
    return total


@kernel(fastmath=FAST, inline="always")
def trade(held: Any, ranks: Any, count: int, size: int, amount: float) -> tuple[float, float]:
    traded = invested = 0.0
    for i in range(len(held)):
        rank, value = ranks[i], held[i]
        target = value if rank == FROZEN else 0.0
        target = amount if rank < size else target
        target = -amount if (rank >= count - size) & (rank < count) else target
        traded += abs(target - value)
        invested += target
        held[i] = target
    return traded, invested


@kernel(fastmath=FAST)
def judge(growths: Any, turnovers: Any, cost: float, figures: Any) -> None:
    equity = level = deepest = 1.0
    total = squares = losses = 0.0
    for day in range(len(growths)):
        growth = growths[day] * (1 - cost * turnovers[day])
        equity *= growth
        level = min(level * growth, 1.0)
        deepest = min(deepest, level)
        total += growth - 1
        squares += (growth - 1) ** 2
        losses += min(growth - 1, 0.0) ** 2
    days = len(growths)
    mean = total / days
    figures[0] = equity - 1
    figures[1] = np.sqrt((squares - total * mean) / (days - 1) * YEAR)
    figures[2] = mean * YEAR / figures[1]
    figures[3] = mean * np.sqrt(YEAR * days / losses)
    figures[4] = deepest - 1
    figures[5] = turnovers.sum() * YEAR / days


@kernel(parallel=True, fastmath=FAST)
def trade_all(
    growth: Any, ranks: Any, counts: Any, quantiles: Any, periods: Any, costs: Any
) -> Any:
    days, signals, sizes = len(growth), len(ranks), len(quantiles)
    figures = np.empty((signals, sizes, len(periods), len(costs), len(FIGURES)))
    total = signals * sizes * len(periods)
    tasks = -(-total // TOGETHER)
    # Short periods take longer, and each thread gets one stretch of a prange: so deal them in turn.
    dealt = np.argsort(np.arange(tasks) % numba.get_num_threads(), kind="mergesort")
    for turn in numba.prange(tasks):
        task = dealt[turn]
        paths = np.arange(task * TOGETHER, min((task + 1) * TOGETHER, total))
        size, signal, period = paths % sizes, paths // sizes % signals, paths // sizes // signals
        held = np.zeros((len(paths), SYMBOLS))
        cash, equity, due = np.ones(len(paths)), np.ones(len(paths)), np.ones(len(paths), np.int64)
        growths, turnovers = np.empty((len(paths), days)), np.zeros((len(paths), days))
        for day in range(1, days):
            for i in range(len(paths)):
                value = cash[i] + grow(held[i], growth[day])
                growths[i, day], equity[i] = value / equity[i], value
                if day == due[i]:
                    due[i] += periods[period[i]]
                    count = counts[signal[i], day - 1]
                    names = min(max(int(quantiles[size[i]] * count + 1e-9), 1), count // 2)
                    traded, invested = trade(
                        held[i], ranks[signal[i], day - 1], count, names, value / (2 * names)
                    )
                    cash[i], turnovers[i, day] = value - invested, traded / value
        for i in range(len(paths)):
            for c in range(len(costs)):
                target = figures[signal[i], size[i], period[i], c]
                judge(growths[i, 1:], turnovers[i, 1:], costs[c], target)
    return figures


def in_numba(grid: Grid, prices: Any, signals: Any) -> Any:
    lists = (np.array(each) for each in (grid.quantiles, PERIODS, grid.costs))
    books = growth_of(prices), *ranks_of(signals, prices)
    return trade_all(*books, *lists).reshape(-1, len(FIGURES))


def in_risq(grid: Grid, panel: risq.factors.Panel) -> risq.Frame:
    names = [f"s{i}" for i in range(grid.signals)]
    lists: Any = {"quantile": grid.quantiles, "rebalance": PERIODS, "cost": grid.costs}
    return risq.backtest(panel, names, **lists).summary


def panel_of(prices: Any, signals: Any, device: str) -> risq.factors.Panel:
    day, symbol = np.indices(prices.shape, dtype=np.int32)
    grids = {"date": day, "symbol": symbol, "close": prices}
    grids |= {f"s{i}": values for i, values in enumerate(signals)}
    columns = [values.ravel() for values in grids.values()]
    table = dict(zip(grids, on_card(*columns) if device == "cuda" else columns, strict=True))
    return risq.factors.Panel(table, device=device)


def measure(bench: Bench, grid: Grid) -> None:
    inputs = functools.cache(lambda: market(bench.scaled(DAYS), grid.signals))
    peer = functools.cache(lambda: bench.time(functools.partial(in_numba, grid, *inputs())))
    for name, device, required in bench.on_both(f"backtests, {grid.name}", 20):
        ours = bench.time(work := functools.partial(in_risq, grid, panel_of(*inputs(), device)))
        figures, theirs = ours.result[list(FIGURES)].to_numpy(), peer().result
        gap = np.max(np.abs(figures - theirs) / np.maximum(np.abs(theirs), 1))
        check = f"{len(figures):,} settings within {gap:.0e}"
        check += f"; {peak_of(work)}" if device == "cuda" else ""
        peer_name = f"Numba {numba.__version__}"
        bench.record(
            Comparison(name, ours.seconds, peer_name, peer().seconds, required, gap < 1e-9, check)
        )


def main() -> int:
    bench = Bench(__doc__, can_scale=True)
    for grid in GRIDS:
        measure(bench, grid)
    return bench.finish()


if __name__ == "__main__":
    sys.exit(main())
