"""One number or text as the instant that a file's reader gives it (files/times.py).

That reader takes milliseconds however short the column is, so the usual forms are read here.
"""

import contextlib
import datetime
import decimal
import functools
import re

import pyarrow as pa

from risq._native import Handle
from risq._quoting import quoted
from risq._scoring.rewriting import TIME_TYPES, rewritten
from risq._units import NANOSECONDS
from risq.errors import InputError, with_row
from risq.files import counts, times, zones
from risq.files import date_forms as forms
from risq.files.convert import convert_typed
from risq.files.errors import InputFileError, as_argument
from risq.files.numbers import NUMBER
from risq.files.options import InputOptions, Use, spells_digits
from risq.files.strptime import width_of

_EPOCH = datetime.datetime(1970, 1, 1)
_ZONED_EPOCH = _EPOCH.replace(tzinfo=datetime.UTC)

_NUMBER = re.compile(NUMBER, re.ASCII)
_ISO = re.compile(f"(?i:{forms.ISO_LOCAL}|{forms.ISO_ZONED})", re.ASCII)
_ISO_CLOCK = re.compile(rf"({forms.ISO_DATE}[Tt ]\d\d:\d\d(?::\d\d)?)(?:\.(\d{{1,9}}))?", re.ASCII)
_WITH_ZONE = re.compile(forms.WITH_ZONE, re.ASCII)
_LONGEST_TIME = 200
_SPACE_BEFORE_ZONE = re.compile(r"(?<=:\d\d)(\.\d+)? (?:UTC$|(?=[+-]))")

# A file's counts are rounded twice: to twelve places, and then to the nanosecond.
_EXACT = decimal.Context(prec=64, rounding=decimal.ROUND_HALF_UP, traps=[])
_PLACES = decimal.Decimal("1e-12")


def nanoseconds_of(moment: datetime.datetime) -> int:
    """Since 1970: as written with no zone, and otherwise in UTC."""
    epoch = _EPOCH if moment.utcoffset() is None else _ZONED_EPOCH
    elapsed = datetime.datetime.__sub__(moment, epoch)  # not pandas' own, which can overflow
    return (elapsed.days * 86400 + elapsed.seconds) * 10**9 + elapsed.microseconds * 1000


def _suits_python(pattern: str) -> bool:
    """Whether Python's strptime knows all its directives, and reads them as DuckDB's does."""
    used = re.findall("%(.?)", pattern)
    is_twelve_hour = "I" in used and "p" in used
    known = "YymdMSbBf" + ("Ip" if is_twelve_hour else "H")
    return len(set(used)) == len(used) and set(used) <= set(known)


@functools.lru_cache(maxsize=64)
def _python_patterns(date_format: str) -> list[str]:
    patterns = forms.with_clocks(date_format)
    return patterns if all(map(_suits_python, patterns)) else []


def _by_python(text: str, date_format: str) -> datetime.datetime | None:
    if text.isdigit() and spells_digits(date_format):
        text = text.zfill(width_of(date_format))
    colons = text.count(":")
    for pattern in _python_patterns(date_format):
        if pattern.count(":") == colons:  # strptime keeps only five patterns compiled
            with contextlib.suppress(ValueError):
                moment = datetime.datetime.strptime(text, pattern)
                return moment if moment.year >= forms.FIRST_YEAR else None
    return None


