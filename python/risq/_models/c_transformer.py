"""Tables on their way to a C transformer and back, and questions to a fitted one."""

import dataclasses
import functools
import math
import numbers
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from risq._frames.arrays import array_like
from risq._frames.convert import Needs, has_names, is_from, is_sparse
from risq._frames.handles import columns_of, names_of
from risq._models.examples import Examples
from risq._models.table import Table, empty_error
from risq._native import (
    Handle,
    create,
    encode_all,
    ffi,
    lib,
    listed,
    listed_texts,
    new_struct,
    receiving,
)
from risq._quoting import counted
from risq.errors import InputError
from risq.frame import Column, Frame

Columns: TypeAlias = str | Iterable[str] | Iterable[int] | None

_SORTS = {
    "numbers": lambda kind: kind <= lib.RISQ_FLOAT64,
    "text": lambda kind: kind == lib.RISQ_TEXT,
}


@dataclasses.dataclass(frozen=True, eq=False)
class Treatment:
    """Holds what a risq_treatment points to."""

    columns: list[str] | None = None
    categories: list[Handle] | None = None
    dropped: list[Handle] | None = None
    folds: Handle = dataclasses.field(default_factory=lambda: ffi.NULL)

    @functools.cached_property
    def _names(self) -> list[Handle] | None:
        return None if self.columns is None else encode_all(self.columns, "a column's name")

    @functools.cached_property
    def _fields(self) -> dict[str, Handle]:
        lists = {"columns": self._names, "categories": self.categories, "dropped": self.dropped}
        given = {name: items for name, items in lists.items() if items is not None}
        if len(counts := {len(items) for items in given.values()}) > 1:
            lengths = ", ".join(f"{len(items)} for {name}" for name, items in given.items())
            raise InputError(
                f"Shape mismatch: each feature needs one item, and there are {lengths}"
            )
        arrays = {
            name: ffi.new("char *[]" if name == "columns" else "risq_column *[]", items)
            for name, items in given.items()
        }
        return {"count": max(counts, default=0), "folds": self.folds, **arrays}

    @functools.cached_property
    def struct(self) -> Handle:
        return new_struct("risq_treatment", **self._fields)


def is_missing(value: Any) -> bool:
    """None, NaN or pandas' NA."""
    is_nan = isinstance(value, numbers.Real) and math.isnan(value)
    return value is None or is_nan or value is getattr(sys.modules.get("pandas"), "NA", None)


def table_of(X: Any, needs: Needs | None = None) -> Table:
    if is_sparse(X):
        raise InputError(
            "X is sparse, and dense data is required. Convert it with toarray(), or give the "
            "OneHotEncoder that made it sparse_output=False."
        )
    if isinstance(X, list | tuple) and X and isinstance(X[0], list | tuple):
        # NumPy would make text of the numbers in rows that hold both.
        rows = np.array(X, dtype=object)
        return Table(rows if rows.ndim == 2 else X)
    return Table(X, needs=needs)


def table_to_fit(X: object) -> Table:
    table = table_of(X)
    shape = getattr(X, "shape", table.shape)
    for count, noun in zip(shape, ("sample", "feature"), strict=False):
        if count == 0:
            raise empty_error(noun, shape)
    return table


def _name_at(column: object, names: list[str]) -> str:
    if isinstance(column, str):
        return str(column)
    if isinstance(column, numbers.Integral) and not isinstance(column, bool):
        if -len(names) <= int(column) < len(names):
            return names[int(column)]
        raise InputError(
            f"columns has the place {column}, and X has {counted(len(names), 'column')}"
        )
    raise InputError(f"columns must hold names or places, not {column!r:.80}")


def choose(frame: Handle, columns: Columns) -> list[str] | None:
    """The names that a `columns` parameter stands for."""
    if columns is None:
        return None
    names = names_of(frame)
    if isinstance(columns, str) and columns in _SORTS:
        kinds = map(lib.risq_column_type, columns_of(frame))
        chosen = [name for name, kind in zip(names, kinds, strict=True) if _SORTS[columns](kind)]
    elif isinstance(columns, Iterable) and not isinstance(columns, str):
        chosen = [_name_at(column, names) for column in columns]
    else:
        raise InputError(
            f'columns must be a list of names or places, "numbers" or "text", not {columns!r:.80}'
        )
    if not chosen:
        raise InputError(f"columns={columns!r} chooses no column of X. Leave this step out.")
    return chosen


