"""The X of a model, dense, sparse or with categories, and how it is matched to its features."""

import copy
import math
from collections.abc import Collection
from typing import Any, Self

import numpy as np

from risq._frames.convert import Needs, as_column, as_frame, has_names, is_from, is_sparse
from risq._frames.handles import are_places, assemble, columns_of, names_of
from risq._models.c_model import Wanted
from risq._models.orders import Orders
from risq._native import Handle, create, encode_all, ffi, lib
from risq.errors import InputError, blaming
from risq.frame import Column


def as_text(column: Handle, what: str) -> Handle:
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


def _texts_of(categories: Any) -> list[str]:
    return [_category_text(category) for category in categories.tolist()]


def _as_codes(text: Handle, categories: Any, what: str) -> Handle:
    import pyarrow as pa
    import pyarrow.compute as pc

    known = pa.array(_texts_of(categories), pa.large_string())
    return as_column(pc.index_in(Column._wrap(text).to_arrow(), value_set=known), what)


def _as_feature(values: Any, what: str) -> Handle:
    """A categorical column becomes text, whatever its categories are."""
    if _is_categorical(values):
        coded = getattr(values, "array", values)
        if coded.categories.dtype.kind not in "iu" and coded.categories.inferred_type != "string":
            coded = coded.rename_categories(_texts_of(coded.categories))
        return as_text(as_column(coded, what), what)
    if is_from(getattr(values, "type", None), "pyarrow", "DictionaryType"):
        return as_text(as_column(values, what), what)
    return as_column(values, what)


def _from_sparse(matrix: Any, absent: float) -> Handle:
    rows = matrix.tocsr()
    parts = [as_column(part, "X") for part in (rows.indptr, rows.indices, rows.data)]
    return create("frame", lib.risq_frame_from_csr, *parts, rows.shape[1], ffi.NULL, absent)


def _require_order(given: list[str], names: list[str]) -> None:
    """A missing column is left to the engine, which suggests a name."""
    if given == names or not set(names) <= set(given):
        return
    known = set(names)
    extra = [name for name in given if name not in known]
    misplaced = [name for name, usual in zip(given, names, strict=False) if name != usual]
    fault = f"also has {extra!r:.200}" if extra else f"has {misplaced!r:.200} in other places"
    raise InputError(
        f"SHAP values are in the order of the model's features, and X {fault}. "
        f"Give it just these columns, in this order: {names!r:.400}"
    )


def empty_error(noun: str, shape: Collection[int]) -> InputError:
    return InputError(f"X has 0 {noun}(s) (shape={tuple(shape)}) while a minimum of 1 is required.")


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
        self.is_array = not self.is_sparse and not self.has_names
        """It stays so when it is given names."""
        self.categorised: frozenset[int] = frozenset()
        """The places of the numbers that `categorise` has made text."""
        self._categories: list[Any] = []
        """For each column that was read by itself, its categories in pandas or None."""
        self.frame = _from_sparse(X, absent) if self.is_sparse else as_frame(X, needs, self._read)

    def _read(self, values: Any, what: str) -> Handle:
        self._categories.append(values.dtype.categories if _is_categorical(values) else None)
        return _as_feature(values, what)

    @property
    def _has_categoricals(self) -> bool:
        return any(categories is not None for categories in self._categories)

    def orders_for(self, names: list[str]) -> Orders:
        """Of its pandas categoricals, by their places among a model's features."""
        if not self._has_categoricals:
            return {}
        own = names_of(self.frame)
        places = {name: place for place, name in enumerate(names)}
        is_by_name = self.has_names and places.keys() <= set(own)
        return {
            places[name] if is_by_name else place: _texts_of(categories)
            for place, (name, categories) in enumerate(zip(own, self._categories, strict=False))
            if categories is not None and (name in places or not is_by_name)
        }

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
        types = list(map(lib.risq_column_type, columns_of(self.frame)))
        self.categorised |= {place for place in places if types[place] != lib.RISQ_TEXT}
        columns = [
            as_text(column, f'column "{names[place]}"') if place in places else column
            for place, column in enumerate(columns_of(self.frame))
        ]
        self.frame = assemble(names, columns)

    def _with_codes(self) -> Self:
        """With each pandas categorical as its codes. The frame may hold only some of its rows."""
        if not self._has_categoricals:
            return self
        names, columns = names_of(self.frame), columns_of(self.frame)
        for place, categories in enumerate(self._categories):
            if categories is not None:
                columns[place] = _as_codes(columns[place], categories, names[place])
        coded = copy.copy(self)
        coded.frame = assemble(names, columns)
        return coded

    def frame_for(
        self,
        wanted: Wanted,
        reader: str = "the model",
        by_name: bool = True,
        in_order: bool = False,
    ) -> Handle:
        """Matched to a model's features: by name if both sides have names, and else by place.

        `in_order` is for a result with a column a feature, which people match to X by place.
        """
        names = wanted.names
        if wanted.has_codes:
            return self._with_codes().frame_for(Wanted(names), reader, by_name, in_order)
        by_name = by_name and self.has_names
        if by_name and (not are_places(names) or set(names) <= set(names_of(self.frame))):
            if in_order:
                _require_order(names_of(self.frame), names)
            return self.frame
        if self.shape[1] != len(names):
            raise InputError(
                f"X has {self.shape[1]} features, but {reader} is expecting {len(names)} features "
                "as input"
            )
        return self.frame_named(names)
