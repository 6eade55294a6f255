"""Other libraries' tables and arrays as C frames."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from risq._frames.capsules import import_arrow, import_dlpack, speaks_arrow
from risq._frames.handles import assemble, column_at, moved, one_column
from risq._native import Handle, ffi, lib
from risq._shortage import host_shortage
from risq.errors import InputError, MixedValuesError, blaming

_ARROW_TIME_UNITS = ("D", "s", "ms", "us", "ns")
_MOST_ROWS = 2**31 - 1

ColumnReader: TypeAlias = Callable[[Any, str], Handle]
"""Takes a column's values, and what to call it in an error."""


class Owner:
    """An object that holds a C frame or column."""

    _kind: str
    _handle: Handle


class Needs(NamedTuple):
    """The columns that a call reads. The others are not converted, so they may hold anything."""

    required: Collection[str]
    optional: Callable[[str], bool] = lambda _name: False


def is_from(data: object, library: str, *classes: str) -> bool:
    """Without importing the library: if it is not loaded, nothing comes from it. The same goes if
    another thread is only halfway through loading it."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, c, ()) for c in classes))


def _name_of(label: object) -> str:
    """The levels of a MultiIndex are joined as XGBoost joins them."""
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _named_columns(data: Any) -> list[tuple[str, Any]] | None:
    """For a table that can be taken apart."""
    if isinstance(data, Mapping):
        return list(data.items())
    if is_from(data, "pandas", "DataFrame"):
        return [(_name_of(name), values) for name, values in data.items()]
    if is_from(data, "polars", "DataFrame"):
        return [(values.name, values) for values in data.get_columns()]
    if is_from(data, "pyarrow", "Table", "RecordBatch"):
        return list(zip(data.column_names, data.columns, strict=True))
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    return None


def has_names(data: object) -> bool:
    """False for a bare matrix, whose columns are known by their places."""
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    return isinstance(data, Mapping) or speaks_arrow(data)


def _through_pyarrow(values: object) -> Handle:
    import pyarrow as pa

    try:
        return import_arrow(pa.array(values, from_pandas=True))
    except MemoryError as error:
        raise host_shortage(error) from None
    except OverflowError:
        raise InputError(
            "it has an integer that does not fit int64. Pass a NumPy array of uint64, or text."
        ) from None
    except (pa.ArrowException, TypeError, UnicodeError) as error:
        raise MixedValuesError(
            f"its values are not all of one type that risq reads: {error}. A column of this "
            "argument must be all strings, all numbers or all times."
        ) from None


def _from_numpy(array: np.ndarray[Any, Any]) -> Handle:
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported. Convert complex numbers to real ones.")
    if array.dtype.kind not in "biufMOTU":
        raise InputError(f"it holds {array.dtype}. Convert it to real numbers, times or text.")
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if array.dtype.kind in "biuf" and not np.ma.is_masked(array):
        counts_in_items = all(stride % array.itemsize == 0 for stride in array.strides)
        return import_dlpack(np.asarray(array) if counts_in_items else np.array(array))
    if array.ndim == 2:
        return _from_columns([(f"x{i}", column) for i, column in enumerate(array.T)])
    if array.dtype.kind == "M" and np.datetime_data(array.dtype)[0] not in _ARROW_TIME_UNITS:
        is_coarse = np.can_cast(array.dtype, "datetime64[s]")
        array = array.astype("datetime64[s]" if is_coarse else "datetime64[ns]")
    return _through_pyarrow(array.astype(object) if array.dtype.kind == "T" else array)


def _stacked(rows: Any) -> np.ndarray[Any, Any]:
    try:
        return np.asarray(rows)
    except ValueError:
        raise InputError("the rows are not all of one length") from None


def _from_array(data: Any) -> Handle:
    if isinstance(data, Owner):
        return data._handle if data._kind == "frame" else one_column(data._handle)
    if is_from(data, "pandas", "Series", "Index"):
        if is_from(data.dtype, "pandas", "SparseDtype"):
            return _from_numpy(np.asarray(data.array.to_dense()))
        is_plain = isinstance(data.dtype, np.dtype) and data.dtype.kind in "biuf"
        return _from_numpy(data.to_numpy()) if is_plain else _through_pyarrow(data)
    if isinstance(data, np.ndarray):
        return _from_numpy(data)
    if speaks_arrow(data):
        return import_arrow(data)
    if hasattr(data, "__dlpack__"):
        return import_dlpack(data)
    if isinstance(data, range) and data[_MOST_ROWS:]:
        raise InputError(f"a column holds from 0 to 2^31 - 1 rows, and {data} has more")
    if isinstance(data, list | tuple | range) and not (data and np.ndim(data[0])):
        return _through_pyarrow(data)
    if isinstance(data, list | tuple) or hasattr(data, "__array__"):
        return _from_numpy(_stacked(data))
    raise InputError(f"expected a table or an array, not {type(data).__name__}{_way_to_rows(data)}")


def _way_to_rows(data: object) -> str:
    if is_from(data, "polars", "LazyFrame"):
        return ". Call its collect() first."
    is_path = isinstance(data, os.PathLike) or (isinstance(data, str) and os.path.isfile(data))
    return ". Read the file with risq.read(path)." if is_path else ""


def as_column(data: object, what: str) -> Handle:
    with blaming(what):
        frame = as_frame(data)
        if (width := lib.risq_frame_width(frame)) != 1:
            raise InputError(f"expected one column, not {width}")
    return column_at(frame, 0)


def _with_pandas_nulls(data: Any) -> object:
    """Among floats, pandas has no null but NaN."""
    if not is_from(data, "pandas", "Series") or data.dtype not in (np.float32, np.float64):
        return data
    import pyarrow as pa

    return pa.array(data, from_pandas=True) if data.hasnans else data


def as_kept_column(data: object, what: str) -> Handle:
    """For values that may leave risq again. What only computes takes NaN for null anyway."""
    return as_column(_with_pandas_nulls(data), what)


def as_kept_frame(data: object) -> Handle:
    return as_frame(_with_pandas_nulls(data), read=as_kept_column)


def is_constant(data: object) -> bool:
    if hasattr(data, "ndim"):
        return bool(data.ndim == 0)
    is_array = isinstance(data, Iterable) or speaks_arrow(data) or hasattr(data, "__dlpack__")
    return isinstance(data, str | bytes) or not is_array


def as_constant(value: Any, what: str) -> Handle:
    """A column of one row."""
    if not is_constant(value):
        raise InputError(f"{what} must be a single value, not {type(value).__name__}")
    return as_column(value.reshape(1) if hasattr(value, "reshape") else [value], what)


def _from_columns(named: list[tuple[str, Any]], read: ColumnReader = as_column) -> Handle:
    """If some are on a GPU, the rest join them."""
    columns = [read(values, f'column "{name}"') for name, values in named]
    devices = {lib.risq_column_device(column) for column in columns}
    if len(devices) > 1:
        columns = [moved(column, max(devices)) for column in columns]
    return assemble((name for name, _ in named), columns)


def is_sparse(data: object) -> bool:
    in_scipy = is_from(data, "scipy.sparse", "sparray", "spmatrix")
    return in_scipy or is_from(data, "cupyx.scipy.sparse", "spmatrix")


def as_frame(data: object, needs: Needs | None = None, read: ColumnReader = as_column) -> Handle:
    """`read` converts each column of a table that can be taken apart."""
    if is_sparse(data):
        raise InputError("only a model's X may be sparse. Convert this with toarray().")
    named = _named_columns(data)
    if named is None:
        return _from_array(data)
    # With a column missing, C is given them all, so that it can suggest the nearest name.
    if needs and set(needs.required) <= {name for name, _ in named}:
        required = set(needs.required)
        named = [pair for pair in named if pair[0] in required or needs.optional(pair[0])] or named
    return _from_columns(named, read)


def frame_of(data: object, what: str) -> Handle:
    with blaming(what):
        return as_frame(data)


def optional_frame(data: object, what: str) -> Handle:
    return ffi.NULL if data is None else frame_of(data, what)


def optional_column(data: object, what: str) -> Handle:
    return ffi.NULL if data is None else as_column(data, what)
