"""One number or text as the instant that a file's reader gives it (files/times.py).

That reader takes milliseconds however short the column is, so the usual forms are read here.
"""

import contextlib
import datetime
import decimal
import re

import pyarrow as pa

from risq._convert import as_column, assemble, column_at, moved, names_of
from risq._native import Handle, lib
from risq._units import NANOSECONDS
from risq.errors import InputError
from risq.files import times
from risq.files.convert import convert_typed
from risq.files.errors import InputFileError, quoted
from risq.files.numbers import NUMBER
from risq.files.options import InputOptions, Use, spells_digits
from risq.frame import Column

_EPOCH = datetime.datetime(1970, 1, 1)
_ZONED_EPOCH = _EPOCH.replace(tzinfo=datetime.UTC)

_TIME_TYPES = (lib.RISQ_DATE, lib.RISQ_TIME_S, lib.RISQ_TIME_MS, lib.RISQ_TIME_US, lib.RISQ_TIME_NS)
_NUMBER = re.compile(NUMBER, re.ASCII)
_ISO = re.compile(f"(?i:{times.ISO_LOCAL}|{times.ISO_ZONED})", re.ASCII)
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


class TimeReader:
    """Gives nanoseconds since 1970, or text for the engine to read as ISO 8601."""

    def __init__(self, options: InputOptions) -> None:
        self._options = options
        self._scale = NANOSECONDS.get(options.time_unit or "", 0)
        self._format = options.date_format
        self.is_iso_only = not self._scale and self._format is None
        self._patterns = times.with_clocks(self._format) if self._format else []
        if not all(map(_suits_python, self._patterns)):
            self._patterns = []

    def read_columns(self, frame: Handle, names: list[str]) -> Handle:
        """The frame with the named columns as times."""
        if self.is_iso_only:
            return frame
        columns = {name: column_at(frame, place) for place, name in enumerate(names_of(frame))}
        for name in columns.keys() & names:
            if lib.risq_column_type(columns[name]) not in _TIME_TYPES:
                columns[name] = self._read_column(name, columns[name])
        return assemble(columns, list(columns.values()))

    def _read_column(self, name: str, column: Handle) -> Handle:
        what = f"column {quoted(name)}"
        values = pa.chunked_array([Column._wrap(column).to_arrow()])
        try:
            instants = convert_typed(name, values, Use.TIME, self._options)
        except InputFileError as error:
            raise InputError(f"{what}, {error.problem}") from None
        return moved(as_column(instants, what), lib.risq_column_device(column))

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
        if self._scale and _NUMBER.fullmatch(text):
            return self._from_count(text)
        if self._format is None or not text.isprintable():
            return _for_engine(text)
        is_iso = _ISO.fullmatch(text) is not None
        if is_iso and not self._format.startswith("%Y-"):
            return _for_engine(text)
        if (instant := self._by_python(text, self._format)) is not None:
            return instant
        return _for_engine(text) if is_iso and self._patterns else self._as_in_a_file(text)

    def _from_count(self, count: int | str) -> int:
        if isinstance(count, int):
            instant = count * self._scale
        else:
            rounded = _EXACT.quantize(_EXACT.create_decimal(count), _PLACES)
            product = _EXACT.to_integral_value(_EXACT.multiply(rounded, self._scale))
            instant = int(product) if product.is_finite() else 10**64
        if abs(instant) >= times.LAST_SECOND * NANOSECONDS["s"]:
            unit = self._options.time_unit
            raise InputError(f"{quoted(count)} is too far from 1970 as a time in {unit}.")
        return instant

    def _by_python(self, text: str, date_format: str) -> int | None:
        if text.isdigit() and spells_digits(date_format):
            text = text.zfill(times.width_of(date_format))
        for pattern in self._patterns:
            with contextlib.suppress(ValueError):
                moment = datetime.datetime.strptime(text, pattern)
                return nanoseconds_of(moment) if moment.year >= times.FIRST_YEAR else None
        return None

    def _as_in_a_file(self, text: str) -> int:
        try:
            column = times.to_times(pa.chunked_array([[text]], pa.large_string()), self._options)
        except InputFileError as error:
            raise InputError(error.problem.removeprefix("row 1: ")) from None
        if pa.types.is_date(column.type):
            column = column.cast(pa.timestamp("s"))
        return int(column[0].value) * NANOSECONDS[column.type.unit]


def _for_engine(text: str) -> str:
    """Databases write a space before the zone, which files may have and ISO 8601 may not."""
    return _SPACE_BEFORE_ZONE.sub(r"\1", text) if " " in text[16:] else text
