"""Checks of the plain arguments of public functions, with one wording for each."""

import contextlib
import math
import numbers
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from risq._native import Handle, ffi, lib
from risq.errors import InputError

_Meaning = TypeVar("_Meaning")
_FLOAT_TYPES = {"float32": lib.RISQ_FLOAT32, "float64": lib.RISQ_FLOAT64}
_SIZE = re.compile(r"([0-9]{1,19}(?:\.[0-9]{1,9})?) ?(?:([KMGT])(i?))?B?", re.IGNORECASE)


def whole_number(value: object, what: str, least: int = 0) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) < 2**63:
        raise InputError(f"{what} must be a whole number, {least} or more, not {value!r:.80}")
    return int(value)


def real_number(value: object, what: str) -> float:
    if isinstance(value, numbers.Real):
        with contextlib.suppress(OverflowError):
            return float(value)
    raise InputError(f"{what} must be a number, not {value!r:.80}")


def one_of(value: object, what: str, choices: Collection[str | None]) -> None:
    """It is worded as C's refusals of a choice are."""
    if not isinstance(value, str | None) or value not in choices:
        *others, last = ("None" if each is None else f'"{each}"' for each in choices)
        raise InputError(f"{what} must be {', '.join(others)} or {last}, not {value!r:.80}")


def meaning_of(value: object, what: str, meanings: Mapping[Any, _Meaning]) -> _Meaning:
    one_of(value, what, meanings)
    return meanings[value]


def float_type(dtype: DTypeLike) -> int:
    """As a risq_type."""
    try:
        return int(_FLOAT_TYPES[np.dtype(dtype).name])
    except (KeyError, TypeError):
        raise InputError(f"dtype must be float32 or float64, not {dtype!r:.80}") from None


def seed_of(random_state: object) -> object:
    """One of NumPy's generators gives its next draw. Anything else is left for C to check."""
    if isinstance(random_state, np.random.RandomState):
        return random_state.randint(np.iinfo(np.int32).max)
    if isinstance(random_state, np.random.Generator):
        return random_state.integers(2**31)
    return random_state


def checked_seed(random_state: object) -> int:
    """None is the seed 0."""
    return 0 if random_state is None else whole_number(seed_of(random_state), "random_state")


def checked_flag(value: object, what: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{what} must be True or False, not {value!r:.80}")
    return bool(value)


def as_list(given: Any) -> list[Any]:
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def size_in_bytes(value: object, what: str) -> int:
    size = -1
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        size = int(value)
    elif isinstance(value, str) and (found := _SIZE.fullmatch(value)):
        power = " KMGT".index((found[2] or " ").upper())
        size = math.ceil(Fraction(found[1]) * (1024 if found[3] else 1000) ** power)
    if not 0 <= size < 2**63:
        raise InputError(f'{what} must be bytes, or a size such as "4GiB", not {value!r:.80}')
    return size


def set_list(
    options: Handle, item: str, given: object, kind: str, read: Callable[[object, str], object]
) -> object:
    """Sets the fields ITEMs and ITEM_count to one item or many, unless `given` is None. The result
    keeps them alive."""
    if given is None:
        return None
    if not (items := [read(each, item) for each in as_list(given)]):
        raise InputError(f"the list for {item} is empty")
    setattr(options, f"{item}s", array := ffi.new(kind, items))
    setattr(options, f"{item}_count", len(items))
    return items, array
