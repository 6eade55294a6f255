"""Writes tables. The same table always gives the same bytes, and a failure leaves no file."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from risq._drafts import draft_beside, replacing
from risq._native import warn
from risq.errors import InputError
from risq.files import sql
from risq.files.paths import FORMATS, Format, extension, is_gzip, usual_delimiter
from risq.files.round_trip import defused, loss_warning

_BATCH_ROWS = 1 << 16


def output_format(path: Path) -> Format:
    kind = FORMATS.get(extension(path))
    if kind is None or (is_gzip(path) and not kind.is_text):
        raise InputError(
            f"{path}: the name must end in .parquet, .arrow, .csv, .tsv or .jsonl "
            "(the last three may add .gz)."
        )
    return kind


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Finds out now what would otherwise be found out after the work."""
    if path.exists():
        if not path.is_file():
            raise InputError(f"{path}: the output must be a regular file.")
        if any(path.samefile(other) for other in inputs):
            raise InputError(f"{path}: the output would overwrite an input. Choose another name.")
    with draft_beside(path):
        pass


def write_table(table: pa.Table, path: Path) -> None:
    write_tables([_reviewed(table, output_format(path), path)], path)


def stream_csv(table: pa.Table, stream: pa.NativeFile) -> None:
    write_delimited(_reviewed(table, Format.DELIMITED, "the output"), stream, ",")


def _reviewed(table: pa.Table, kind: Format, place: object) -> pa.Table:
    table = _canonical(table)
    if loss := loss_warning(table, kind):
        warn(f"{place}: {loss}")
    return table


def write_tables(tables: Iterable[pa.Table], path: Path) -> int:
    """Joins one or more tables of one schema, a table at a time, and returns the number of rows."""
    kind = output_format(path)
    compression = "gzip" if is_gzip(path) else None
    rows = 0
    with (
        replacing(path) as draft,
        pa.output_stream(str(draft), compression) as stream,
        contextlib.ExitStack() as stack,
    ):
        for place, table in enumerate(map(_canonical, tables)):
            rows += table.num_rows
            if kind is Format.DELIMITED:
                write_delimited(table, stream, usual_delimiter(path), has_header=not place)
            elif kind is Format.JSON_LINES:
                _write_json_lines(table, stream)
            else:
                if not place:
                    writer = stack.enter_context(_columnar_writer(kind, stream, table.schema))
                writer.write_table(table)
    return rows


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
