"""risq mine."""

import json
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa
import typer

import risq
from risq.cli.flags import AsJson, Data, Device, Threads, prepare_machine, with_input_flags
from risq.cli.outputs import check_table_output
from risq.cli.panels import Price, Symbol, Time, listed, read_panel
from risq.cli.terminal import progress_bar, say
from risq.files.options import InputOptions, Use
from risq.files.output import write_table


def _toml_text(text: str) -> str:
    """JSON's escapes are TOML's too, which also wants them for what could steer a terminal."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(f"\\u{ord(c):04x}" if "\x7f" <= c <= "\x9f" else c for c in quoted)


def _figures(find: dict[str, Any], part: str) -> str:
    ic, t = find[f"{part}rank_ic"], find[f"{part}t_statistic"]
    return "none" if ic is None else f"{ic:.4f}" + ("" if t is None else f" (t {t:.1f})")


def _is_a_feature(formula: str) -> bool:
    try:
        risq.Features({"find": formula}, time="time")
    except risq.InputError:
        return False
    return True


def _as_features(finds: list[dict[str, Any]]) -> str:
    lines = ["[features]"]
    for number, find in enumerate(finds, 1):
        verdict = "confirmed" if find["confirmed"] else "not confirmed"
        searched, later = _figures(find, ""), _figures(find, "test_")
        lines += [
            f"# rank IC {searched} in the search, {later} later: {verdict}",
            ("" if _is_a_feature(find["formula"]) else "# a factor, but no feature: ")
            + f"mined_{number} = {_toml_text(find['formula'])}",
        ]
    return "\n".join(lines)


@with_input_flags
def mine(
    data: Data,
    time: Time = "date",
    symbol: Symbol = "symbol",
    price: Price = "close",
    columns_used: Annotated[
        str | None,
        typer.Option("--use", metavar="A,B", help="Columns for formulas. By default, all numbers."),
    ] = None,
    functions: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Or all. By default, those that features have too."),
    ] = None,
    windows: Annotated[str, typer.Option(metavar="N,M", help="In rows.")] = "1,3,5,10,20,60",
    full_windows: Annotated[
        bool, typer.Option("--full-windows", help="Make each window null until it is full.")
    ] = False,
    horizon: Annotated[int, typer.Option(help="The bars of the return to foretell.")] = 1,
    delay: Annotated[int, typer.Option(help="The bars until that return starts.")] = 0,
    min_symbols: Annotated[int, typer.Option(help="A bar with fewer is left out.")] = 5,
    test_from: Annotated[
        str | None, typer.Option(metavar="TIME", help="The start of the untouched later period.")
    ] = None,
    test_share: Annotated[
        float | None, typer.Option(help="Or its share of the bars. By default, 0.3.")
    ] = None,
    population: Annotated[int, typer.Option(help="New formulas in each generation.")] = 500,
    generations: int = 20,
    max_size: Annotated[int, typer.Option(help="The most parts of a formula, up to 32.")] = 12,
    size_penalty: Annotated[float, typer.Option(help="The rank IC that a part costs.")] = 0.002,
    max_correlation: Annotated[float, typer.Option(help="Between two finds' ranks.")] = 0.7,
    finds: Annotated[int, typer.Option(help="The most formulas to print.")] = 10,
    seed: int = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write the finds as a table.")
    ] = None,
    as_json: AsJson = False,
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
) -> None:
    """Search for formulas that foretell returns, and print them as a job's features."""
    columns = None if columns_used is None else listed(columns_used, "--use", str)
    lengths = listed(windows, "--windows", int)
    prepare_machine(device, threads)
    check_table_output(output, data)

    with progress_bar() as show:
        show("reading")
        panel = read_panel(
            data,
            input_flags,
            time=time,
            symbol=symbol,
            price=price,
            signals=columns or (),
            other=None if columns else Use.FEATURE | Use.KEPT,
            device=device,
            threads=threads,
        )
        found = risq.factors.mine(
            panel,
            columns=columns,
            functions=None if functions is None else listed(functions, "--functions", str),
            windows=lengths,
            full_windows=full_windows,
            price=price,
            horizon=horizon,
            delay=delay,
            min_symbols=min_symbols,
            test_from=test_from,
            test_share=test_share,
            population=population,
            generations=generations,
            max_size=max_size,
            size_penalty=size_penalty,
            max_correlation=max_correlation,
            finds=finds,
            random_state=seed,
        )
    table = pa.table(found)
    rows = table.to_pylist()
    summary = {"device": panel.device, "finds": rows}
    print(json.dumps(summary, indent=2) if as_json else _as_features(rows), flush=True)
    if output is not None:
        write_table(table, output)
    confirmed = sum(row["confirmed"] for row in rows)
    say(f"{confirmed} of {len(rows)} confirmed in the later period, on {panel.device}")
