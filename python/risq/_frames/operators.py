"""A column's operators. Each is a fixed expression over a frame of its operands."""

import datetime
from typing import Any, Self

import numpy as np

from risq._frames.base import Data
from risq._frames.convert import as_column, as_constant, is_constant
from risq._frames.handles import assemble, column_at
from risq._frames.rows import RowOperations
from risq._native import encode, lib
from risq._units import spelled_span
from risq.errors import InputError

_FLOAT32_MOST = float(np.finfo(np.float32).max)


def _require_bool(operands: RowOperations) -> RowOperations:
    if others := set(operands.types.values()) - {"bool"}:
        raise InputError(
            f"&, | and ~ take columns of bool, not {min(others)}. "
            "Put each comparison in parentheses: (a > 1) & (b < 2)"
        )
    return operands


class Operators(Data):
    _kind = "column"

    def _operand(self) -> RowOperations:
        return RowOperations._wrap(assemble(["column"], [self._handle]))

    def _operands(self, other: object) -> RowOperations:
        if other is None:
            raise InputError("None is not an operand. To find nulls, use column.is_null().")
        name, what = encode("other", "a name"), "the other operand"
        if not is_constant(other):
            return self._operand()._derive(lib.risq_frame_with_column, name, as_column(other, what))
        value, own = as_constant(other, what), self._ask("type")
        if isinstance(other, str) and lib.RISQ_DATE <= own <= lib.RISQ_TIME_NS:
            text = RowOperations._wrap(assemble(["other"], [value]))
            time = text.cast("time[ns]" if own == lib.RISQ_TIME_NS else "time[us]")
            value = column_at(time._handle, 0)
        return self._operand()._derive(lib.risq_frame_with_constant, name, value)

    def _computed(self, operands: RowOperations, expression: str) -> Self:
        try:
            return self._wrap(column_at(operands.select(result=expression)._handle, 0))
        except InputError as error:  # its mark points into an expression that the user never saw
            problem = str(error).partition("\n")[0].removeprefix('column "result": ')
            raise InputError(f"with {' and '.join(operands.types.values())}: {problem}") from None

    def _apply(self, form: str, other: Any, *, takes_bool: bool = False) -> Self:
        """`form` has {} for the other operand. Other libraries' arrays answer for themselves."""
        if hasattr(other, "__array_ufunc__") and getattr(other, "ndim", None) != 0:
            return NotImplemented  # type: ignore[no-any-return]
        if isinstance(other, datetime.timedelta | np.timedelta64) and not takes_bool:
            return self._computed(self._operand(), form.format(f"({spelled_span(other)})"))
        operands = self._operands(other)
        return self._computed(
            _require_bool(operands) if takes_bool else operands, form.format("other")
        )

    def _compare(self, symbol: str, other: object) -> Self:
        """As in pandas, a null only differs, and a float is as coarse as a float32 column."""
        if self._ask("type") == lib.RISQ_TEXT and symbol not in ("==", "!="):
            raise InputError("text compares only with == and !=. Cast it to a number or a time.")
        is_narrow = self._ask("type") == lib.RISQ_FLOAT32
        if is_narrow and type(other) is float and abs(other) <= _FLOAT32_MOST:
            other = np.float32(other)
        with_null = "true" if symbol == "!=" else "false"
        return self._apply(f"coalesce(column {symbol} {{}}, {with_null})", other)

    def is_null(self) -> Self:
        """True for null and NaN."""
        return self._computed(self._operand(), "is_null(column)")

    def __bool__(self) -> bool:
        raise InputError(
            "a column is neither true nor false. Join conditions with &, | and ~, "
            "each in parentheses, or ask for len(column)."
        )

    def __eq__(self, other: object) -> Self:  # type: ignore[override]
        return self._compare("==", other)

    def __ne__(self, other: object) -> Self:  # type: ignore[override]
        return self._compare("!=", other)

    def __lt__(self, other: object) -> Self:
        return self._compare("<", other)

    def __le__(self, other: object) -> Self:
        return self._compare("<=", other)

    def __gt__(self, other: object) -> Self:
        return self._compare(">", other)

    def __ge__(self, other: object) -> Self:
        return self._compare(">=", other)

    __hash__ = None  # type: ignore[assignment]

    def __add__(self, other: object) -> Self:
        return self._apply("column + {}", other)

    def __radd__(self, other: object) -> Self:
        return self._apply("{} + column", other)

    def __sub__(self, other: object) -> Self:
        return self._apply("column - {}", other)

    def __rsub__(self, other: object) -> Self:
        return self._apply("{} - column", other)

    def __mul__(self, other: object) -> Self:
        return self._apply("column * {}", other)

    def __rmul__(self, other: object) -> Self:
        return self._apply("{} * column", other)

    def __truediv__(self, other: object) -> Self:
        return self._apply("column / {}", other)

    def __rtruediv__(self, other: object) -> Self:
        return self._apply("{} / column", other)

    def __and__(self, other: object) -> Self:
        return self._apply("column and {}", other, takes_bool=True)

    def __or__(self, other: object) -> Self:
        return self._apply("column or {}", other, takes_bool=True)

    __rand__, __ror__ = __and__, __or__

    def __neg__(self) -> Self:
        return self._computed(self._operand(), "-column")

    def __invert__(self) -> Self:
        return self._computed(_require_bool(self._operand()), "not column")
