"""Text and numbers to dates and times."""

import datetime
import re

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from risq._units import NANOSECONDS
from risq.files import sql
from risq.files.errors import Cure, InputFileError, first_line, quoted
from risq.files.fields import all_match, bad_value, first_false, first_value, matches
from risq.files.numbers import NUMBER, number_error, with_decimal_point
from risq.files.options import InputOptions, spells_digits

_ISO_DATE = r"\d{4}-\d\d-\d\d"
_ISO_CLOCK = r"[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?"
ISO_LOCAL = f"{_ISO_DATE}(?:{_ISO_CLOCK})?"
ISO_ZONED = rf"{_ISO_DATE}{_ISO_CLOCK}(?:Z| UTC| ?[+-]\d\d(?::?\d\d)?)"

# Forms that are tried without being asked for: those with a year of four digits.
_DAY_OR_MONTH_FIRST = [f"{a}{s}{b}{s}%Y" for s in "/.-" for a, b in (("%d", "%m"), ("%m", "%d"))]
_YEAR_FIRST = [f"%Y{s}%m{s}%d" for s in "/.-"]
_NAMED_MONTH = ["%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"]
_CLOCKS = ["", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p"]
_SPELLED_OUT = (
    r"(?:(?:\d\d?[/.-]\d\d?[/.-]|\d\d?[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d\d?, )\d{4}"
    r"|\d{4}[/.-]\d\d?[/.-]\d\d?)(?: .*)?"
)

LAST_SECOND = 253_402_300_799  # of the year 9999
FIRST_YEAR = 1000  # %Y would take the 24 of 1/2/24 for the year 24


def looks_like_times(text: pa.ChunkedArray) -> bool:
    return all_match(text, f"{ISO_LOCAL}|{ISO_ZONED}|{_SPELLED_OUT}")


def fits_format(text: pa.ChunkedArray, date_format: str | None) -> bool:
    """Whether the first value does."""
    if date_format is None:
        return False
    return not _parse(text.slice(first_value(text), 1), date_format).null_count


def to_times(text: pa.ChunkedArray, options: InputOptions) -> pa.ChunkedArray:
    """Converts a column that has at least one value, in the way that its first value calls for."""
    row = first_value(text)
    first = text.slice(row, 1)
    is_number = all_match(with_decimal_point(first, options.decimal), NUMBER)
    if is_number and options.time_unit is not None:
        return _from_epoch_text(text, options.time_unit, options.decimal)
    if options.date_format is not None:
        if fits_format(text, options.date_format) or not all_match(first, f"{_ISO_DATE}.*"):
            return _from_format(text, options.date_format)
    elif is_number:
        raise _numeric_time_error(text, row)
    if all_match(first, f"{ISO_LOCAL}|{ISO_ZONED}"):
        return _from_iso(text, is_zoned=all_match(first, ISO_ZONED))
    return _from_unnamed_format(text, row)


def from_epoch_integers(counts: pa.ChunkedArray, unit: str) -> pa.ChunkedArray:
    tick = unit if NANOSECONDS[unit] <= NANOSECONDS["s"] else "s"
    limit = min(LAST_SECOND * NANOSECONDS["s"] // NANOSECONDS[unit], 2**63 - 1)
    magnitudes = pc.abs(counts.cast(pa.float64(), safe=False))
    if (row := first_false(pc.less(magnitudes, float(limit)))) is not None:
        raise _range_error(counts, row, unit)
    ticks = pc.multiply(counts.cast(pa.int64()), NANOSECONDS[unit] // NANOSECONDS[tick])
    return ticks.cast(pa.timestamp(tick))


def _from_epoch_text(text: pa.ChunkedArray, unit: str, decimal: str | None) -> pa.ChunkedArray:
    """Decimal arithmetic, since a double holds today's seconds only to 0.2 microseconds."""
    plain = with_decimal_point(text, decimal)
    if all_match(plain, r"-?\d{1,18}"):
        return from_epoch_integers(plain.cast(pa.int64()), unit)
    if not all_match(plain, NUMBER):
        raise number_error(text, decimal)
    ticks = sql.map_column(
        "TRY((item::DECIMAL(38, 12) * $scale::DECIMAL(14, 0))::BIGINT)",
        plain,
        scale=NANOSECONDS[unit],
    )
    if (row := _first_failure(text, ticks)) is not None:
        raise _range_error(text, row, unit)
    return ticks.cast(pa.timestamp("ns"))


def _from_iso(text: pa.ChunkedArray, *, is_zoned: bool) -> pa.ChunkedArray:
    if (row := first_false(matches(text, ISO_ZONED if is_zoned else ISO_LOCAL))) is not None:
        zone = "with a zone" if is_zoned else "without a zone"
        raise bad_value(text, row, f"is not an ISO time {zone}, as the rows before it are.")
    if all_match(text, _ISO_DATE):
        target = pa.date32()
    else:
        unit = "ns" if pc.any(matches(text, r".*\.\d{7}.*")).as_py() else "us"
        target = pa.timestamp(unit, "UTC" if is_zoned else None)
    plain = text
    if is_zoned:
        plain = pc.replace_substring_regex(
            pc.replace_substring(text, " UTC", "Z"), " ([+-])", r"\1"
        )
    try:
        return plain.cast(target)
    except pa.ArrowInvalid:
        raise bad_value(text, _first_uncastable(plain, target), "is not a valid time.") from None


def _first_uncastable(text: pa.ChunkedArray, target: pa.DataType) -> int:
    """By bisection, since a failed cast does not say where."""
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            text[low:middle].cast(target)
            low = middle
        except pa.ArrowInvalid:
            high = middle
    return low


def _from_format(text: pa.ChunkedArray, date_format: str) -> pa.ChunkedArray:
    times = _parse(text, date_format)
    if (row := _first_failure(text, times)) is not None:
        raise bad_value(text, row, f"does not fit the date format {quoted(date_format)}.")
    return times


def _from_unnamed_format(text: pa.ChunkedArray, row: int) -> pa.ChunkedArray:
    """Takes a format only if no other that fits the whole column reads it differently."""
    formats = []
    if all_match(text.slice(row, 1), _SPELLED_OUT):
        candidates = _DAY_OR_MONTH_FIRST + _YEAR_FIRST + _NAMED_MONTH
        formats = [candidate for candidate in candidates if fits_format(text, candidate)]
    if not formats:
        cure = Cure("To give its format (here day/month/year)", "date_format", "%d/%m/%y %H:%M")
        raise bad_value(text, row, "is not a date or time in a known form.", cure)
    readings = [_parse(text, candidate) for candidate in formats]
    whole = [times for times in readings if times.null_count == text.null_count]
    if not whole:
        row = max(_first_failure(text, times) or 0 for times in readings)
        raise bad_value(text, row, "is not a date in the form of the rows before it.")
    if (differing := first_false(pc.equal(whole[0], whole[-1]))) is not None:
        raise bad_value(
            text,
            differing,
            "could have the day or the month first, and no row settles it.",
            Cure("For day first", "date_format", formats[0]),
            Cure("For month first", "date_format", formats[-1]),
        )
    return whole[0]


def with_clocks(date_format: str) -> list[str]:
    """A format with no clock allows the usual ones."""
    has_clock = re.search("%-?[HIMcXTz]", date_format)
    return [date_format + clock for clock in ([""] if has_clock else _CLOCKS)]


def width_of(date_format: str) -> int:
    return len(datetime.date(2000, 1, 1).strftime(date_format))


def _parse(text: pa.ChunkedArray, date_format: str) -> pa.ChunkedArray:
    """Null where a value does not fit."""
    formats = with_clocks(date_format)
    has_clock = len(formats) == 1
    if spells_digits(date_format):
        # 050101 stored as a number has lost its zero, and would be read as 1 October 2050.
        text = pc.utf8_lpad(text, width_of(date_format), "0")
    try:
        times = sql.map_column("try_strptime(item, $formats)", text, formats=formats)
    except duckdb.InvalidInputException as error:
        raise InputFileError(f"date_format {quoted(date_format)}: {first_line(error)}.") from None
    times = pc.if_else(pc.greater_equal(pc.year(times), FIRST_YEAR), times, None)
    return times if has_clock or not all_match(text, "[^:]*") else times.cast(pa.date32())


def _first_failure(text: pa.ChunkedArray, converted: pa.ChunkedArray) -> int | None:
    return first_false(pc.or_(pc.is_null(text), pc.is_valid(converted)))


def _numeric_time_error(text: pa.ChunkedArray, row: int) -> InputFileError:
    digits = len(text[row].as_py().partition(".")[0])
    unit = {13: "ms", 16: "us", 19: "ns"}.get(digits, "s")
    date_format = {6: "%y%m%d", 14: "%Y%m%d%H%M%S"}.get(digits, "%Y%m%d")
    return bad_value(
        text,
        row,
        "is a number, and a time needs a unit or a format.",
        Cure(f"If it counts from 1970 (in {', '.join(NANOSECONDS)})", "time_unit", unit),
        Cure("If its digits spell a date", "date_format", date_format),
    )


def _range_error(column: pa.ChunkedArray, row: int, unit: str) -> InputFileError:
    finer = "ms" if NANOSECONDS[unit] > NANOSECONDS["ms"] else "us" if unit == "ms" else "ns"
    cure = Cure("If it counts a smaller unit", "time_unit", finer)
    return bad_value(column, row, f"is too far from 1970 as a time in {unit}.", cure)
