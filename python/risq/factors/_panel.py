"""A table of prices, laid out once as a grid of times and symbols."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from risq._arguments import as_list, checked_flag, size_in_bytes
from risq._frames.convert import as_frame, is_from
from risq._native import Handle, create, decode, device_name, encode, lib, operation, with_defaults
from risq._quoting import counted
from risq.errors import InputError
from risq.factors._dense import DeviceArray, folded
from risq.frame import Frame

Factors = str | Iterable[str] | Mapping[str, str]


def named_factors(factors: Factors) -> list[tuple[str, str]]:
    """Each one's name and text. Without a name, it goes by its text."""
    if isinstance(factors, Mapping):
        return list(factors.items())
    if not isinstance(factors, Iterable):
        raise InputError("factors must be an expression, a list of them, or a dict of them by name")
    return [(text, text) for text in as_list(factors)]


def _with_index(table: Any, names: set[str]) -> object:
    """Frames leave a pandas index out, and prices are often indexed by these."""
    if not is_from(table, "pandas", "DataFrame"):
        return table
    levels = [name for name in table.index.names if name in names and name not in table.columns]
    return table.reset_index(levels) if levels else table


def encoded_factors(factors: Factors) -> list[tuple[Handle, Handle]]:
    return [
        (encode(name, "a factor's name"), encode(text, f'factor "{name}"'))
        for name, text in named_factors(factors)
    ]


def _labels(axis: Frame) -> NDArray[Any]:
    import pyarrow as pa

    return np.asarray(pa.table(Frame(axis, device="cpu")).column(0))


class Panel:
    """A table with at most one row for each time and symbol, in any order. It may be anything that
    Frame takes.

    It is moved to `device` and laid out once, for any number of computations. Their results are on
    the device that the table was on, and have the same bits wherever they were computed.
    """

    def __init__(
        self,
        table: object,
        time: str = "date",
        symbol: str = "symbol",
        *,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        names = encode(time, "time"), encode(symbol, "symbol")
        table = _with_index(table, {time, symbol})
        with operation(device, n_jobs):
            self._handle = create(
                "panel", lib.risq_panel_create, as_frame(table), *names, main=True
            )
        self._n_jobs = n_jobs

    @property
    def _info(self) -> Any:
        return lib.risq_panel_describe(self._handle)

    def __len__(self) -> int:
        """The table's rows."""
        return int(self._info.rows)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of times and of symbols."""
        return int(self._info.times), int(self._info.symbols)

    @property
    def time(self) -> str:
        """The time column's name."""
        return decode(self._info.time)

    @property
    def symbol(self) -> str:
        """The symbol column's name."""
        return decode(self._info.symbol)

    @property
    def device(self) -> str:
        """Where the panel is kept and computed on: "cpu" or "cuda:N"."""
        return device_name(self._info.device)

    @property
    def times(self) -> NDArray[Any]:
        """The distinct times, ascending, on the host. Those with a zone are in UTC."""
        return _labels(self._frame(lib.risq_panel_times))

    @property
    def symbols(self) -> NDArray[Any]:
        """The distinct symbols, ascending, on the host."""
        return _labels(self._frame(lib.risq_panel_symbols))

    @property
    def table(self) -> Frame:
        """The rows, on the panel's device."""
        return self._frame(lib.risq_panel_table)

    def compute(
        self, factors: Factors, *, full_windows: bool = False, memory_limit: int | str | None = None
    ) -> Frame:
        """A float32 column for each factor, with the table's rows in their order.

        `factors` is a dict from names to expressions, a list of expressions, or one. With
        `full_windows`, a window of N rows is null unless it holds N values, as in pandas.
        `memory_limit` is for intermediate arrays: bytes, or a size such as the default, "4GiB".
        """
        return self._compute(factors, False, full_windows, memory_limit)

    def compute_dense(
        self, factors: Factors, *, full_windows: bool = False, memory_limit: int | str | None = None
    ) -> NDArray[np.float32] | DeviceArray:
        """The same as an array [factor, time, symbol], or [time, symbol] for one expression, with
        NaN for null and where there is no row. `times` and `symbols` label its axes."""
        cells = self._compute(factors, True, full_windows, memory_limit)
        return folded(cells[factors] if isinstance(factors, str) else cells, self.shape)

    def _compute(self, factors: Factors, dense: bool, full: bool, limit: int | str | None) -> Frame:
        options = with_defaults("factors")
        options.dense, options.full_windows = dense, checked_flag(full, "full_windows")
        if limit is not None:
            options.memory_limit = size_in_bytes(limit, "memory_limit")
        pairs = encoded_factors(factors)
        return self._frame(lib.risq_factors_compute, pairs, len(pairs), options)

    def __repr__(self) -> str:
        times, symbols = self.shape
        grid = f"{counted(times, 'time')}, {counted(symbols, 'symbol')}"
        return f"<Panel: {counted(len(self), 'row')}, {grid}, on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Panel cannot be pickled. Keep its table, and build it again.")

    def _frame(self, function: Any, *arguments: object) -> Frame:
        """The frame that `function(context, this panel, *arguments, &result)` makes."""
        with operation(self.device, self._n_jobs):
            return Frame._result(function, self._handle, *arguments)


def panel_of(
    prices: object, time: str | None, symbol: str | None, device: str | None, n_jobs: int | None
) -> Panel:
    """A Panel itself, or one made of a table with the arguments that are not None."""
    arguments: dict[str, Any] = {"time": time, "symbol": symbol, "device": device, "n_jobs": n_jobs}
    given = {name: value for name, value in arguments.items() if value is not None}
    if not isinstance(prices, Panel):
        return Panel(prices, **given)
    if given:
        raise InputError(f"a Panel has its own {next(iter(given))}. Pass it to Panel instead.")
    return prices
