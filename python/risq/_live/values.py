"""Mappings of Python values as risq_events.

This runs for every field of every live event, so the usual types are tested first and by identity.
"""

import datetime
import decimal
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from risq._frames.convert import is_from
from risq._live.times import TimeReader, nanoseconds_of
from risq._native import Handle, encode, ffi, lib
from risq._quoting import quoted
from risq._units import NANOSECONDS
from risq.errors import Error, InputError, placed
from risq.files.sentinels import Sentinels

Value: TypeAlias = tuple[int, int, float, Handle]
"""A risq_value without its name."""

_NULL, _REAL, _INTEGER, _TEXT = ffi.NULL, lib.RISQ_FLOAT64, lib.RISQ_INT64, lib.RISQ_TEXT
_MISSING: Value = (_TEXT, 0, 0.0, _NULL)
_KEPT_EVENTS = 16
_LEAST, _MOST = -(2**63), 2**63 - 1
_EPOCH_DAY = datetime.date(1970, 1, 1).toordinal()
_TICKS = {lib.RISQ_TIME_NS: 1, lib.RISQ_TIME_US: 1000}
_is_usual_time = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:[\d:.Z+-]*)?").fullmatch

_new = ffi.new
_CHARACTERS, _VALUES, _EVENTS = map(ffi.typeof, ("char[]", "risq_value[]", "risq_event[]"))


def _integer(value: int) -> Value:
    if _LEAST <= value <= _MOST:
        return _INTEGER, value, 0.0, _NULL
    if 0 < value < 2**64:
        return lib.RISQ_UINT64, value - 2**64, 0.0, _NULL
    raise InputError("the whole number does not fit in 64 bits. If it is a key, give it as text.")


def _text(text: str) -> Value:
    if "\0" in text:
        raise InputError("text must not hold a zero byte.")
    try:
        return _TEXT, 0, 0.0, _new(_CHARACTERS, text.encode())
    except UnicodeEncodeError:
        raise InputError("text must not hold half of a surrogate pair.") from None


def _instant(instant: int | str) -> Value:
    """Nanoseconds reach only from 1677 to 2262."""
    if isinstance(instant, str):
        return _text(instant)
    if _LEAST < instant <= _MOST:
        return lib.RISQ_TIME_NS, instant, 0.0, _NULL
    if not _LEAST < instant // 1000 <= _MOST:
        raise InputError("the time is too far from 1970.")
    return lib.RISQ_TIME_US, instant // 1000, 0.0, _NULL


def _numpy_time(value: np.datetime64) -> Value:
    if np.isnat(value):
        return _MISSING
    if np.datetime_data(value.dtype)[0] == "D":
        return lib.RISQ_DATE, int(value.astype(np.int64)), 0.0, _NULL
    unit = "s" if np.can_cast(value.dtype, "datetime64[s]") else np.datetime_data(value.dtype)[0]
    unit = unit if unit in NANOSECONDS else "ns"
    return _instant(int(value.astype(f"datetime64[{unit}]").astype(np.int64)) * NANOSECONDS[unit])


def _decimal(value: decimal.Decimal) -> Value:
    """As in a table: whole if it is written so, and otherwise the nearest double."""
    if value.as_tuple().exponent == 0:
        return _integer(int(value))
    return _REAL, 0, math.nan if value.is_nan() else float(value), _NULL


def _is_pandas_null(value: object) -> bool:
    return is_from(value, "pandas.api.typing", "NAType", "NaTType")


def _any_value(value: object) -> Value:
    if isinstance(value, str):
        return _text(value)
    if value is None:
        return _MISSING
    if isinstance(value, bool | np.bool_):
        return lib.RISQ_BOOL, int(value), 0.0, _NULL
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return _integer(int(value))
    if isinstance(value, float | np.floating):
        return _REAL, 0, float(value), _NULL
    if isinstance(value, decimal.Decimal):
        return _decimal(value)
    if isinstance(value, np.datetime64):
        return _numpy_time(value)
    if _is_pandas_null(value):
        return _MISSING
    if isinstance(value, datetime.datetime):
        return _instant(nanoseconds_of(value) + getattr(value, "nanosecond", 0))
    if isinstance(value, datetime.date):
        return lib.RISQ_DATE, value.toordinal() - _EPOCH_DAY, 0.0, _NULL
    raise InputError(f"expected a number, text, a time or null, not {type(value).__name__}.")


