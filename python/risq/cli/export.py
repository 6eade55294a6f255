"""risq export."""

from pathlib import Path
from typing import Annotated

import typer

from risq._native import expanded
from risq.cli.flags import source_paths
from risq.cli.outputs import check_table_output
from risq.cli.terminal import say


def export(
    state: Annotated[Path, typer.Argument(metavar="STATE", help="A folder given to --state.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A .parquet, .arrow, .csv, .tsv or .jsonl file."),
    ],
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Write this source's rows too, to that file."),
    ] = None,
) -> None:
    """Write a live log as training data, also while a server runs."""
    from risq.durable.exporting import export_tables

    outputs = {None: output} | {name: expanded(path) for name, path in source_paths(source).items()}
    for path in outputs.values():
        check_table_output(path)
    for name, count in export_tables(state, outputs).items():
        say(f"{outputs[name]}: {count:,} {'events' if name is None else 'rows'}")
