"""The X of a model, dense, sparse or with categories, and how it is matched to its features."""

import copy
import math
from collections.abc import Collection
from typing import Any, Self

import numpy as np

from risq._convert import (
    Needs,
    are_places,
    as_column,
    as_frame,
    assemble,
    columns_of,
    has_names,
    is_from,
    is_sparse,
    names_of,
)
from risq._model import Wanted
from risq._native import Handle, create, encode_all, ffi, lib
from risq.errors import InputError, blaming
from risq.frame import Column


def _as_text(column: Handle, what: str) -> Handle:
    if lib.risq_column_type(column) == lib.RISQ_TEXT:
        return column
    with blaming(what):
        return create("column", lib.risq_column_as_text, column)


def _category_text(category: object) -> str:
    """As C writes whole numbers, so that 7, 7.0 and "7" are one category."""
    is_whole = isinstance(category, bool | float) and float(category).is_integer()
    return str(int(category) if is_whole else category)  # type: ignore[call-overload]


def _is_categorical(values: object) -> bool:
    return is_from(getattr(values, "dtype", None), "pandas", "CategoricalDtype")


def _as_codes(text: Handle, categories: Any, what: str) -> Handle:
    import pyarrow as pa
    import pyarrow.compute as pc

    known = pa.array([_category_text(category) for category in categories], pa.large_string())
    return as_column(pc.index_in(Column._wrap(text).to_arrow(), value_set=known), what)


def _as_feature(values: Any, what: str) -> Handle:
    """A categorical column becomes text, whatever its categories are."""
    if _is_categorical(values):
        coded = getattr(values, "array", values)
        if coded.categories.dtype.kind not in "iu" and coded.categories.inferred_type != "string":
            coded = coded.rename_categories([_category_text(each) for each in coded.categories])
        return _as_text(as_column(coded, what), what)
    if is_from(getattr(values, "type", None), "pyarrow", "DictionaryType"):
        return _as_text(as_column(values, what), what)
    return as_column(values, what)


def _from_sparse(matrix: Any, absent: float) -> Handle:
    rows = matrix.tocsr()
    parts = [as_column(part, "X") for part in (rows.indptr, rows.indices, rows.data)]
    return create("frame", lib.risq_frame_from_csr, *parts, rows.shape[1], ffi.NULL, absent)


class Table:
    """The X of a fit or a prediction, as a C frame."""

    def __init__(self, X: Any, absent: float = math.nan, needs: Needs | None = None) -> None:
        """`absent` is what a sparse matrix holds where it stores nothing: NaN or 0."""
        is_flat_list = isinstance(X, list | tuple) and X and np.ndim(X[0]) == 0
        if is_flat_list or getattr(X, "ndim", 2) == 1:
            raise InputError(
                "X has one dimension and needs two. Reshape your data to rows and columns."
            )
        self.source = X
        self.absent = absent
        self.is_sparse = is_sparse(X)
        self.has_names = not self.is_sparse and has_names(X)
        self.frame = _from_sparse(X, absent) if self.is_sparse else as_frame(X, needs, _as_feature)

    @property
    def shape(self) -> tuple[int, int]:
        return lib.risq_frame_rows(self.frame), lib.risq_frame_width(self.frame)

    def frame_named(self, names: list[str]) -> Handle:
        if names == names_of(self.frame):
            return self.frame
        return create(
            "frame", lib.risq_frame_rename, self.frame, encode_all(names, "a feature's name")
        )

    def categorise(self, places: Collection[int]) -> None:
        if self.is_sparse:
            raise InputError("a sparse matrix cannot hold categories. Make it dense.")
        names = names_of(self.frame)
        columns = [
            _as_text(column, f'column "{names[place]}"') if place in places else column
            for place, column in enumerate(columns_of(self.frame))
        ]
        self.frame = assemble(names, columns)

    def _with_codes(self) -> Self:
        """With each pandas categorical as its codes. The frame may hold only some of its rows."""
        if not is_from(self.source, "pandas", "DataFrame"):
            return self
        names, columns = names_of(self.frame), columns_of(self.frame)
        given = [str(name) for name in self.source]
        for place, name in enumerate(names):
            empty = self.source.iloc[:0, place if len(given) == len(names) else given.index(name)]
            if _is_categorical(empty):
                columns[place] = _as_codes(columns[place], empty.cat.categories, name)
        coded = copy.copy(self)
        coded.frame = assemble(names, columns)
        return coded

    def frame_for(self, wanted: Wanted, reader: str = "the model", by_name: bool = True) -> Handle:
        """Matched to a model's features: by name if both sides have names, and else by place."""
        names = wanted.names
        if wanted.has_codes:
            return self._with_codes().frame_for(Wanted(names), reader, by_name)
        by_name = by_name and self.has_names
        if by_name and (not are_places(names) or set(names) <= set(names_of(self.frame))):
            return self.frame
        if self.shape[1] != len(names):
            raise InputError(
                f"X has {self.shape[1]} features, but {reader} is expecting {len(names)} features "
                "as input"
            )
        return self.frame_named(names)
