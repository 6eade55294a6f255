"""Tables of typed, nullable columns, on the host or on a GPU."""

import importlib
import operator
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from risq._drafts import check_writable
from risq._frames import hints
from risq._frames.convert import as_constant, as_kept_column, as_kept_frame, is_constant
from risq._frames.grouping import Summaries
from risq._frames.handles import assemble, columns_of
from risq._frames.joins import Joins
from risq._frames.operators import Operators
from risq._frames.rows import RowOperations
from risq._native import FilePath, create, decode, encode, expanded, lib, operation
from risq.errors import InputError

_NULLABLE = {"int64": "Int64", "uint64": "UInt64"}


def _outgrows_floats(integers: Any) -> bool:
    import pyarrow.compute as pc

    return any(abs(end or 0) > 2**53 for end in pc.min_max(integers).as_py().values())


class Column(Operators):
    """One column of a Frame. It stays valid without the frame."""

    def __init__(self) -> None:
        raise TypeError("a Column comes from a frame: risq.Frame({'x': values})['x']")

    @property
    def type(self) -> str:
        """Such as "int64", "float32", "date", "time[ms]" or "text"."""
        return decode(lib.risq_type_name(self._ask("type")))

    def to_arrow(self) -> Any:
        """A pyarrow array on the host. Text is dictionary-encoded."""
        import pyarrow as pa

        return pa.table(self._alone()).column(0).chunk(0)

    def _alone(self) -> "Frame":
        return Frame._wrap(assemble(["value"], [self._handle]))

    def value_counts(self, *, name: str = "count") -> "Frame":
        """Each value, in a column "value", and its number of rows; the commonest first."""
        return self._alone().value_counts(name=name)

    @overload
    def quantile(self, levels: float = 0.5) -> float: ...
    @overload
    def quantile(self, levels: Iterable[float]) -> list[float]: ...
    def quantile(self, levels: float | Iterable[float] = 0.5) -> float | list[float]:
        """At one level from 0 to 1, or at several. NaN if the column has no values."""
        found: list[float] = self._alone().quantile(levels)["value"].to_numpy().tolist()
        return found if isinstance(levels, Iterable) else found[0]

    def describe(self) -> "Frame":
        """Its count, nulls, mean, std, min, quartiles and max, in a column "value"."""
        return self._alone().describe()

    def to_numpy(self) -> NDArray[Any]:
        """On the host. Null is NaN in numbers, NaT in times and None in text."""
        if self._ask("type") <= lib.RISQ_FLOAT64:
            return super().to_numpy()
        array = self.to_arrow()
        plain = array.dictionary_decode() if self.type == "text" else array
        return np.asarray(plain.to_numpy(zero_copy_only=False))

    def __iter__(self) -> Iterator[Any]:
        """Without this, pandas would take a column for a single value."""
        return iter(self.to_numpy())

    def __reduce__(self) -> tuple[Any, ...]:
        """As a frame does."""
        return operator.getitem, (self._alone(), "value")

    def __repr__(self) -> str:
        from risq._frames.printing import column_as_text

        return column_as_text(self._alone())

    if not TYPE_CHECKING:  # a type checker would then let any name pass

        def __getattr__(self, name):
            raise hints.no_attribute(self, name, hints.OF_COLUMNS.get(name))


