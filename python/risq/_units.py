"""Units of time, by the names that durations and `time_unit` use, and lengths in them."""

import datetime
import math
import numbers
import re
from fractions import Fraction
from typing import TypeAlias

import numpy as np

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


def nanoseconds_in(duration: str) -> int:
    """Of one that the engine has accepted."""
    parts = re.findall(r"([\d.]+)([a-z]+)", duration)
    return math.ceil(sum(Fraction(count) * NANOSECONDS[unit] for count, unit in parts))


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
