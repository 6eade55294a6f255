"""risq backtest."""

import contextlib
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa
import typer

import risq
from risq._quoting import counted, quoted
from risq._warnings import listening
from risq.cli.flags import Data, Device, TableOutput, Threads, prepare_machine, with_input_flags
from risq.cli.outputs import check_table_output, emit
from risq.cli.pages import Report, check_page, checksums, command_line
from risq.cli.panels import Price, Symbol, Time, listed, read_panel
from risq.cli.terminal import progress_bar, say
from risq.errors import blaming
from risq.files.options import InputOptions
from risq.report.origin import Origin

_NAMED = re.compile(r"\s*(\w+)\s*=(?!=)(.*)", re.DOTALL)
_LISTS: dict[str, Callable[[str], Any]] = {
    "top": int,
    "quantile": float,
    "side": str,
    "rebalance": int,
    "cost": float,
    "slippage": float,
}


def _list_flag(text: str) -> Any:
    return typer.Option(metavar="LIST", help=text)


def _signals_of(flags: list[str]) -> dict[str, str]:
    signals: dict[str, str] = {}
    for flag in flags:
        named = _NAMED.fullmatch(flag)
        name, text = (named[1], named[2].strip()) if named else (flag, flag)
        if text.startswith('"'):  # as `risq mine` prints it
            with contextlib.suppress(ValueError):
                text = json.loads(text)
        if name in signals:
            raise risq.InputError(f"the signal {quoted(name)} is given twice.")
        signals[name] = text
    return signals


def _check_outputs(data: str, report: Path | None, *tables: Path | None) -> None:
    for table in tables:
        check_table_output(table, data)
    if report is not None:
        check_page(report, data)
    paths = [path.resolve() for path in tables if path is not None]
    if len(set(paths)) < len(paths):
        raise risq.InputError("--output, --returns and --positions need different files.")


@with_input_flags
def backtest(
    data: Data,
    signal: Annotated[
        list[str],
        typer.Option(
            "--signal",
            "-s",
            metavar="[NAME=]SIGNAL",
            help="A column, or a factor's expression. Give it once for each.",
        ),
    ],
    top: Annotated[str | None, _list_flag("How many symbols a side holds: 10,20.")] = None,
    quantile: Annotated[str | None, _list_flag("Or what share of them. By default, 0.2.")] = None,
    side: Annotated[str, _list_flag("long_short, long or short.")] = "long_short",
    rebalance: Annotated[str, _list_flag("Bars from one trade to the next: 1,5,21.")] = "1",
    cost: Annotated[str, _list_flag("Fees, as a share of the value traded: 0.0005.")] = "0",
    slippage: Annotated[str, _list_flag("The share by which a trade's price is worse.")] = "0",
    weighting: Annotated[
        str, typer.Option(help="equal; proportional to the signal; or given: it is the weight.")
    ] = "equal",
    leverage: Annotated[float, typer.Option(help="The sum of the weights' sizes.")] = 1,
    delay: Annotated[int, typer.Option(help="Bars from a signal to its trade.")] = 1,
    start: Annotated[str | None, typer.Option(metavar="TIME", help="Of the first signal.")] = None,
    end: Annotated[str | None, typer.Option(metavar="TIME", help="Stop before it.")] = None,
    bars_per_year: Annotated[float | None, typer.Option(help="By default, 252.")] = None,
    full_windows: Annotated[
        bool, typer.Option("--full-windows", help="A window of N rows needs N values.")
    ] = False,
    time: Time = "date",
    symbol: Symbol = "symbol",
    price: Price = "close",
    output: TableOutput = None,
    report: Report = None,
    returns: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each bar's return and equity too.")
    ] = None,
    positions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each bar's weights too.")
    ] = None,
    setting: Annotated[
        int | None,
        typer.Option(min=0, help="Which one those three are of. By default, the best."),
    ] = None,
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
) -> None:
    """Trade signals with every combination of settings, and list them by Sharpe ratio.

    A signal is traded at the price of the next bar.
    """
    lists = dict(zip(_LISTS, (top, quantile, side, rebalance, cost, slippage), strict=True))
    single: dict[str, Any] = {"weighting": weighting, "leverage": leverage, "delay": delay}
    single |= {"start": start, "end": end, "bars_per_year": bars_per_year, "price": price}
    settings: dict[str, Any] = single | {
        name: listed(text, f"--{name}", _LISTS[name])
        for name, text in lists.items()
        if text is not None
    }
    signals = _signals_of(signal)
    if setting is not None and not (report or returns or positions):
        raise risq.InputError("--setting is for --report, --returns and --positions.")
    prepare_machine(device, threads)
    _check_outputs(data, report, output, returns, positions)

    with progress_bar() as show, listening() as heard:
        show("reading")
        panel = read_panel(
            data,
            input_flags,
            time=time,
            symbol=symbol,
            price=price,
            signals=signals.values(),
            device=device,
            threads=threads,
        )
        with blaming(data):
            result = risq.backtest(panel, signals, full_windows=full_windows, **settings)
        for path, trace in ((returns, result.returns), (positions, result.positions)):
            if path is not None:
                emit(pa.table(trace(setting)), path)
        if report is not None:
            from risq.report.backtest import write

            show("reporting")
            words = [word for flag in signal for word in ("--signal", flag)]
            words += ["--full-windows"] * full_windows
            given = lists | single | {"time": time, "symbol": symbol, "setting": setting}
            flags = {f"--{name.replace('_', '-')}": value for name, value in given.items()}
            command = command_line(
                ["backtest", data, *words], flags | {"--report": report}, {}, input_flags
            )
            files = checksums({"prices": data}, {})
            origin = Origin(device=panel.device, warnings=heard, files=files, command=command)
            write(result, result._number(setting), report, origin)
    emit(pa.table(result.ranked), output)
    if output is not None:
        say(f"{output}: {counted(len(result), 'setting')}, from {panel.device}")
