"""How well factors foretell returns."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from risq._arguments import checked_flag, set_list, whole_number
from risq._native import create, encode, lib, operation, with_defaults
from risq.factors._panel import Factors, Panel, encoded_factors, panel_of
from risq.frame import Frame


class Evaluation:
    """What `evaluate` returns. Each table starts with the column "factor"."""

    def __init__(self, panel: Panel, factors: Factors, options: object) -> None:
        pairs = encoded_factors(factors)
        self._device, self._n_jobs = panel.device, panel._n_jobs
        with operation(self._device, self._n_jobs):
            arguments = panel._handle, pairs, len(pairs), options
            self._handle = create("evaluation", lib.risq_evaluation_create, *arguments, main=True)

    @cached_property
    def summary(self) -> Frame:
        """By "horizon": the mean, "_std" and "_ratio" of "ic" and "rank_ic" over so many "bars",
        the rank IC's "t_statistic", the top quantile's return less the bottom one's ("spread"),
        and the "turnover" of those two."""
        return self._table(lib.RISQ_EVALUATION_SUMMARY)

    @cached_property
    def by_time(self) -> Frame:
        """By "horizon" and time: the "symbols" compared, "ic" and "rank_ic"."""
        return self._table(lib.RISQ_EVALUATION_BY_TIME)

    @cached_property
    def quantiles(self) -> Frame:
        """By "horizon" and "quantile", from 1 for the lowest: "mean_return" and "turnover"."""
        return self._table(lib.RISQ_EVALUATION_QUANTILES)

    @cached_property
    def decay(self) -> Frame:
        """By "lag", from 1: the mean "rank_ic" with the return of that one bar."""
        return self._table(lib.RISQ_EVALUATION_DECAY)

    def _table(self, part: int) -> Frame:
        with operation(self._device, self._n_jobs):
            made = Frame._wrap(create("frame", lib.risq_evaluation_table, self._handle, part))
        made.computed_on, made._n_jobs = self._device, self._n_jobs
        return made

    def __repr__(self) -> str:
        return repr(self.summary[["factor", "horizon", "ic", "rank_ic", "t_statistic"]])

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("an Evaluation cannot be pickled. Keep its tables.")


def evaluate(
    prices: object,
    factors: Factors,
    *,
    price: str = "close",
    horizons: int | Iterable[int] = (1, 5, 20),
    delay: int = 0,
    quantiles: int = 5,
    decay: int = 10,
    min_symbols: int = 5,
    full_windows: bool = False,
    time: str | None = None,
    symbol: str | None = None,
    device: str | None = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """Sets each factor of each bar against the returns of `price` that start `delay` bars later
    and last for each of `horizons` bars, and against those of the next `decay` single bars.

    `prices` is a Panel, or a table to make one of with the last four arguments. `factors` and
    `full_windows` are as in `Panel.compute`. A bar with under `min_symbols` is left out.
    """
    options = with_defaults("evaluation")
    options.price = _price = encode(price, "price")
    _horizons = set_list(options, "horizon", horizons, "int64_t[]", whole_number)
    options.delay, options.decay = whole_number(delay, "delay"), whole_number(decay, "decay")
    options.quantiles = whole_number(quantiles, "quantiles")
    options.min_symbols = whole_number(min_symbols, "min_symbols")
    options.full_windows = checked_flag(full_windows, "full_windows")
    return Evaluation(panel_of(prices, time, symbol, device, n_jobs), factors, options)
