"""Chooses the form in which a column of text is read as dates or times."""

import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import quoted
from risq.files import counts, zones
from risq.files import date_forms as forms
from risq.files.errors import Cure, InputFileError, UnsettledError
from risq.files.fields import (
    GLANCE,
    all_match,
    bad_value,
    first_failure,
    first_false,
    first_true,
    first_value,
    matches,
)
from risq.files.numbers import NUMBER
from risq.files.options import InputOptions
from risq.files.strptime import Reading, fits_format, parse, split_zones

COMPACT_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_COMPACT_FORMATS = {
    COMPACT_DATE: "%Y%m%d",
    COMPACT_DATE + r"(?:[01]\d|2[0-3])[0-5]\d[0-5]\d": "%Y%m%d%H%M%S",
}
_NUMERAL = rf"{NUMBER}|\d+,\d+"
_ORDERS = {"d": "day", "m": "month", "y": "year"}


def looks_like_times(text: pa.ChunkedArray) -> bool:
    if not all_match(forms.TIDY.of_column(text[:GLANCE]), forms.LIKE_A_TIME):
        return False
    if all_match(text, f"{forms.ISO_LOCAL}|{forms.ISO_ZONED}|{forms.LIKE_A_TIME}"):
        return True
    return all_match(forms.TIDY.of_column(text), forms.LIKE_A_TIME)


def to_times(text: pa.ChunkedArray, options: InputOptions) -> pa.ChunkedArray:
    """Converts a column that has at least one value, in the way that its first value calls for."""
    row = first_value(text)
    first = text.slice(row, 1)
    is_number = all_match(first, _NUMERAL)
    if is_number and options.time_unit is not None:
        return counts.to_times(text, options.time_unit, options)
    tidy = forms.TIDY.of_column(first)[0].as_py()
    formats = forms.formats_for(tidy)
    if options.date_format and (len(formats) != 1 or fits_format(text, options.date_format)):
        return _from_format(text, options.date_format, options)
    if is_number:
        raise _digits_error(text, row, options)
    if (times := _from_iso(text, options)) is not None:
        return times
    if not formats:
        cure = Cure("To give its format (here day/month/year)", "date_format", "%d/%m/%y %H:%M")
        raise bad_value(text, row, "is not a date or time in a known form.", cure)
    return _from_one_of(text, formats, options)


def _from_iso(text: pa.ChunkedArray, options: InputOptions) -> pa.ChunkedArray | None:
    """None unless all are in ISO 8601, but for their zones."""
    if all_match(text, forms.ISO_DATE):
        return _cast(text, pa.date32(), text)
    if all_match(text, forms.ISO_ZONED):
        plain = pc.replace_substring(text, " UTC", "Z")
        return _cast_clocks(pc.replace_substring_regex(plain, " ([+-])", r"\1"), "UTC", text)
    local, names = text, None
    if not all_match(local, forms.ISO_LOCAL):
        local, names = split_zones(text)
        if not all_match(local, forms.ISO_LOCAL):
            return None
    return _placed(Reading(_cast_clocks(local, None, text), names), text, options)


def _cast_clocks(
    text: pa.ChunkedArray, zone: str | None, shown: pa.ChunkedArray
) -> pa.ChunkedArray:
    has_room = pc.max(pc.binary_length(text)).as_py() > len("2025-03-01 14:30:00.123456")
    is_fine = has_room and pc.any(matches(text, r".*\.\d{7}.*")).as_py()
    return _cast(text, pa.timestamp("ns" if is_fine else "us", zone), shown)


