"""Writes tables. The same table always gives the same bytes, and a failure leaves no file."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from risq._drafts import replacing
from risq._profile import stage
from risq._warnings import warn
from risq.errors import InputError
from risq.files import sql
from risq.files.paths import FORMATS, Format, extension, is_gzip, usual_delimiter
from risq.files.pools import thread_pool
from risq.files.round_trip import Losses, defused

_BATCH_ROWS = 1 << 16
_PIECE_ROWS = 1 << 20


def output_format(path: Path) -> Format:
    kind = FORMATS.get(extension(path))
    if kind is None or (is_gzip(path) and not kind.is_text):
        raise InputError(
            f"{path}: the name must end in .parquet, .arrow, .csv, .tsv or .jsonl "
            "(the last three may add .gz)."
        )
    return kind


def write_table(table: pa.Table, path: Path) -> None:
    write_pieces([table], path)


def write_pieces(pieces: Iterable[pa.Table], path: Path) -> None:
    """As write_table of one or more tables joined, however they are cut."""
    write_tables(_reviewed(pieces, output_format(path), path), path)


def stream_csv(pieces: Iterable[pa.Table], stream: pa.NativeFile) -> None:
    for place, piece in enumerate(_reviewed(pieces, Format.DELIMITED, "the output")):
        with stage("writing"):
            write_delimited(piece, stream, ",", has_header=not place)


def _evened(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Pieces of one length, but for the last. There is one even with no rows."""
    held, is_first = [], True
    for table in tables:
        held.append(table)
        while sum(map(len, held)) >= _PIECE_ROWS:
            joined = pa.concat_tables(held)
            yield joined[:_PIECE_ROWS]
            held, is_first = [joined[_PIECE_ROWS:]], False
    if is_first or any(map(len, held)):
        yield pa.concat_tables(held)


def _reviewed(tables: Iterable[pa.Table], kind: Format, place: object) -> Iterator[pa.Table]:
    losses = Losses(kind)
    for table in _evened(tables):
        with stage("writing"):
            piece = _canonical(table)
            losses.look_at(piece)
        yield piece
    if loss := losses.warning():
        warn(f"{place}: {loss}")


@contextlib.contextmanager
def _in_background() -> Iterator[Callable[..., None]]:
    """Gives a function that starts a call once the one before it has finished."""
    started: list[Future[None]] = []

    @stage("writing")
    def wait() -> None:
        while started:
            started.pop().result()

    def start(function: Callable[..., None], *arguments: object) -> None:
        wait()
        started.append(pool.submit(stage("writing")(function), *arguments))

    with thread_pool(1) as pool:
        yield start
        wait()


def write_tables(tables: Iterable[pa.Table], path: Path) -> int:
    """Joins one or more tables of one schema, and returns the number of rows.

    Each is written while the next is being made.
    """
    kind = output_format(path)
    compression = "gzip" if is_gzip(path) else None
    rows = 0

    def write(table: pa.Table, is_first: bool) -> None:
        if kind is Format.DELIMITED:
            write_delimited(table, stream, usual_delimiter(path), has_header=is_first)
        elif kind is Format.JSON_LINES:
            _write_json_lines(table, stream)
        else:
            writer.write_table(_repacked(table) if kind is Format.ARROW else table)

    with (
        replacing(path) as draft,
        pa.output_stream(str(draft), compression) as stream,
        contextlib.ExitStack() as stack,
        _in_background() as start,
    ):
        for place, table in enumerate(map(_canonical, tables)):
            rows += table.num_rows
            if not place and not kind.is_text:
                writer = stack.enter_context(_columnar_writer(kind, stream, table.schema))
            start(write, table, not place)
    return rows


def _repacked(table: pa.Table) -> pa.Table:
    """An Arrow file would otherwise hold whatever lies just past the end of a slice."""
    columns = [pa.concat_arrays(each.chunks) if len(each) else each for each in table.columns]
    return pa.table(columns, schema=table.schema)


def _columnar_writer(kind: Format, stream: pa.NativeFile, schema: pa.Schema) -> Any:
    if kind is Format.PARQUET:
        return pq.ParquetWriter(stream, schema, write_page_checksum=True)
    return pa.ipc.new_file(stream, schema)


def write_delimited(
    table: pa.Table, stream: pa.NativeFile, delimiter: str, *, has_header: bool = True
) -> None:
    names = defused(pa.chunked_array([table.column_names], pa.string())).to_pylist()
    columns = [defused(column) for column in _canonical(table).columns]
    if len(columns) == 1 and columns[0].null_count:  # readers skip an empty line, but not ""
        columns = [columns[0].cast(pa.large_string()).fill_null("")]
    needs_quotes = any(set(name) & set(f'{delimiter}"\r\n') for name in names)
    options = pyarrow.csv.WriteOptions(
        include_header=has_header,
        delimiter=delimiter,
        quoting_header="needed" if needs_quotes else "none",
    )
    pyarrow.csv.write_csv(pa.table(columns, names=names), stream, options)


def _canonical(table: pa.Table) -> pa.Table:
    """One chunk a column and no dictionaries, so that bytes depend on values alone."""
    columns = [
        column.cast(pa.large_string()) if pa.types.is_dictionary(column.type) else column
        for column in table.columns
    ]
    return pa.table(columns, names=table.column_names).combine_chunks()


def _write_json_lines(table: pa.Table, stream: pa.NativeFile) -> None:
    # DuckDB ignores case in names, so columns go by position and their names are values.
    names = {f"n{place}": name for place, name in enumerate(table.column_names)}
    pairs = ", ".join(f"${name}, {name}" for name in names)
    statement = f"SELECT json_object({pairs})::VARCHAR || chr(10) FROM rows"
    columns = [
        column.cast(pa.string()) if pa.types.is_temporal(column.type) else column
        for column in table.columns
    ]
    rows = pa.table(columns, names=list(names))
    for start in range(0, rows.num_rows, _BATCH_ROWS):
        for lines in sql.query(statement, names, rows.slice(start, _BATCH_ROWS))[0].chunks:
            joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")
            stream.write(joined[0].as_buffer())
