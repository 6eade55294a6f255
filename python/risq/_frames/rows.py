"""A frame's operations on its columns and rows. docs/frames.md gives the rules."""

import numbers
import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Never, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from risq._arguments import as_list, checked_flag, checked_seed, one_of, whole_number
from risq._frames.base import FrameBase
from risq._frames.convert import as_column, as_constant, is_from
from risq._frames.handles import assemble, columns_of
from risq._frames.hints import instead_of
from risq._native import Handle, encode, encode_all, encode_optional, ffi, lib
from risq.errors import InputError

Names: TypeAlias = str | Iterable[str]
Wanted: TypeAlias = Names | Mapping[str, str]
"""Names or expressions, or a dict from new names to expressions."""


def _flattened(groups: Iterable[Names]) -> list[str]:
    return [item for group in groups for item in as_list(group)]


def _subset(names: Names | None) -> tuple[list[Handle], int]:
    encoded = [] if names is None else encode_all(as_list(names), "a column's name")
    if names is not None and not encoded:
        raise InputError("subset names no columns. Leave it out for all of them.")
    return encoded, len(encoded)


def _pair(name: str, text: str | None) -> tuple[Handle, Handle]:
    encoded = encode(name, "a column's name")
    return encoded, encode_optional(text, f'the expression for "{name}"')


def _text(given: object) -> str:
    if not isinstance(given, str):
        raise InputError(
            f'write a name or an expression as text, such as "x * 2" or "sum(x)", '
            f"not as {type(given).__name__}"
        )
    return given


def _require_expressions(named: Mapping[str, object]) -> None:
    for name, given in named.items():
        if name == "sources" and isinstance(given, Mapping):
            raise InputError("a frame's methods take no sources. For from=, use risq.Features.")
        if isinstance(given, numbers.Number) or hasattr(given, "__array__"):
            raise InputError(
                f'write "{name}" as an expression in text, or assign it: frame["{name}"] = values'
            )


def named_texts(wanted: Iterable[Wanted], columns: Iterable[str]) -> list[tuple[Handle, Handle]]:
    """As risq_named_text. A bare text names itself, and is no expression if it is in `columns`."""
    own = set(columns)
    pairs = []
    for given in wanted:
        if isinstance(given, Mapping):
            pairs += [_pair(name, "null" if x is None else _text(x)) for name, x in given.items()]
        else:
            pairs += [_pair(x, None if x in own else x) for x in map(_text, as_list(given))]
    return pairs


def _type_name(given: DTypeLike) -> str:
    if isinstance(given, str) and not given.startswith("datetime64["):
        return given
    try:
        dtype: np.dtype[Any] = np.dtype(given)
    except TypeError:
        dtype = np.dtype(object)  # as NumPy has it for any class
    if dtype.kind == "O":
        raise InputError(f'{given!r:.80} is not a type of risq. Name one, such as "int32".')
    if dtype.kind == "M":
        unit = np.datetime_data(dtype)[0]
        return "date" if unit == "D" else f"time[{unit}]"
    return "text" if dtype.kind in "UT" else dtype.name


def _kind_of(column: Handle) -> int:
    """The last of the types that can stand for one another: bool, numbers, times or text."""
    lasts = (lib.RISQ_BOOL, lib.RISQ_FLOAT64, lib.RISQ_TIME_NS, lib.RISQ_TEXT)
    return int(min(last for last in lasts if last >= lib.risq_column_type(column)))