class TimeReader:
    """Gives nanoseconds since 1970, or text for the engine to read as ISO 8601."""

    def __init__(self, options: InputOptions) -> None:
        self._options = options
        self._scale = NANOSECONDS.get(options.time_unit or "", 0)
        self._format = options.date_format
        self.is_iso_only = not (options.time_unit or options.date_format or options.time_zone)

    def read_columns(self, frame: Handle, names: list[str]) -> Handle:
        """The frame with the named columns as times."""
        if self.is_iso_only:
            return frame

        def needs_reading(name: str, kind: int) -> bool:
            return name in names and bool(self._options.time_zone or kind not in TIME_TYPES)

        return rewritten(frame, needs_reading, self._read_column)

    def in_zone(self, frame: Handle) -> Handle:
        """The frame with its timestamps in UTC, if the job has a time_zone."""
        if self._options.time_zone is None:
            return frame
        return rewritten(frame, lambda _name, kind: kind in TIME_TYPES, self._read_column)

    def _read_column(self, name: str, values: pa.ChunkedArray) -> pa.ChunkedArray:
        try:
            return convert_typed(name, values, Use.TIME, self._options)
        except InputFileError as error:
            what = f"column {quoted(name)}"
            raise with_row(_refusal(error.within(what, ", ")), f"{what}, row ", error.row) from None

    def read_datetime(self, moment: datetime.datetime) -> int:
        instant = nanoseconds_of(moment)
        return instant if moment.utcoffset() is not None else self.read_local(instant)

    def read_local(self, instant: int, zone: str = "") -> int:
        """Of a clock in the zone of that name, or else in the job's."""
        if not (zone or self._options.time_zone):
            return instant
        try:
            local = _EPOCH + datetime.timedelta(seconds=instant // NANOSECONDS["s"])
            offset = zones.offset_of(local, zone, self._options)
        except OverflowError:
            raise InputError("the time is too far from 1970.") from None
        except InputFileError as error:
            raise _refusal(error.within(quoted(f"{local} {zone}".strip()), " ")) from None
        return instant - round(offset.total_seconds()) * NANOSECONDS["s"]

    def read_number(self, number: int | float | decimal.Decimal) -> int | str:
        if self._scale:
            # A float's shortest text is what a file holds.
            return self._from_count(number if type(number) is int else str(number))
        if not self._options.takes_numbers_as_times:
            raise InputError(
                f"{number} is a number, and the job has no [input] time_unit. "
                'Give a time such as "2025-01-31T12:00:00Z".'
            )
        return self.read_text(str(number).removesuffix(".0"))

    def read_text(self, text: str) -> int | str:
        if self._options.time_unit and _NUMBER.fullmatch(text):
            return self._from_count(text) if self._scale else self._from_serial(text)
        if (
            len(text) > _LONGEST_TIME
            or not text.replace("\u202f", " ").replace("\u00a0", " ").isprintable()
        ):
            return text
        is_iso = _ISO.fullmatch(text) is not None
        if is_iso and not (self._format or "").startswith("%Y-"):
            return self._from_iso(text)
        if self._format and (instant := self._in_format(text, "", self._format)) is not None:
            return instant
        if is_iso and self._format and _python_patterns(self._format):
            return self._from_iso(text)
        return self._from_spelling(text)

    def _from_iso(self, text: str) -> int | str:
        if self._options.time_zone and (found := _ISO_CLOCK.fullmatch(text)):
            return self._from_iso_clock(found, "")
        return _for_engine(text)

    def _from_iso_clock(self, found: re.Match[str], zone: str) -> int:
        try:
            instant = nanoseconds_of(datetime.datetime.fromisoformat(found[1]))
        except ValueError:
            raise InputError(f"{quoted(found[0])} is not a valid time.") from None
        return self.read_local(instant + int((found[2] or "").ljust(9, "0")), zone)

    def _from_spelling(self, text: str) -> int | str:
        local, zone = forms.TIDY.of_value(text), ""
        if found := _WITH_ZONE.match(local):
            local, zone = found["local"], found["zone"]
        formats = forms.formats_for(local)
        if self._format and (instant := self._in_format(local, zone, self._format)) is not None:
            return instant
        if len(formats) == 1 and (not self._format or _python_patterns(self._format)):
            if found := _ISO_CLOCK.fullmatch(local):
                return self._from_iso_clock(found, zone)
            if (instant := self._in_format(local, zone, formats[0])) is not None:
                return instant
        return self._as_in_a_file(text) if formats or self._format else text

    def _in_format(self, text: str, zone: str, date_format: str) -> int | None:
        if (moment := _by_python(text, date_format)) is None:
            return None
        if (
            date_format != self._format
            and "%y" in date_format
            and moment.year >= forms.DOUBTFUL_YEAR
        ):
            return None
        has_clock = ":" in text or len(forms.with_clocks(date_format)) == 1
        instant = nanoseconds_of(moment)
        return self.read_local(instant, zone) if has_clock else instant

    def _from_serial(self, text: str) -> int:
        if not counts.FIRST_SERIAL <= (days := float(text)) < counts.END_SERIAL:
            raise InputError(f"{quoted(text)} {counts.NOT_A_SERIAL}")
        ticks = round((days - counts.SERIAL_OF_1970) * counts.MILLISECONDS_A_DAY)
        return self.read_local(ticks * NANOSECONDS["ms"])

    def _from_count(self, count: int | str) -> int:
        if isinstance(count, int):
            instant = count * self._scale
        else:
            rounded = _EXACT.quantize(_EXACT.create_decimal(count), _PLACES)
            product = _EXACT.to_integral_value(_EXACT.multiply(rounded, self._scale))
            instant = int(product) if product.is_finite() else 10**64
        if abs(instant) >= counts.LAST_SECOND * NANOSECONDS["s"]:
            unit = self._options.time_unit
            raise InputError(f"{quoted(count)} is too far from 1970 as a time in {unit}.")
        return instant

    def _as_in_a_file(self, text: str) -> int:
        try:
            column = times.to_times(pa.chunked_array([[text]], pa.large_string()), self._options)
        except InputFileError as error:
            raise _refusal(error) from None
        if pa.types.is_date(column.type):
            column = column.cast(pa.timestamp("s"))
        return int(column[0].value) * NANOSECONDS[column.type.unit]


def _refusal(error: InputFileError) -> InputError:
    """A live caller passes no options: they are the job's."""

    def spell(option: str, value: object) -> str:
        return f"{as_argument(option, value)} in training"

    return InputError(error.describe(spell).removeprefix("row 1: "))


def _for_engine(text: str) -> str:
    """Databases write a space before the zone, which files may have and ISO 8601 may not."""
    return _SPACE_BEFORE_ZONE.sub(r"\1", text) if " " in text[16:] else text
