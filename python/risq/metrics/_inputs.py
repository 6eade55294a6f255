"""What the metrics share: reading labels of any type, and asking C for a value."""

from typing import Any, NamedTuple

import numpy as np

from risq._frames.convert import as_column, optional_column
from risq._frames.handles import column_at, one_column
from risq._models.classes import find_classes
from risq._native import Handle, call, create, ffi, lib
from risq._warnings import warn
from risq.errors import InputError, blaming
from risq.frame import Column, Frame


def warn_undefined(message: str) -> None:
    from sklearn.exceptions import UndefinedMetricWarning

    warn(message, UndefinedMetricWarning)


def values_of(column: Handle) -> list[Any]:
    return list(Column._wrap(column).to_numpy().tolist())


def weights_of(sample_weight: object) -> Handle:
    return optional_column(sample_weight, "sample_weight")


class Labels(NamedTuple):
    """Each row's number among the classes, which ascend."""

    numbers: Handle
    classes: list[Any]

    @classmethod
    def of(cls, y_true: object, labels: object = None) -> "Labels":
        """`labels` lists the classes, if y_true may lack some."""
        column = as_column(y_true, "y_true")
        if labels is None:
            numbers, classes = find_classes(column)
            if not lib.risq_column_rows(classes):
                raise InputError("y_true has no rows with a label")
            return cls(numbers, values_of(classes))
        listed = as_column(labels, "labels")
        _, classes = find_classes(listed)
        if values_of(classes) != values_of(listed):
            raise InputError("labels must be distinct and ascending, as the scores' columns are")
        with blaming("y_true has a value that is not in labels"):
            numbers = create("column", lib.risq_classes_match, column, classes)
        return cls(numbers, values_of(classes))

    @property
    def are_usual(self) -> bool:
        """Whether it goes without saying that 1 is the positive class."""
        return set(self.classes) <= {0, 1} or set(self.classes) <= {-1, 1}

    def two(self) -> "Labels":
        if len(self.classes) > 2:
            raise InputError(
                f"y_true has {len(self.classes)} classes, and this metric is for two. For one "
                "class against the rest, pass y_true == that class."
            )
        return self

    def marking(self, pos_label: object) -> Handle:
        """1 for that class and 0 for the others."""
        if pos_label is None and not self.are_usual:
            raise InputError(
                f"y_true takes the values {self.classes!r:.200} and pos_label is not specified. "
                "Pass pos_label, or make y_true 0 and 1."
            )
        positive = 1 if pos_label is None else pos_label
        number = self.classes.index(positive) if positive in self.classes else -1
        if number < 0 and len(self.classes) > 1:
            raise unknown_positive(positive, self.classes)
        if number == 1 and len(self.classes) == 2:
            return self.numbers
        # An expression keeps a null, which a Column's == would make false.
        marks = Frame._wrap(one_column(self.numbers)).select(x0=f"x0 == {number}")
        return column_at(marks._handle, 0)


def unknown_positive(pos_label: object, classes: list[Any]) -> InputError:
    return InputError(
        f"pos_label={pos_label!r:.80} is not a valid label. It should be one of {classes!r:.200}"
    )


def compute(metric: int, labels: Handle, scores: Handle, weights: Handle) -> float:
    """`scores` is a frame. A metric of an order is NaN if a class has no rows."""
    value = ffi.new("double *")
    call(lib.risq_metric_compute_many, [metric], 1, labels, scores, weights, value, main=True)
    return float(value[0])


def mean_of(values: list[float], weights: list[float] | None = None) -> float:
    """Of a metric over outputs or classes."""
    return float(lib.risq_metric_average(values, weights or ffi.NULL, len(values)))


def count_classes(labels: Handle, predicted: Handle, weights: Handle, classes: Handle) -> Handle:
    """An array of risq_class_count."""
    counts = ffi.new("risq_class_count[]", lib.risq_column_rows(classes))
    call(lib.risq_classes_count, labels, predicted, weights, classes, counts, main=True)
    return counts


def class_weights(numbers: Handle, weights: Handle, count: int = 2) -> list[float]:
    """The weight of each of so many classes."""
    classes = as_column(np.arange(count), "classes")
    return [each.labelled for each in count_classes(numbers, numbers, weights, classes)]
