"""risq price."""

import inspect
from typing import Annotated, Any

import pyarrow as pa
import typer

import risq
from risq._quoting import counted
from risq.cli.cluster import ClusterFlags, with_cluster_flags
from risq.cli.flags import Device, TableOutput, Threads, prepare_machine, with_input_flags
from risq.cli.outputs import check_table_output, emit
from risq.cli.terminal import progress_bar, say
from risq.errors import InputError, blaming
from risq.files.options import InputOptions, Use
from risq.files.tables import read_table
from risq.options import COLUMNS, TEXT_COLUMNS

_USES = {
    name: (Use.VERBATIM if name in TEXT_COLUMNS else Use.NUMBER) | Use.OPTIONAL for name in COLUMNS
}
_ID, _NAME = "id", "name"
_LABEL = Use.VERBATIM | Use.OPTIONAL


def _read_book(path: str, options: InputOptions, unused: str, keep: list[str]) -> pa.Table:
    """The other columns stay text, so that they are copied as they are and cannot be wrong."""
    known = {name: use for name, use in _USES.items() if name != unused} | {"type": Use.VERBATIM}

    def plan(names: list[str]) -> dict[str, Use]:
        kept = {name: known.get(name, Use.VERBATIM) & ~Use.OPTIONAL for name in keep}
        return dict.fromkeys(names, Use.VERBATIM) | known | {_ID: _LABEL} | kept

    return read_table(path, options, plan)


def _read_assets(path: str, options: InputOptions) -> pa.Table:
    return read_table(
        path, options, lambda names: dict.fromkeys(names, Use.ANY) | _USES | {_NAME: _LABEL}
    )


def _read_correlation(path: str, options: InputOptions, assets: pa.Table) -> pa.Table:
    """A first column of labels must repeat the header."""
    table = read_table(path, options, lambda names: dict.fromkeys(names, Use.ANY))
    if table.num_columns == table.num_rows + 1 and assets.num_rows <= table.num_rows:
        labels, table = table.column(0).to_pylist(), table.remove_column(0)
        if list(map(str, labels)) != table.column_names:
            raise InputError(f"{path}: its first column must name the others, in their order.")
    return table


def _read_market(assets: str | None, matrix: str | None, options: InputOptions) -> dict[str, Any]:
    if assets is None and matrix is None:
        return {}
    if assets is None or matrix is None:
        raise InputError("baskets need both --assets and --correlation.")
    table = _read_assets(assets, options)
    return {"assets": table, "correlation": _read_correlation(matrix, options, table)}


def _beside(book: pa.Table, keep: list[str], result: pa.Table) -> pa.Table:
    """A kept column that has a result's name, as Heston's rho does, is told apart by a prefix."""
    names = [_ID, *keep] if _ID in book.column_names else keep
    kept = {f"book_{name}" if name in result.column_names else name: book[name] for name in names}
    return pa.table(kept | dict(zip(result.column_names, result.columns, strict=True)))


def _price_on_workers(
    flags: ClusterFlags, book: pa.Table, arguments: dict[str, Any], device: str, threads: int | None
) -> risq.Frame:
    from risq.dask import price as price_on

    with flags.client(device, threads) as (client, their_device, n_jobs):
        return price_on(book, **arguments, client=client, device=their_device, n_jobs=n_jobs)


@with_cluster_flags
@with_input_flags
def price(
    book: Annotated[
        str, typer.Argument(metavar="BOOK", help="A table with a row for each option.")
    ],
    output: TableOutput = None,
    method: Annotated[str, typer.Option(help="auto, analytic or monte_carlo.")] = "auto",
    paths: Annotated[int, typer.Option(help="For each option, counting mirrored ones.")] = 100_000,
    seed: Annotated[int, typer.Option(help="Of the random numbers.")] = 0,
    step_count: Annotated[
        int | None, typer.Option("--steps", help="In a path. By default, chosen for each option.")
    ] = None,
    antithetic: Annotated[bool, typer.Option(help="Mirror each path.")] = True,
    control_variate: Annotated[bool, typer.Option(help="Correct by a known mean.")] = True,
    sobol: Annotated[bool, typer.Option(help="Draw scrambled Sobol points.")] = False,
    dtype: Annotated[str, typer.Option(help="Of paths: float32 or float64.")] = "float32",
    greeks: Annotated[bool, typer.Option(help="Add the Greeks.")] = True,
    training_paths: Annotated[
        int | None, typer.Option(help="That fit the rule of early exercise.")
    ] = None,
    assets: Annotated[
        str | None, typer.Option(metavar="DATA", help="For baskets: assets, with weights.")
    ] = None,
    correlation: Annotated[
        str | None, typer.Option(metavar="DATA", help="For baskets: the assets' correlations.")
    ] = None,
    implied_vol: Annotated[
        bool, typer.Option("--implied-vol", help="Find the vol that gives each price, instead.")
    ] = False,
    keep: Annotated[
        str, typer.Option(help="Columns to copy to the output, besides id: a,b,c.")
    ] = "",
    device: Device = "auto",
    threads: Threads = None,
    *,
    input_flags: InputOptions,
    cluster_flags: ClusterFlags,
) -> None:
    """Price a book of options, with standard errors and Greeks."""
    settings: dict[str, Any] = {
        "method": method,
        "paths": paths,
        "random_state": seed,
        "steps": step_count,
        "antithetic": antithetic,
        "control_variate": control_variate,
        "sobol": sobol,
        "dtype": dtype,
        "greeks": greeks,
        "training_paths": training_paths,
    }
    usual = inspect.signature(risq.options.price).parameters
    is_changed = any(value != usual[name].default for name, value in settings.items())
    if implied_vol and (assets or correlation or is_changed):
        raise InputError("--implied-vol simulates nothing. Leave out the flags of pricing.")
    cluster_flags.refuse(implied_vol=implied_vol)
    kept = [name.strip() for name in keep.split(",") if name.strip()]
    prepare_machine(cluster_flags.device_here(device), threads)
    risq.options.price(risq.Frame(), **settings, device="cpu")  # checks them before any reading
    check_table_output(output, book, assets, correlation)

    with progress_bar() as show:
        show("reading")
        table = _read_book(book, input_flags, "vol" if implied_vol else "price", kept)
        market = _read_market(assets, correlation, input_flags)
        with blaming(book):
            if implied_vol:
                result = risq.options.implied_volatility(table, device=device, n_jobs=threads)
            elif cluster_flags.is_given:
                result = _price_on_workers(cluster_flags, table, settings | market, device, threads)
            else:
                result = risq.options.price(
                    table, **settings, **market, device=device, n_jobs=threads
                )
    emit(_beside(table, kept, pa.table(result)), output)
    if output is not None:
        say(f"{output}: {counted(len(result), 'option')}, from {result.computed_on}")