def is_class_or_null(value: object) -> bool:
    try:
        kind, integer, real, text = _any_value(value)
    except InputError:
        return False
    if kind == _REAL:
        return real in (0, 1) or math.isnan(real)
    return (
        text == _NULL if kind == _TEXT else kind in (_INTEGER, lib.RISQ_BOOL) and integer in (0, 1)
    )


def _time_value(value: Any, reader: TimeReader) -> Value:
    kind = type(value)
    if kind is str and reader.is_iso_only and _is_usual_time(value):
        return _text(value)
    if kind is datetime.datetime:
        return _instant(reader.read_datetime(value))
    if isinstance(value, str):
        return _instant(reader.read_text(value))
    plain = (_REAL, 0, value, _NULL) if kind is float else _any_value(value)
    if plain[0] in (_INTEGER, lib.RISQ_UINT64):
        return _instant(reader.read_number(int(value)))
    if plain[0] == _REAL and not math.isnan(plain[2]):
        return _instant(reader.read_number(value))
    if plain[0] in _TICKS and getattr(value, "tzinfo", None) is None:
        return _instant(reader.read_local(plain[1] * _TICKS[plain[0]]))
    return plain


class Encoder:
    """Picks some fields out of events. The engine checks that those it needs are there.

    It reuses its memory, so a result is good until the next call, and threads must take turns.
    """

    def __init__(
        self,
        names: Iterable[str],
        time_names: Iterable[str],
        reader: TimeReader,
        blankable: Iterable[str],
        sentinels: Sentinels,
        noun: str,
    ) -> None:
        self._noun = noun
        readers = dict.fromkeys(time_names, reader)
        tests = dict.fromkeys(blankable, sentinels.has)
        self._fields = [
            (name, encode(name, "a field"), readers.get(name), tests.get(name)) for name in names
        ]
        self._kept = self._room_for(_KEPT_EVENTS)

    def _room_for(self, count: int) -> tuple[Handle, list[tuple[Handle, Handle]]]:
        """An array of events, and each of them with its array of values."""
        rows = [_new(_VALUES, len(self._fields)) for _ in range(count)]
        array = _new(_EVENTS, [(row, 0) for row in rows])
        return array, list(zip(array, rows, strict=True))

    def _error(self, problem: str, place: int, count: int) -> Error:
        return placed(InputError(problem), self._noun, place, count)

    def encode(self, events: Sequence[Mapping[str, Any]]) -> tuple[Handle, object]:
        """An array of at least as many risq_events, and what must outlive its use."""
        count = len(events)
        array, slots = self._kept if count <= _KEPT_EVENTS else self._room_for(count)
        held: list[object] = [slots]
        for place in range(count):
            event = events[place]
            if type(event) is not dict and not isinstance(event, Mapping):
                problem = f"expected a dict of fields, not {type(event).__name__}."
                raise self._error(problem, place, count)
            slot, values = slots[place]
            filled = 0
            for name, label, reader, is_sentinel in self._fields:
                if name not in event:
                    continue
                value = event[name]
                if is_sentinel and is_sentinel(value):
                    value = None
                if type(value) is float and reader is None:
                    values[filled] = label, _REAL, 0, value, _NULL
                elif type(value) is int and reader is None and _LEAST <= value <= _MOST:
                    values[filled] = label, _INTEGER, value, 0.0, _NULL
                else:
                    try:
                        kind, integer, real, text = (
                            _time_value(value, reader) if reader else _any_value(value)
                        )
                    except InputError as error:
                        raise self._error(f"field {quoted(name)}: {error}", place, count) from None
                    values[filled] = label, kind, integer, real, text
                    held.append(text)
                filled += 1
            slot.count = filled
        return array, held
