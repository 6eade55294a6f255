"""What a model learns from: features, and the labels and weights that go with them."""

import dataclasses
import functools
from typing import Any, Self

from risq._frames.arrays import array_like
from risq._frames.convert import optional_column, optional_frame
from risq._frames.handles import moved
from risq._native import Handle, ffi, lib, new_struct
from risq._warnings import warn
from risq.errors import InputError
from risq.frame import Column, Frame


def require_labels(y: object) -> None:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None")


def warn_of_column_vector(y: object) -> None:
    """As scikit-learn does. A Frame of one column is risq's own way to pass labels."""
    if tuple(getattr(y, "shape", ())[1:]) == (1,) and not isinstance(y, Frame):
        from sklearn.exceptions import DataConversionWarning

        warn(
            "A column-vector y was passed when a 1d array was expected. Give y the shape (rows,), "
            "as ravel() does.",
            DataConversionWarning,
        )


@dataclasses.dataclass(frozen=True, eq=False)
class Examples:
    """Holds what a risq_examples points to."""

    features: Handle
    labels: Handle = dataclasses.field(default_factory=lambda: ffi.NULL)
    weights: Handle = dataclasses.field(default_factory=lambda: ffi.NULL)
    base_margin: Handle = dataclasses.field(default_factory=lambda: ffi.NULL)
    bins: Handle = dataclasses.field(default_factory=lambda: ffi.NULL)
    classes: Handle = dataclasses.field(default_factory=lambda: ffi.NULL)

    @classmethod
    def of(cls, features: Handle, y: object, weights: object, base_margin: object = None) -> Self:
        return cls(
            features,
            optional_column(y, "y"),
            optional_column(weights, "sample_weight"),
            optional_frame(base_margin, "base_margin"),
        )

    @functools.cached_property
    def struct(self) -> Handle:
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return new_struct("risq_examples", **fields)

    def shown(self, column: Handle, source: object) -> Any:
        """Its labels or weights for a user's function, as the kind of array that `source` is."""
        if not column:
            return None
        there = moved(column, lib.risq_frame_device(self.features))
        return array_like(source, Column._wrap(there), is_shared=True)


def by_row(values: Any, rows: int, what: str) -> Handle:
    """A frame of a column an output. The outputs of each row may also come flat, row after row."""
    if hasattr(values, "reshape") and rows and len(values) > rows and len(values) % rows == 0:
        values = values.reshape(rows, -1)
    return optional_frame(values, what)
