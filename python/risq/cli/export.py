"""risq export."""

from pathlib import Path
from typing import Annotated

import typer

from risq.cli import steps
from risq.cli.terminal import say


def export(
    state: Annotated[Path, typer.Argument(metavar="STATE", help="A folder given to --state.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A .parquet, .arrow, .csv, .tsv or .jsonl file."),
    ],
) -> None:
    """Write a live log as training data, also while a server runs."""
    from risq import durable

    steps.check_table_output(output)
    say(f"{output}: {durable.export(state, output):,} events")
