"""Parquet files, read a few row groups at a time on several threads."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from risq.files.failures import reading, require_contents
from risq.files.names import Choice
from risq.files.pools import thread_pool

RUN_ROWS = 1 << 20


@dataclasses.dataclass(frozen=True)
class Run:
    """Consecutive row groups of one file."""

    path: Path
    groups: range
    rows: int
    columns: tuple[str, ...]
    """As the file spells them."""
    schema: pa.Schema
    """Of those columns, under the names that were asked for."""
    footer: pq.FileMetaData | None = None
    """None to read it again. It is as long as the file has row groups, so is not worth sending."""

    def read(self, *, use_threads: bool = True) -> pa.Table:
        with (
            reading(self.path),
            pa.OSFile(str(self.path)) as source,
            pq.ParquetFile(source, metadata=self.footer, page_checksum_verification=True) as file,
        ):
            table = file.read_row_groups(self.groups, list(self.columns), use_threads)
            table = table.select(self.columns).rename_columns(self.schema.names)
            if table.num_rows != self.rows or table.schema.types != self.schema.types:
                raise pa.ArrowInvalid("its rows are not those that its footer lists")
            return table


def find_runs(files: Sequence[Path], choice: Choice, rows: int = RUN_ROWS) -> list[Run]:
    """At least one a file. A run ends with the row group that brings it to `rows`."""
    return [run for path in files for run in _runs_of(path, choice, rows)]


def _runs_of(path: Path, choice: Choice, most: int) -> Iterator[Run]:
    with reading(path):
        require_contents(path)
        with pa.OSFile(str(path)) as source, pq.ParquetFile(source) as file:
            footer, held = file.metadata, file.schema_arrow
        columns = tuple(choice.choose(held.names))
        sizes = [footer.row_group(i).num_rows for i in range(footer.num_row_groups)]
        if min(sizes, default=0) < 0:
            raise pa.ArrowInvalid("its footer lists a negative number of rows")
    types = [held.field(name).type for name in columns]
    schema = pa.schema(zip(choice.uses, types, strict=True))
    first = rows = 0
    for group, size in enumerate(sizes[:-1]):
        if (rows := rows + size) >= most:
            yield Run(path, range(first, group + 1), rows, columns, schema, footer)
            first, rows = group + 1, 0
    yield Run(path, range(first, len(sizes)), sum(sizes[first:]), columns, schema, footer)


class _WholeColumn:
    """One array of fixed-width values, which threads fill as their runs are decoded."""

    def __init__(self, kind: pa.DataType, rows: int) -> None:
        self._kind, self._rows = kind, rows
        self._bytes = np.empty(rows * kind.byte_width, np.uint8)
        self._valid: dict[int, pa.Array] = {}
        self._lengths: dict[int, int] = {}

    def put(self, first: int, values: pa.ChunkedArray) -> None:
        width = self._kind.byte_width
        for chunk in filter(len, values.chunks):
            own = np.frombuffer(
                chunk.buffers()[1], np.uint8, len(chunk) * width, chunk.offset * width
            )
            self._bytes[first * width : (first + len(chunk)) * width] = own
            self._lengths[first] = len(chunk)
            if chunk.null_count:
                self._valid[first] = chunk.is_valid()
            first += len(chunk)

    def finish(self) -> pa.Array:
        bitmap = None
        if self._valid:
            parts = [
                self._valid[first] if first in self._valid else pa.repeat(True, length)
                for first, length in sorted(self._lengths.items())
            ]
            bitmap = pa.concat_arrays(parts).buffers()[1]
        return pa.Array.from_buffers(self._kind, self._rows, [bitmap, pa.py_buffer(self._bytes)])


def _is_plain(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp, pa.types.is_date)
    return any(test(kind) for test in tests)


def read_runs(runs: Sequence[Run]) -> tuple[dict[str, pa.Array], list[pa.Table]]:
    """The columns that could be put together as they were read, and each run's other columns.

    The engine wants a column in one array, so joining the first kind later would copy it again.
    """
    if len(runs) == 1:
        return {}, [runs[0].read()]
    firsts = [0]
    for run in runs:
        firsts.append(firsts[-1] + run.rows)
    with reading(runs[0].path):
        wholes = {
            field.name: _WholeColumn(field.type, min(firsts[-1], 2**59))
            for place, field in enumerate(runs[0].schema)
            if _is_plain(field.type) and all(run.schema[place].type == field.type for run in runs)
        }

    def read(run: Run, first: int) -> pa.Table:
        table = run.read(use_threads=len(runs) < pa.cpu_count())
        for name, whole in wholes.items():
            whole.put(first, table[name])
        return table.drop_columns(list(wholes))

    pool = thread_pool(pa.cpu_count())
    try:
        others = list(pool.map(read, runs, firsts))
    finally:
        pool.shutdown(cancel_futures=True)
    return {name: whole.finish() for name, whole in wholes.items()}, others
