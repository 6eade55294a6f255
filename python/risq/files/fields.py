"""Tests on whole columns of text. Nulls pass every test."""

import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import quoted
from risq.errors import with_row
from risq.files.errors import Cure, InputFileError

TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())
GLANCE = 64  # rows; most columns that fail a test fail it at once


def matches(text: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(text, f"^(?:{pattern})$")


def all_match(text: pa.ChunkedArray, pattern: str) -> bool:
    return all(first_false(matches(part, pattern)) is None for part in (text[:GLANCE], text))


def first_false(passed: pa.ChunkedArray) -> int | None:
    row: int = pc.index(passed, False).as_py()
    return row if row >= 0 else None


def first_true(found: pa.ChunkedArray) -> int | None:
    return first_false(pc.invert(found))


def first_value(column: pa.ChunkedArray) -> int:
    """The first row that is not null, in a column that has one."""
    return int(pc.index(pc.is_valid(column), True).as_py())


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def plain_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """From text in any layout. Arrow cannot decode a dictionary of views, which Polars writes."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(column.type.index_type, pa.large_string()))
    return column.cast(pa.large_string())


def is_all_null(column: pa.ChunkedArray) -> bool:
    return bool(column.null_count == len(column))


def bad_row(row: int, problem: str, *cures: Cure) -> InputFileError:
    return with_row(InputFileError(f"row {row + 1}: {problem}", *cures), "row ", row)


def bad_value(column: pa.ChunkedArray, row: int, problem: str, *cures: Cure) -> InputFileError:
    return bad_row(row, f"{quoted(column[row])} {problem}", *cures)


def first_failure(text: pa.ChunkedArray, converted: pa.ChunkedArray) -> int | None:
    return first_false(pc.or_(pc.is_null(text), pc.is_valid(converted)))
