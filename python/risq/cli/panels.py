"""What the commands that read a file of prices share."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, TypeVar

import typer

from risq._native import create, encode, lib
from risq._quoting import quoted
from risq.errors import InputError, blaming
from risq.factors import Panel
from risq.files.options import InputOptions, Use
from risq.files.tables import read_table
from risq.frame import Frame

T = TypeVar("T")

Time = Annotated[str, typer.Option(metavar="COLUMN", help="The column of dates or times.")]
Symbol = Annotated[str, typer.Option(metavar="COLUMN", help="The column of symbols.")]
Price = Annotated[
    str,
    typer.Option(metavar="COLUMN", help="The column of prices, adjusted for splits and dividends."),
]


def listed(text: str, flag: str, read: Callable[[str], T]) -> list[T]:
    """A flag's values, which are parted by commas."""
    try:
        return [read(item.strip()) for item in text.split(",")]
    except ValueError:
        kind = "whole numbers" if read is int else "numbers"
        raise InputError(f"{flag} takes {kind} with commas between, not {quoted(text)}.") from None


@functools.cache
def _inputs(expression: str, symbol: str) -> dict[str, Use]:
    texts = encode(expression, "a signal"), encode(symbol, "symbol")
    found = Frame._wrap(create("frame", lib.risq_factors_inputs, *texts))
    return {name: Use(int(use)) for name, use in zip(found["name"], found["uses"], strict=True)}


def uses_of_signals(signals: Iterable[str], symbol: str, header: list[str]) -> dict[str, Use]:
    """A signal is one of the header's columns, or else an expression."""
    uses: dict[str, Use] = {}
    for signal in signals:
        inputs = {signal: Use.NUMBER} if signal in header else _inputs(signal, symbol)
        for name, use in inputs.items():
            uses[name] = uses.get(name, Use.ANY) | use
    return {name: use or Use.KEY for name, use in uses.items()}


def read_panel(
    data: str,
    options: InputOptions,
    *,
    time: str,
    symbol: str,
    price: str,
    signals: Iterable[str] = (),
    other: Use | None = None,
    device: str,
    threads: int | None,
) -> Panel:
    """With the columns that the signals read, and with `other` all the rest, read as that."""

    def plan(header: list[str]) -> Mapping[str, Use]:
        rest = {} if other is None else dict.fromkeys(header, other)
        named = {price: Use.NUMBER, symbol: Use.KEY, time: Use.TIME}
        return rest | uses_of_signals(signals, symbol, header) | named

    table = read_table(data, options, plan)
    with blaming(data):
        return Panel(table, time, symbol, device=device, n_jobs=threads)
