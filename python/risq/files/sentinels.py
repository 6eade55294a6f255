"""The null_values option, for values that have types: -999 is null as a number and as text."""

import contextlib
import decimal
import functools
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from risq.files.fields import TEXT_TYPES
from risq.files.numbers import PLAIN_INTEGER


def _reals_of(word: str) -> list[float]:
    """Only a shortest spelling counts, so that 00000 is not 0. A float32 holds -9.99 rounded."""
    with contextlib.suppress(ValueError), np.errstate(over="ignore", under="ignore"):
        if repr(real := float(word)) == word or re.fullmatch(PLAIN_INTEGER, word):
            rounded = float(np.float32(real))
            return [real, rounded] if str(np.float32(real)) == word else [real]
    return []


def _without(values: pa.Array, mask: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return pa.DictionaryArray.from_arrays(_without(values.indices, mask), values.dictionary)
    plain = values.cast(pa.large_string()) if values.type == pa.string_view() else values
    return pc.if_else(mask, None, plain)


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

    def _found_in(self, values: pa.Array) -> pa.Array | None:
        kind = values.type
        if pa.types.is_dictionary(kind):
            found = self._found_in(values.dictionary)
            return None if found is None else found.take(values.indices)
        if kind in TEXT_TYPES:
            return pc.is_in(values.cast(pa.large_string()), pa.array(self.words, pa.large_string()))
        if pa.types.is_integer(kind) and self._integers:
            least = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
            fitting = [each for each in self._integers if 0 <= each - least < 2**kind.bit_width]
            return pc.is_in(values, pa.array(fitting, kind))
        if pa.types.is_decimal(kind) and self.reals:
            values = values.cast(pa.large_string())  # only from text is it the nearest double
        elif not (pa.types.is_floating(kind) and self.reals):
            return None
        reals = values.cast(pa.float64())
        return functools.reduce(pc.or_, (pc.equal(reals, each) for each in self.reals))

    def blanked(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        """The very column, unless it holds one."""
        masks = [self._found_in(chunk) for chunk in column.chunks] if self.words else []
        if not any(mask is not None and mask.true_count for mask in masks):
            return column
        return pa.chunked_array(list(map(_without, column.chunks, masks)))
