"""Checks of the plain arguments of public functions, with one wording for each."""

import math
import numbers
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from risq.errors import InputError

_SIZE = re.compile(r"([0-9]{1,19}(?:\.[0-9]{1,9})?) ?(?:([KMGT])(i?))?B?", re.IGNORECASE)


def whole_number(value: object, what: str) -> int:
    if not isinstance(value, numbers.Integral) or not 0 <= int(value) < 2**63:
        raise InputError(f"{what} must be a whole number, 0 or more, not {value!r:.80}")
    return int(value)


def real_number(value: object, what: str) -> float:
    if not isinstance(value, numbers.Real):
        raise InputError(f"{what} must be a number, not {value!r:.80}")
    return float(value)


def checked_flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r:.80}")
    return bool(value)


def as_list(given: Any) -> list[Any]:
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def size_in_bytes(name: str, value: object) -> int:
    size = -1
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        size = int(value)
    elif isinstance(value, str) and (found := _SIZE.fullmatch(value)):
        power = " KMGT".index((found[2] or " ").upper())
        size = math.ceil(Fraction(found[1]) * (1024 if found[3] else 1000) ** power)
    if not 0 <= size < 2**63:
        raise InputError(f'{name} must be bytes, or a size such as "4GiB", not {value!r:.80}')
    return size
