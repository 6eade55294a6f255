"""A column of text under one date format, through DuckDB's strptime."""

import datetime
from typing import NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import first_line, quoted
from risq.files import date_forms as forms
from risq.files import sql
from risq.files.errors import InputFileError
from risq.files.fields import first_failure, first_value
from risq.files.options import spells_digits


class Reading(NamedTuple):
    """Times as the clock showed them, null where the text did not fit, and their zones' names."""

    local: pa.ChunkedArray
    zones: pa.ChunkedArray | None = None


def fits_format(text: pa.ChunkedArray, date_format: str | None) -> bool:
    """Whether the first value does."""
    if date_format is None:
        return False
    return not parse(text.slice(first_value(text), 1), date_format).local.null_count


def width_of(date_format: str) -> int:
    return len(datetime.date(2000, 1, 1).strftime(date_format))


def parse(text: pa.ChunkedArray, date_format: str) -> Reading:
    if spells_digits(date_format):
        # 050101 stored as a number has lost its zero, and would be read as 1 October 2050.
        text = pc.utf8_lpad(text, width_of(date_format), "0")
    times = _strptime(text, date_format)
    if (row := first_failure(text, times)) is None or times.type.tz:
        return Reading(times)
    first = text.slice(row, 1)
    tidy = split_zones(first)[0]
    if tidy.equals(first) or (len(text) > 1 and _strptime(tidy, date_format).null_count):
        return Reading(times)  # the column cannot fit, so the rest need not be tidied
    local, names = split_zones(pc.if_else(pc.is_null(times), text, None))
    return Reading(pc.coalesce(times, _strptime(local, date_format)), names)


def _strptime(text: pa.ChunkedArray, date_format: str) -> pa.ChunkedArray:
    """DuckDB reads the words "epoch" and "infinity" under any format."""
    expression = """CASE WHEN item BETWEEN '0' AND ':' OR regexp_matches(item, '[0-9]')
        THEN try_strptime(item, $formats) END"""
    try:
        times = sql.map_column(expression, text, formats=forms.with_clocks(date_format))
    except duckdb.InvalidInputException as error:
        raise InputFileError(f"date_format {quoted(date_format)}: {first_line(error)}.") from None
    return pc.if_else(pc.greater_equal(pc.year(times), forms.FIRST_YEAR), times, None)


def split_zones(text: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray | None]:
    """Tidy times without their zones, and those, with "" for none. None if no row has one."""
    tidy = forms.TIDY.of_column(text)
    if not pc.any(pc.match_substring_regex(tidy, forms.WITH_ZONE)).as_py():
        return tidy, None
    parts = pc.extract_regex(tidy, forms.WITH_ZONE)
    local, names = (pc.struct_field(parts, name) for name in ("local", "zone"))
    return pc.coalesce(local, tidy), names.fill_null("")
