"""Times that are numbers: counts from 1970, and a spreadsheet's serial days."""

import pyarrow as pa
import pyarrow.compute as pc

from risq._units import NANOSECONDS
from risq.files import sql, zones
from risq.files.amounts import with_decimal_point
from risq.files.errors import Cure, InputFileError
from risq.files.fields import all_match, bad_value, first_failure, first_false
from risq.files.numbers import NUMBER, number_error
from risq.files.options import EXCEL, InputOptions

LAST_SECOND = 253_402_300_799  # of the year 9999

SERIAL_OF_1970 = 25_569
# From March 1900, since Excel gives that February 29 days, to the year 10000.
FIRST_SERIAL, END_SERIAL = 61, 2_958_466
MILLISECONDS_A_DAY = 86_400_000
NOT_A_SERIAL = "is not a spreadsheet's serial number for a day from March 1900 to 9999."


def to_times(column: pa.ChunkedArray, unit: str, options: InputOptions) -> pa.ChunkedArray:
    """Of text or integers. A serial day is a local time, but a count from 1970 is in UTC."""
    if pa.types.is_integer(column.type):
        times = _from_integers(column, unit)
    else:
        times = _from_text(column, unit, options.decimal)
    if unit == EXCEL:
        return zones.in_zone(times, options)
    # Left with no zone, they would be taken for local times by a scorer with this option.
    return times.cast(pa.timestamp(times.type.unit, "UTC")) if options.time_zone else times


def _from_text(text: pa.ChunkedArray, unit: str, decimal: str | None) -> pa.ChunkedArray:
    """Decimal arithmetic, since a double holds today's seconds only to 0.2 microseconds."""
    plain = text if decimal is None else with_decimal_point(text, decimal)
    if unit != EXCEL and all_match(plain, r"-?\d{1,18}"):
        return _from_integers(plain.cast(pa.int64()), unit)
    if not all_match(plain, NUMBER):
        raise number_error(text, decimal)
    if unit == EXCEL:
        return _from_serials(plain.cast(pa.float64()), text)
    ticks = sql.map_column(
        "TRY((item::DECIMAL(38, 12) * $scale::DECIMAL(14, 0))::BIGINT)",
        plain,
        scale=NANOSECONDS[unit],
    )
    if (row := first_failure(text, ticks)) is not None:
        raise _range_error(text, row, unit)
    return ticks.cast(pa.timestamp("ns"))


def _from_integers(counts: pa.ChunkedArray, unit: str) -> pa.ChunkedArray:
    tick = unit if NANOSECONDS[unit] <= NANOSECONDS["s"] else "s"
    limit = min(LAST_SECOND * NANOSECONDS["s"] // NANOSECONDS[unit], 2**63 - 1)
    magnitudes = pc.abs(counts.cast(pa.float64(), safe=False))
    if (row := first_false(pc.less(magnitudes, float(limit)))) is not None:
        raise _range_error(counts, row, unit)
    ticks = pc.multiply(counts.cast(pa.int64()), NANOSECONDS[unit] // NANOSECONDS[tick])
    return ticks.cast(pa.timestamp(tick))


def _from_serials(days: pa.ChunkedArray, shown: pa.ChunkedArray) -> pa.ChunkedArray:
    """To the millisecond, as spreadsheets keep times."""
    is_valid = pc.and_(pc.greater_equal(days, FIRST_SERIAL), pc.less(days, END_SERIAL))
    if (row := first_false(is_valid)) is not None:
        raise bad_value(shown, row, NOT_A_SERIAL)
    ticks = pc.round(pc.multiply(pc.subtract(days, SERIAL_OF_1970), MILLISECONDS_A_DAY))
    return ticks.cast(pa.int64()).cast(pa.timestamp("ms"))


def unit_error(text: pa.ChunkedArray, row: int) -> InputFileError:
    digits = len(text[row].as_py().replace(",", ".").partition(".")[0])
    unit = {13: "ms", 16: "us", 19: "ns"}.get(digits, "s")
    date_format = {6: "%y%m%d", 14: "%Y%m%d%H%M%S"}.get(digits, "%Y%m%d")
    return bad_value(
        text,
        row,
        "is a number, and a time needs a unit or a format.",
        Cure(f"If it counts from 1970 (in {', '.join(NANOSECONDS)})", "time_unit", unit),
        Cure("If it is a spreadsheet's serial day", "time_unit", EXCEL)
        if digits == 5
        else Cure("If its digits spell a date", "date_format", date_format),
    )


def _range_error(column: pa.ChunkedArray, row: int, unit: str) -> InputFileError:
    finer = "ms" if NANOSECONDS[unit] > NANOSECONDS["ms"] else "us" if unit == "ms" else "ns"
    cure = Cure("If it counts a smaller unit", "time_unit", finer)
    return bad_value(column, row, f"is too far from 1970 as a time in {unit}.", cure)
