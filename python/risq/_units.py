"""Units of time, by the names that durations and `time_unit` use."""

import math
import re
from fractions import Fraction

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