class RowOperations(FrameBase):
    def select(self, /, *columns: Wanted, time: str | None = None, **named: str) -> Self:
        """The given columns and expressions. Windows need `time`, the column that orders rows."""
        return self._compute(lib.risq_frame_select, columns, named, time)

    def with_columns(self, /, *columns: Wanted, time: str | None = None, **named: str) -> Self:
        """As `select`, but after the frame's own columns, or in place of one of the same name."""
        return self._compute(lib.risq_frame_with_columns, columns, named, time)

    def _compute(
        self, function: Any, columns: Iterable[Wanted], named: Mapping[str, str], time: str | None
    ) -> Self:
        _require_expressions(named)
        pairs = named_texts([*columns, named], self.columns)
        encoded = encode_optional(time, "time")
        return self._derive(function, pairs, len(pairs), encoded)

    def _pick(self, names: Iterable[str]) -> Self:
        pairs = [_pair(name, None) for name in names]
        return self._derive(lib.risq_frame_select, pairs, len(pairs), ffi.NULL)

    @instead_of(columns='drop("a", "b")')
    def drop(self, *columns: Names) -> Self:
        """Without these columns, each of which must be there."""
        dropped = set(self._pick(dict.fromkeys(_flattened(columns))).columns)
        return self._pick(name for name in self.columns if name not in dropped)

    @instead_of(columns='rename({"old": "new"})')
    def rename(self, names: Mapping[str, str]) -> Self:
        """From old names to new ones."""
        if not isinstance(names, Mapping):
            raise InputError("rename takes a dict from old names to new ones")
        self._pick(names)
        renamed = encode_all((names.get(name, name) for name in self.columns), "a column's name")
        return self._derive(lib.risq_frame_rename, renamed)

    def cast(self, types: Mapping[str, DTypeLike] | DTypeLike) -> Self:
        """To one type, or by a dict from names to types. A value that does not fit is an error."""
        each: Mapping[str, Any] = (
            types if isinstance(types, Mapping) else dict.fromkeys(self.columns, types)
        )
        pairs = [_pair(name, _type_name(given)) for name, given in each.items()]
        return self._derive(lib.risq_frame_cast, pairs, len(pairs))

    def fill_null(self, value: object) -> Self:
        """By a dict from names to values, or with one value in every column of its kind."""
        if isinstance(value, Mapping):
            fills = {name: as_constant(x, f'the value for "{name}"') for name, x in value.items()}
        else:
            constant = as_constant(value, "the fill value")
            own = zip(self.columns, columns_of(self._handle), strict=True)
            fills = {name: constant for name, x in own if _kind_of(x) == _kind_of(constant)}
        return self._derive(lib.risq_frame_fill_null, assemble(fills, list(fills.values())))

    def filter(self, condition: object, *others: Never) -> Self:
        """The rows in which an expression, or a column or array of bool, is true."""
        if others:
            raise TypeError('filter takes one condition. Join them: "a > 1 and b < 2"')
        if isinstance(condition, str):
            return self._derive(lib.risq_frame_filter, encode(condition, "the condition"))
        if isinstance(condition, bool) or is_from(condition, "polars", "Expr"):
            raise InputError('write the condition as text, such as frame.filter("amount == 5")')
        return self._derive(lib.risq_frame_filter_by, as_column(condition, "the mask"))

    def drop_nulls(self, subset: Names | None = None) -> Self:
        """The rows with a value in every column, or in each of `subset`."""
        return self._derive(lib.risq_frame_drop_nulls, *_subset(subset))

    def drop_duplicates(
        self, subset: Names | None = None, *, keep: Literal["first", "last"] = "first"
    ) -> Self:
        """One of each set of rows that agree in every column, or in those of `subset`."""
        one_of(keep, "keep", ("first", "last"))
        return self._derive(lib.risq_frame_drop_duplicates, *_subset(subset), keep == "last")

    @instead_of(by='sort("a", "b")', ascending="descending=")
    def sort(self, *by: Names, descending: bool | Sequence[bool] = False) -> Self:
        """Stably, by columns or expressions, with nulls last."""
        keys = encode_all(_flattened(by), "a key")
        flags = list(descending) if isinstance(descending, Iterable) else [descending] * len(keys)
        if len(flags) != len(keys) or any(flag not in (True, False) for flag in flags):
            raise InputError(f"descending must be True, False, or a list of {len(keys)} of them")
        pairs = list(zip(keys, map(bool, flags), strict=True))
        return self._derive(lib.risq_frame_sort, pairs, len(pairs))

    @instead_of(frac="fraction=", seed="random_state=", with_replacement="replace=")
    def sample(
        self,
        n: int | None = None,
        *,
        fraction: float | None = None,
        replace: bool = False,
        random_state: int | None = None,
    ) -> Self:
        """`n` rows, or a `fraction` of them, in random order."""
        if (n is None) == (fraction is None):
            raise InputError("sample needs either n or fraction")
        if fraction is not None:
            if not isinstance(fraction, numbers.Real) or not 0 <= fraction < 2**31:
                raise InputError(f"fraction must be a number, 0 or more, not {fraction!r:.80}")
            n = round(float(fraction) * len(self))
        seed = secrets.randbits(63) if random_state is None else checked_seed(random_state)
        count, replace = whole_number(n, "n"), checked_flag(replace, "replace")
        return self._derive(lib.risq_frame_sample, count, replace, seed)

    def take(self, rows: object) -> Self:
        """The rows with these numbers, which count from 0."""
        if isinstance(rows, list | tuple | range) and not rows:
            return self.head(0)
        return self._derive(lib.risq_frame_take, as_column(rows, "rows"))

    def head(self, n: int = 5) -> Self:
        """The first `n` rows, which share this frame's memory."""
        return self._slice(slice(whole_number(n, "n")))

    def tail(self, n: int = 5) -> Self:
        """The last `n` rows."""
        return self._slice(slice(max(len(self) - whole_number(n, "n"), 0), None))

    def _slice(self, part: slice) -> Self:
        rows = range(len(self))[part]
        if rows.step == 1:
            return self._derive(lib.risq_frame_slice, rows.start, len(rows))
        return self.take(np.arange(rows.start, rows.stop, rows.step))