def fit(
    kind: str, options: Handle, examples: Examples, treatment: Treatment, transforms: bool
) -> tuple[Handle, Handle | None]:
    arguments = kind.encode(), options, examples.struct, treatment.struct
    if not transforms:
        return create("transformer", lib.risq_transformer_fit, *arguments, main=True), None
    with receiving("transformer") as (place, fitted):
        result = create("frame", lib.risq_transformer_fit_transform, *arguments, place, main=True)
    return fitted[0], result


def output_names(
    transformer: Handle, known: list[str] | None, given: Iterable[str] | None
) -> NDArray[Any]:
    """`known` are the inputs' names, unless they had none."""
    if given is None:
        return np.array(listed_texts(lib.risq_transformer_outputs, transformer), dtype=object)
    inputs = [str(name) for name in given]
    if known is not None and inputs != known:
        raise InputError("input_features is not equal to feature_names_in_")
    if len(inputs) != (width := len(listed(lib.risq_transformer_inputs, transformer))):
        raise InputError(
            f"input_features should have length equal to number of features ({width}), "
            f"got {len(inputs)}"
        )
    encoded = encode_all(inputs, "a feature's name")
    made = create("column", lib.risq_transformer_name_outputs, transformer, encoded)
    return np.array(Column._wrap(made).to_numpy(), dtype=object)


def attribute(transformer: Handle, name: str, feature: int) -> dict[str, NDArray[Any]]:
    found = create("frame", lib.risq_transformer_attribute, transformer, name.encode(), feature)
    table = Frame._wrap(found)
    return {column: np.array(table[column].to_numpy()) for column in table.columns}


def as_sparse(transformer: Handle, frame: Handle) -> Any:
    """The transformed host frame as SciPy's CSR, of the class that scikit-learn would give."""
    from scipy import sparse
    from sklearn import get_config

    function = lib.risq_transformer_transform_sparse
    with receiving("column") as (one, starts), receiving("column") as (other, columns):
        values = create("column", function, transformer, frame, one, other, main=True)
    parts = tuple(array_like(None, Column._wrap(part)) for part in (values, *columns, *starts))
    shape = lib.risq_frame_rows(frame), len(listed(lib.risq_transformer_outputs, transformer))
    wants_array = get_config().get("sparse_interface") == "sparray"
    return (sparse.csr_array if wants_array else sparse.csr_matrix)(parts, shape=shape)


def _as_objects(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    matrix = np.empty((len(columns[0]), len(columns)), dtype=object)
    for place, column in enumerate(columns):
        matrix[:, place] = column
    return matrix


def _library_of(X: object) -> str:
    if is_from(X, "pandas", "DataFrame"):
        return "pandas"
    if is_from(X, "polars", "DataFrame"):
        return "polars"
    return "pyarrow" if is_from(X, "pyarrow", "Table", "RecordBatch") else "risq"


def present(X: Any, result: Handle, container: str, keeps_table: bool) -> Any:
    """A result in the form that suits X. `container` is as scikit-learn's set_output has it."""
    frame = Frame._wrap(result)
    if container == "default" and (isinstance(X, Frame) or (keeps_table and has_names(X))):
        container = _library_of(X)
    if container == "pandas":
        table = frame.to_pandas()
        return table.set_axis(X.index) if _library_of(X) == "pandas" and frame.columns else table
    if container == "polars":
        return frame.to_polars()
    if container == "pyarrow":
        return frame._plain_table()
    if container == "risq":
        return frame
    if all(map(_SORTS["numbers"], map(lib.risq_column_type, columns_of(result)))):
        return array_like(X, frame)
    return (
        _as_objects([frame[name].to_numpy() for name in frame]) if frame.device == "cpu" else frame
    )
