"""Units of time, by the names that durations and `time_unit` use, and lengths in them."""

import datetime
import numbers
from typing import TypeAlias, TypeGuard

import numpy as np

from risq._native import call, encode, ffi, lib
from risq.errors import InputError

Span: TypeAlias = str | float | datetime.timedelta | np.timedelta64 | None
"""A duration, or a distance between times that are numbers."""

NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "ms": 10**6,
    "s": 10**9,
    "m": 60 * 10**9,
    "h": 3600 * 10**9,
    "d": 86400 * 10**9,
}


def nanoseconds_in(duration: object) -> int:
    """Refuses what the engine would not take for one."""
    parts = ffi.new("int64_t[2]")
    call(lib.risq_duration_parse, encode(duration, "a duration"), parts, parts + 1, device="cpu")
    return int(parts[0] * NANOSECONDS["s"] + parts[1])


def is_duration(text: object) -> TypeGuard[str]:
    try:
        nanoseconds_in(text)
    except InputError:
        return False
    return True


def as_duration(nanoseconds: int) -> str:
    """In the largest unit that divides it."""
    unit = next(unit for unit, size in reversed(NANOSECONDS.items()) if nanoseconds % size == 0)
    return f"{nanoseconds // NANOSECONDS[unit]}{unit}" if nanoseconds else "0s"


def length_of(span: datetime.timedelta) -> int:
    """pandas' subclass has some that Python's own lacks."""
    microseconds = span // datetime.timedelta(microseconds=1)
    return microseconds * 1000 + int(getattr(span, "nanoseconds", 0))


def spelled_span(span: Span) -> object:
    """As the text that C reads."""
    if isinstance(span, np.timedelta64):
        unit = "s" if np.can_cast(span.dtype, "timedelta64[s]") else "ns"  # ns could wrap
        return f"{span.astype(f'timedelta64[{unit}]').astype(np.int64)}{unit}"
    if isinstance(span, datetime.timedelta):
        return f"{length_of(span)}ns"
    return str(span) if isinstance(span, numbers.Real) else span


def is_time_type(name: str) -> bool:
    """Of a column's type."""
    return name.startswith(("date", "time"))
