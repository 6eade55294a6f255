"""Where a command's tables go: checking the place first, and writing them."""

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from risq._drafts import check_writable
from risq._quoting import counted
from risq.cli.terminal import say
from risq.errors import InputError
from risq.files.output import output_format, stream_csv, write_pieces
from risq.files.paths import find_files


def check_output(output: Path, *sources: Path | str | None) -> None:
    inputs = [file for source in sources if source is not None for file in find_files(str(source))]
    check_writable(output, inputs)


def check_table_output(output: Path | None, *sources: Path | str | None) -> None:
    if output is not None:
        output_format(output)
        check_output(output, *sources)


def emit(table: pa.Table, output: Path | None) -> None:
    emit_pieces([table], output)


def emit_pieces(pieces: Iterable[pa.Table], output: Path | None) -> None:
    if output is not None:
        write_pieces(pieces, output)
        return
    if sys.stdout is None:
        raise InputError("standard output is closed. Name a file with -o.")
    stream_csv(pieces, pa.PythonFile(sys.stdout.buffer, mode="w"))
    sys.stdout.buffer.flush()


def with_id(result: pa.Table, events: pa.Table, id_column: str | None) -> pa.Table:
    return result if id_column is None else result.add_column(0, id_column, events[id_column])


def emit_rows(
    pieces: Iterator[pa.Table],
    output: Path | None,
    bar: contextlib.ExitStack,
    origin: Callable[[], str],
) -> None:
    """As emit_pieces, under a progress bar, which it closes. It then says what a file holds, and
    where that was computed."""
    first, rows = next(pieces), 0

    def counting() -> Iterator[pa.Table]:
        nonlocal rows
        for piece in itertools.chain([first], pieces):
            rows += piece.num_rows
            yield piece

    if output is None:
        bar.close()  # since it may share the terminal
    emit_pieces(counting(), output)
    bar.close()
    if output is not None:
        width = first.num_columns
        size = f"{counted(rows, 'row')}, {counted(width, 'column')}"
        say(f"{output}: {size}, from {origin()}")
