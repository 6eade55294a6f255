"""What the cards are doing, as it happens."""

import dataclasses
import datetime as dt
import itertools
import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table

import risq

if TYPE_CHECKING:
    from risq.cli.nvml import Reading

_UNKNOWN = "unknown"


def top(
    interval: Annotated[
        float, typer.Option(min=0.1, max=3600, help="Seconds between readings.")
    ] = 1,
    once: Annotated[bool, typer.Option("--once", help="Print one reading, and exit.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each reading as a line of JSON.")
    ] = False,
) -> None:
    """Watch the cards' memory, utilisation, temperature, power and processes. Ctrl-C ends it."""
    if math.isnan(interval):
        raise risq.InputError("--interval must be a number of seconds.")
    from risq.cli.nvml import card_reader  # NVML's bindings would slow every command's start

    console = Console(markup=False, emoji=False, highlight=False)
    with card_reader() as read:
        readings = itertools.islice(_every(interval, read), 1 if once else None)
        if as_json:
            for cards in readings:
                print(_as_json(cards), flush=True)
        elif once or not sys.stdout.isatty():
            for cards in readings:
                console.print(_tables(cards))
        else:
            with Live(console=console, auto_refresh=False) as screen:
                for cards in readings:
                    screen.update(_tables(cards), refresh=True)


def _every(seconds: float, read: Callable[[], list["Reading"]]) -> Iterator[list["Reading"]]:
    while True:
        due = time.monotonic() + seconds
        yield read()
        time.sleep(max(due - time.monotonic(), 0))


def _as_json(cards: list["Reading"]) -> str:
    now = dt.datetime.now(dt.UTC).isoformat(timespec="milliseconds")
    return json.dumps({"time": now, "cards": [dataclasses.asdict(card) for card in cards]})


def _text(name: str | None) -> str:
    """Any user chooses a process's name, which must neither steer the terminal nor forge a row."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name or _UNKNOWN)


def _amount(value: float | None, form: str, unit: float = 1) -> str:
    return _UNKNOWN if value is None else form.format(value / unit)


def _share(used: float | None, most: float | None, form: str, name: str, unit: float = 1) -> str:
    known = [form.format(each / unit) for each in (used, most) if each is not None]
    return _UNKNOWN if used is None else f"{' / '.join(known)} {name}"


def _table(*titles: str) -> Table:
    table = Table(box=None, pad_edge=False)
    for title in titles:
        if title in ("name", "process"):
            table.add_column(title, overflow="fold")
        else:
            table.add_column(title, justify="right", no_wrap=True)
    return table


def _tables(cards: list["Reading"]) -> Group:
    overview = _table("GPU", "name", "memory", "busy", "temp", "power")
    processes = _table("GPU", "pid", "memory", "process")
    for card in cards:
        overview.add_row(
            str(card.index),
            _text(card.name),
            _share(card.memory_used, card.memory_total, "{:.1f}", "GiB", 2**30),
            _amount(card.utilization, "{:.0f}%"),
            _amount(card.temperature, "{:.0f} C"),
            _share(card.power, card.power_limit, "{:.0f}", "W"),
        )
        if card.processes is None:
            processes.add_row(str(card.index), _UNKNOWN)
        for each in card.processes or ():
            memory = _amount(each.memory_used, "{:,.0f} MiB", 2**20)
            processes.add_row(str(card.index), str(each.pid), memory, _text(each.name))
    return Group(overview, "", processes if processes.row_count else "no processes", "")
