"""Backtests of signals, for a grid of settings in one call."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

from risq._arguments import checked_flag, real_number, set_list, whole_number
from risq._drafts import check_writable
from risq._native import FilePath, Handle, encode, expanded, ffi, lib, with_defaults
from risq._warnings import quiet
from risq.errors import InputError
from risq.factors._panel import Factors, Panel, named_factors, panel_of
from risq.factors._periods import edge_of
from risq.frame import Frame
from risq.report.origin import Origin

T = TypeVar("T")
OneOrMany: TypeAlias = T | Iterable[T]
Side: TypeAlias = Literal["long_short", "long", "short"]


def _symbols(value: object, what: str) -> int:
    try:
        return whole_number(value, what)
    except InputError as error:
        raise InputError(f"{error}. It counts symbols. For a share, use quantile.") from None


_LISTS: dict[str, tuple[str, Callable[[Any, str], object]]] = {
    "signal": ("const char *[]", encode),
    "top": ("int64_t[]", _symbols),
    "quantile": ("double[]", real_number),
    "side": ("const char *[]", encode),
    "rebalance": ("int64_t[]", whole_number),
    "cost": ("double[]", real_number),
    "slippage": ("double[]", real_number),
}


class Backtest:
    """What `backtest` returns. A setting is known by its number, the summary's "setting"."""

    summary: Frame
    """A row for each setting, with its figures after costs."""

    def __init__(
        self, panel: Panel, signals: Mapping[str, str], options: Handle, held: Sequence[object]
    ) -> None:
        self.panel, self.signals = panel, signals
        self._options, self._held = options, held
        self.summary = panel._frame(lib.risq_backtest_run, options)

    @property
    def ranked(self) -> Frame:
        """The summary, from the highest Sharpe ratio down."""
        return self.summary.sort("sharpe", descending=True)

    @property
    def best(self) -> int:
        """The setting with the highest Sharpe ratio. Methods take it unless given another."""
        return int(self.ranked[:1]["setting"].to_numpy()[0])

    def returns(self, setting: int | None = None) -> Frame:
        """A row for each bar from the first trade on: the time, the "return" after costs, the
        "gross_return", "turnover", "equity", "gross_equity" and "drawdown"."""
        return self._trace(lib.risq_backtest_returns, setting)

    def positions(self, setting: int | None = None) -> Frame:
        """A row for each position after each bar's trades: time, symbol, "weight", and whether
        it is "priced". One that is not is halted or delisted, and keeps its last value."""
        return self._trace(lib.risq_backtest_positions, setting)

    def report(self, path: FilePath, setting: int | None = None) -> None:
        """Writes one self-contained HTML page on a setting, and on how the others compare."""
        from risq.report import backtest

        check_writable(expanded(path))
        backtest.write(self, self._number(setting), path, Origin(device=self.panel.device))

    def _number(self, setting: int | None) -> int:
        return self.best if setting is None else whole_number(setting, "setting")

    def _trace(self, function: Any, setting: int | None) -> Frame:
        with quiet(True):  # the first run has warned
            return self.panel._frame(function, self._options, self._number(setting))

    def __len__(self) -> int:
        return len(self.summary)

    def __repr__(self) -> str:
        return repr(self.summary)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Backtest cannot be pickled. Keep its summary or a history.")


def backtest(
    prices: object,
    signals: Factors,
    *,
    top: OneOrMany[int] | None = None,
    quantile: OneOrMany[float] | None = None,
    side: OneOrMany[Side] = "long_short",
    rebalance: OneOrMany[int] = 1,
    cost: OneOrMany[float] = 0,
    slippage: OneOrMany[float] = 0,
    price: str = "close",
    weighting: Literal["equal", "proportional", "given"] = "equal",
    leverage: float = 1,
    delay: int = 1,
    start: object = None,
    end: object = None,
    bars_per_year: float | None = None,
    full_windows: bool = False,
    time: str | None = None,
    symbol: str | None = None,
    device: str | None = None,
    n_jobs: int | None = None,
) -> Backtest:
    """Trades each signal with every combination of the settings that are lists.

    `prices` is a Panel, or a table to make one of with the last four arguments. A signal is a
    column or a factor's expression, and a dict gives them names. That of one bar is traded `delay`
    bars later, at that bar's `price`, and again every `rebalance` bars.

    With the weighting "equal", a side holds equal amounts of the `top` symbols, or of a `quantile`
    of them (0.2). "proportional" weighs by the signal, and "given" takes it as the weights. `cost`
    and `slippage` are shares of the value traded. Bars are from `start`, up to but not including
    `end`. There are 252 in a year, unless `bars_per_year` says otherwise.
    """
    panel = panel_of(prices, time, symbol, device, n_jobs)
    named = named_factors(signals)
    if any(not isinstance(text, str) for _, text in named):
        raise InputError(
            "a signal is text: add its values to the table, and give the column's name"
        )
    options = with_defaults("backtest")
    lists = [text for _, text in named], top, quantile, side, rebalance, cost, slippage
    held = [
        set_list(options, name, given, *how)
        for (name, how), given in zip(_LISTS.items(), lists, strict=True)
    ]
    encoded = [encode(name, "a signal's name") for name, _ in named]
    pointers = {
        "names": ffi.new("const char *[]", encoded),
        "price": encode(price, "price"),
        "weighting": encode(weighting, "weighting"),
        "start": edge_of(panel, start, "start"),
        "end": edge_of(panel, end, "end"),
    }
    for field, pointer in pointers.items():
        setattr(options, field, pointer)
    options.leverage = real_number(leverage, "leverage")
    options.delay = whole_number(delay, "delay")
    if bars_per_year is not None:
        options.bars_per_year = real_number(bars_per_year, "bars_per_year")
    options.full_windows = checked_flag(full_windows, "full_windows")
    return Backtest(panel, dict(named), options, [held, encoded, pointers])
