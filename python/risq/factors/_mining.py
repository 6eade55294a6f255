"""A genetic search for factors."""

from collections.abc import Iterable

from risq._arguments import checked_flag, checked_seed, real_number, set_list, whole_number
from risq._native import encode, lib, with_defaults
from risq.errors import InputError
from risq.factors._panel import panel_of
from risq.factors._periods import edge_of
from risq.frame import Frame


def mine(
    prices: object,
    *,
    columns: str | Iterable[str] | None = None,
    functions: str | Iterable[str] | None = None,
    windows: int | Iterable[int] = (1, 3, 5, 10, 20, 60),
    full_windows: bool = False,
    price: str = "close",
    horizon: int = 1,
    delay: int = 0,
    min_symbols: int = 5,
    test_from: object = None,
    test_share: float | None = None,
    population: int = 500,
    generations: int = 20,
    max_size: int = 12,
    size_penalty: float = 0.002,
    max_correlation: float = 0.7,
    finds: int = 10,
    random_state: int | None = 0,
    time: str | None = None,
    symbol: str | None = None,
    device: str | None = None,
    n_jobs: int | None = None,
) -> Frame:
    """Breeds formulas of `columns` for their rank IC, and gives the fittest that are not alike.

    Each row has a "formula", its "size", "fitness", "rank_ic" and "t_statistic", those two again
    with "test_" in a later period that the search never read, and whether that has "confirmed" it.
    That period is from the time `test_from`, or else the last `test_share` (0.3) of the bars.

    By default the columns are all those of numbers, and the functions those that a job's features
    have too; "all" adds those that only factors have. The other arguments are as in `evaluate`.
    """
    options = with_defaults("mining")
    _lists = (
        set_list(options, "column", columns, "const char *[]", encode),
        set_list(options, "function", functions, "const char *[]", encode),
        set_list(options, "window", windows, "int64_t[]", whole_number),
    )
    options.full_windows = checked_flag(full_windows, "full_windows")
    options.price = _price = encode(price, "price")
    if test_from is not None and test_share is not None:
        raise InputError("give test_from or test_share, and not both")
    if test_share is not None:
        options.test_share = real_number(test_share, "test_share")
    options.size_penalty = real_number(size_penalty, "size_penalty")
    options.max_correlation = real_number(max_correlation, "max_correlation")
    counts = {
        "horizon": horizon,
        "delay": delay,
        "min_symbols": min_symbols,
        "population": population,
        "generations": generations,
        "max_size": max_size,
        "finds": finds,
    }
    for name, count in counts.items():
        setattr(options, name, whole_number(count, name))
    options.seed = checked_seed(random_state)
    panel = panel_of(prices, time, symbol, device, n_jobs)
    options.test_from = _time = edge_of(panel, test_from, "test_from")
    return panel._frame(lib.risq_mining_run, options)
