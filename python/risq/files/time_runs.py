"""Parquet files that are in order of time, as runs that each come with the rows just before."""

import collections
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from risq.errors import InputError
from risq.files.parquet import Run
from risq.files.pieces import Piece

_LEAST_REACHES = 8
"""Over a shorter time than so many reaches, the runs would be most of the files."""
_ROWS_FOR_AN_EARLIER_ONE = 2
"""In a run, since the earlier ones are computed again."""
_TICKS_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class _Span(NamedTuple):
    """In ticks."""

    first: int
    last: int


def _ticks_in(seconds: float, kind: pa.DataType) -> int:
    """With one to spare, for the rounding of `seconds`."""
    per_second = _TICKS_IN_A_SECOND[kind.unit] if pa.types.is_timestamp(kind) else 1 / 86400
    return math.ceil((seconds + 1) * per_second)


def _listed_span(run: Run, time: str) -> _Span | None:
    """None unless the footer has the times' range, and none is null."""
    assert run.footer
    spelled, ends = run.columns[run.schema.names.index(time)], []
    for group in filter(lambda group: group.num_rows, map(run.footer.row_group, run.groups)):
        chunks = map(group.column, range(group.num_columns))
        chunk = next(each for each in chunks if each.path_in_schema == spelled)
        found = chunk.statistics
        if not (found and found.has_min_max and found.has_null_count and found.null_count == 0):
            return None
        ends += [found.min_raw, found.max_raw]
    return _Span(min(ends), max(ends)) if ends and isinstance(ends[0], int) else None


def can_run_by_time(pieces: Sequence[Piece], time: str, reach: float) -> bool:
    """Whether the footers show pieces in order, over many times the `reach` in seconds."""
    kind = pieces[0].run.schema.field(time).type
    if not math.isfinite(reach) or not (pa.types.is_timestamp(kind) or pa.types.is_date32(kind)):
        return False
    spans = [span for piece in pieces if (span := _listed_span(piece.run, time))]
    return (
        len(spans) == len(pieces)
        and all(one.last <= next_one.first for one, next_one in itertools.pairwise(spans))
        and spans[-1].last - spans[0].first >= _LEAST_REACHES * _ticks_in(reach, kind)
    )


def _span_of(table: pa.Table, time: str) -> _Span:
    ends = pc.min_max(table[time])
    return _Span(ends["min"].value, ends["max"].value)


def runs_by_time(
    tables: Iterable[pa.Table], time: str, reach: float
) -> Iterator[tuple[pa.Table, int]]:
    """Each run after the rows that its windows reach, and their number. No table is empty."""
    earlier: collections.deque[tuple[pa.Table, _Span]] = collections.deque()
    run: list[tuple[pa.Table, _Span]] = []
    latest = None
    for table in tables:
        span = _span_of(table, time)
        if latest is not None and span.first < latest:
            raise InputError(
                "the files' footers list other times than they hold. Write them again."
            )
        latest = span.last
        reached = span.first - _ticks_in(reach, table[time].type)
        while not run and earlier and earlier[0][1].last < reached:
            earlier.popleft()
        run.append((table, span))
        if _rows_in(run) >= _ROWS_FOR_AN_EARLIER_ONE * _rows_in(earlier):
            yield _joined([*earlier, *run]), _rows_in(earlier)
            earlier.extend(run)
            run = []
    if run:
        yield _joined([*earlier, *run]), _rows_in(earlier)


def _rows_in(parts: Iterable[tuple[pa.Table, _Span]]) -> int:
    return sum(table.num_rows for table, _ in parts)


def _joined(parts: Iterable[tuple[pa.Table, _Span]]) -> pa.Table:
    return pa.concat_tables(table for table, _ in parts)


def ends_of(tables: Sequence[pa.Table], time: str) -> pa.Table:
    """The earliest row and the latest."""
    whole = pa.concat_tables(tables)
    ends = pc.min_max(whole[time]).values()
    return whole.take([pc.index(whole[time], end).as_py() for end in ends])