class Frame(RowOperations, Summaries, Joins):
    """Named columns of one length on one device.

    Its methods return new frames, computed where it is. Assigning or deleting a column changes
    this object alone, and never a column or a frame that was made from it.

    `data` is a dict of columns, a pandas, Polars or Arrow table, or a NumPy, CuPy or PyTorch
    array. Its memory is shared where possible, so leave it unchanged while the frame is in use.
    With `device="auto"` the data stays where it is.
    """

    def __init__(
        self, data: object = None, *, device: str = "auto", n_jobs: int | None = None
    ) -> None:
        with operation(device, n_jobs):
            given = as_kept_frame({} if data is None else data)
            self._handle = create("frame", lib.risq_frame_move, given, main=True)
        self._n_jobs = n_jobs

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    @overload
    def __getitem__(self, key: str) -> Column: ...

    @overload
    def __getitem__(self, key: slice | Iterable[Any]) -> Self: ...

    def __getitem__(self, key: Any) -> Column | Self:
        """A column by its name; a frame by a list of names, a slice of rows or a mask."""
        if isinstance(key, str):
            name = encode(key, "a column's name")
            return Column._wrap(create("column", lib.risq_frame_get, self._handle, name))
        if isinstance(key, slice):
            return self._slice(key)
        if getattr(getattr(key, "dtype", None), "kind", None) in ("O", "U", "T"):
            key = list(key)  # names in a pandas Index or a NumPy array
        if isinstance(key, list | tuple) and (not key or isinstance(key[0], str)):
            return self._pick(key)
        if is_constant(key) and not isinstance(key, bool):
            raise InputError(
                f"a frame takes a name, a list of names, a slice or a mask, not {key!r:.80}"
            )
        return self.filter(key)

    def __setitem__(self, name: str, values: object) -> None:
        """A single value goes in every row. An array's memory is shared if it is on this device."""
        encoded, what = encode(name, "a column's name"), f'column "{name}"'
        if is_constant(values):
            made = self._derive(lib.risq_frame_with_constant, encoded, as_constant(values, what))
        else:
            made = self._derive(lib.risq_frame_with_column, encoded, as_kept_column(values, what))
        self._handle = made._handle

    def __delitem__(self, name: str) -> None:
        self._handle = self.drop(name)._handle

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            is_column = not name.startswith("_") and name in self.columns
            hint = f'frame["{name}"]' if is_column else hints.OF_FRAMES.get(name)
            raise hints.no_attribute(self, name, hint)

    def to_numpy(self) -> NDArray[Any]:
        """A matrix on the host, with NaN for null. It is read-only if it shares memory."""
        try:
            return super().to_numpy()
        except BufferError as error:
            raise BufferError(f"{str(error).rstrip('.')}. For a table, use to_pandas().") from None

    def __copy__(self) -> Self:
        return self[:]

    def _plain_table(self) -> Any:
        import pyarrow as pa

        table = pa.table(self)
        fields = [
            field.with_type(pa.large_string()) if pa.types.is_dictionary(field.type) else field
            for field in table.schema
        ]
        return table.cast(pa.schema(fields))

    def to_pandas(self) -> Any:
        """On the host. Integers with nulls become float64, or nullable if they are too large."""
        table = self._plain_table()
        converted = table.to_pandas(date_as_object=False)
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.null_count and str(column.type) in _NULLABLE and _outgrows_floats(column):
                nullable = sys.modules["pandas"].api.types.pandas_dtype(_NULLABLE[str(column.type)])
                converted[name] = nullable.__from_arrow__(column)
        return converted

    def to_polars(self) -> Any:
        """On the host."""
        return importlib.import_module("polars").from_arrow(self._plain_table())

    def write(self, path: FilePath) -> None:
        """In the format that the name ends in: .parquet, .arrow, .csv, .tsv or .jsonl."""
        import pyarrow as pa

        from risq.files import output

        target = expanded(path)
        check_writable(target)
        output.write_table(pa.table(self), target)

    def _as_pickled(self) -> Any:
        """A column of nothing but None leaves as floats, yet unlike floats it can join text."""
        import pyarrow as pa

        table = pa.table(self)
        for place, column in enumerate(columns_of(self._handle)):
            if lib.risq_column_is_untyped(column):
                table = table.set_column(place, table.column_names[place], pa.nulls(len(self)))
        return table

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the values and not the device."""
        return Frame, (self._as_pickled(),)

    def __repr__(self) -> str:
        from risq._frames.printing import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from risq._frames.printing import as_html

        return as_html(self)


def concat(frames: Iterable[object]) -> Frame:
    """One table after another, on the first one's device. Columns are matched by name."""
    if (
        not isinstance(frames, Iterable)
        or isinstance(frames, str | Mapping)
        or hasattr(frames, "shape")
    ):
        raise InputError("concat takes a list of tables")
    parts = [each if isinstance(each, Frame) else Frame(each) for each in frames] or [Frame()]
    first = next((part for part in parts if part.shape[1]), parts[0])
    return first._make(lib.risq_frame_concat, [part._handle for part in parts], len(parts))