def _cast(text: pa.ChunkedArray, target: pa.DataType, shown: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        return text.cast(target)
    except pa.ArrowInvalid:
        raise bad_value(shown, _first_uncastable(text, target), "is not a valid time.") from None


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


def _from_format(text: pa.ChunkedArray, date_format: str, options: InputOptions) -> pa.ChunkedArray:
    reading = parse(text, date_format)
    if (row := first_failure(text, reading.local)) is not None:
        raise bad_value(text, row, f"does not fit the date format {quoted(date_format)}.")
    return _finished(reading, text, date_format, options)


def _from_one_of(
    text: pa.ChunkedArray, formats: list[str], options: InputOptions
) -> pa.ChunkedArray:
    """Takes a format only if no other that fits the whole column reads it differently."""
    readings = {each: parse(text, each) for each in formats if fits_format(text, each)}
    whole = [each for each in readings if readings[each].local.null_count == text.null_count]
    if not readings:
        raise bad_value(text, first_value(text), "is not a valid time.")
    if not whole:
        last = max(first_failure(text, reading.local) or 0 for reading in readings.values())
        raise bad_value(text, last, "is not a date in the form of the rows before it.")
    local = readings[whole[0]].local
    cures = [Cure(f"For {_ORDERS[each[1].lower()]} first", "date_format", each) for each in whole]
    for other in whole[1:]:
        if (row := first_false(pc.equal(local, readings[other].local))) is not None:
            parts = " or the ".join(_ORDERS[each[1]] for each in whole)
            problem = f"could have the {parts} first, and no row settles it."
            raise bad_value(text, row, problem, *cures)
    if "%y" in whole[0]:
        _require_clear_century(local, text, whole[0])
    times = _finished(readings[whole[0]], text, whole[0], options)
    if len(formats) == 1 or len(whole) > 1:
        return times
    raise _unsettled(text, "needs a format that says which part is the day.", cures[0], times)


def _require_clear_century(local: pa.ChunkedArray, text: pa.ChunkedArray, date_format: str) -> None:
    if (row := first_true(pc.greater_equal(pc.year(local), forms.DOUBTFUL_YEAR))) is not None:
        problem = "could be in either century. Save the file with years of four digits."
        cure = Cure("If 00 to 68 all stand for 2000 to 2068", "date_format", date_format)
        raise bad_value(text, row, problem, cure)


def _digits_error(text: pa.ChunkedArray, row: int, options: InputOptions) -> InputFileError:
    """Counts from 1970 do not all spell dates of these two centuries by chance."""
    for pattern, date_format in _COMPACT_FORMATS.items():
        if all_match(text, pattern):
            cure = Cure("If its digits spell a date", "date_format", date_format)
            times = _from_format(text, date_format, options)
            return _unsettled(text, "is a number, and a time needs a format.", cure, times)
    return counts.unit_error(text, row)


def _unsettled(
    text: pa.ChunkedArray, problem: str, cure: Cure, times: pa.ChunkedArray
) -> UnsettledError:
    error = UnsettledError(bad_value(text, first_value(text), problem).problem, cure)
    error.reading = times
    return error


def _finished(
    reading: Reading, text: pa.ChunkedArray, date_format: str, options: InputOptions
) -> pa.ChunkedArray:
    if len(forms.with_clocks(date_format)) == 1:
        is_local = not reading.local.type.tz
        return _in_zones(reading, text, options) if is_local else reading.local
    if not any(pc.any(_have_clocks(part)).as_py() for part in (text[:GLANCE], text)):
        return reading.local.cast(pa.date32())
    return _placed(reading, text, options)


def _have_clocks(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.match_substring_regex(text, forms.HAS_CLOCK)


def _placed(reading: Reading, text: pa.ChunkedArray, options: InputOptions) -> pa.ChunkedArray:
    """A date alone is in no zone, so that it means the same whatever the other rows hold."""
    if options.time_zone and (row := first_false(_have_clocks(text))) is not None:
        problem = "has no time of day for time_zone to apply to, unlike other rows. Add 00:00."
        raise bad_value(text, row, problem)
    return _in_zones(reading, text, options)


def _in_zones(reading: Reading, text: pa.ChunkedArray, options: InputOptions) -> pa.ChunkedArray:
    if options.time_zone is None:
        if reading.zones is None:
            return reading.local
        lacks_zone = pc.and_(pc.equal(reading.zones, ""), pc.is_valid(text))
        if (row := first_true(lacks_zone)) is not None:
            cure = Cure("To give the zone of such times", "time_zone", "UTC")
            raise bad_value(text, row, "is a time without a zone, and other rows have one.", cure)
    return zones.to_utc(reading.local, reading.zones, text, options)
