"""The null_values option, for values that have types: -999 is null as a number and as text."""

import contextlib
import decimal
import functools
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from risq.files.numbers import PLAIN_INTEGER

TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())


def _reals_of(word: str) -> list[float]:
    """Only a shortest spelling counts, so that 00000 is not 0. A float32 holds -9.99 rounded."""
    with contextlib.suppress(ValueError), np.errstate(over="ignore", under="ignore"):
        if repr(real := float(word)) == word or re.fullmatch(PLAIN_INTEGER, word):
            rounded = float(np.float32(real))
            return [real, rounded] if str(np.float32(real)) == word else [real]
    return []


class Sentinels:
    """-999 and -999.0 are one word, since a writer may give either."""

    def __init__(self, given: Sequence[str] | None) -> None:
        stems = [word.removesuffix(".0") for word in given or ()]
        wholes = [stem for stem in stems if re.fullmatch(PLAIN_INTEGER, stem)]
        self.words = (*(given or ()), *wholes, *(f"{whole}.0" for whole in wholes))
        self.reals = frozenset(real for word in self.words for real in _reals_of(word))
        self._integers = frozenset(map(int, wholes))

    def has(self, value: object) -> bool:
        if isinstance(value, str):
            return value in self.words
        if isinstance(value, int | np.integer):
            return not isinstance(value, bool) and value in self._integers
        if isinstance(value, decimal.Decimal):
            return not value.is_nan() and float(value) in self.reals
        return isinstance(value, float | np.floating) and float(value) in self.reals

    def _found_in(self, column: pa.ChunkedArray) -> pa.ChunkedArray | None:
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        if kind in TEXT_TYPES and self.words:
            return pc.is_in(column, pa.array(self.words, kind))
        if pa.types.is_integer(kind) and self._integers:
            least = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
            fitting = [each for each in self._integers if 0 <= each - least < 2**kind.bit_width]
            return pc.is_in(column, pa.array(fitting, kind))
        if pa.types.is_decimal(kind) and self.reals:
            column = column.cast(pa.large_string())  # only from text is it the nearest double
        elif not (pa.types.is_floating(kind) and self.reals):
            return None
        reals = column.cast(pa.float64())
        return functools.reduce(pc.or_, (pc.equal(reals, each) for each in self.reals))

    def blanked(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        """The very column, unless it holds one."""
        plain = column
        if column.type == pa.string_view() and self.words:
            plain = column.cast(pa.large_string())
        found = self._found_in(plain)
        if found is None or not pc.any(found).as_py():
            return column
        return pc.if_else(found, None, plain)
