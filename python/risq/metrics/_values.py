"""Predicted numbers against the true ones, for one output or several."""

import math
from typing import Any

import numpy as np

from risq._arguments import one_of
from risq._frames.convert import as_column, frame_of
from risq._frames.handles import columns_of, one_column
from risq._native import Handle, call, ffi, lib, operation
from risq._quoting import counted
from risq.errors import InputError
from risq.metrics._inputs import compute, mean_of, values_of, warn_undefined, weights_of


class _Outputs:
    def __init__(self, y_true: object, y_pred: object, sample_weight: object) -> None:
        self.labels, self.predicted = frame_of(y_true, "y_true"), frame_of(y_pred, "y_pred")
        self.weights = weights_of(sample_weight)
        widths = [lib.risq_frame_width(each) for each in (self.labels, self.predicted)]
        if widths[0] != widths[1] or not widths[0]:
            raise InputError(
                f"y_true has {counted(widths[0], 'output')}, and y_pred has {widths[1]}"
            )

    def values(self, metric: int) -> list[float]:
        return [
            compute(metric, labels, one_column(predicted), self.weights)
            for labels, predicted in zip(
                columns_of(self.labels), columns_of(self.predicted), strict=True
            )
        ]

    def _variance(self, labels: Handle) -> float:
        value = ffi.new("double *")
        call(lib.risq_label_variance, labels, self.weights, value)
        return float(value[0])

    def variances(self) -> list[float]:
        return [self._variance(labels) for labels in columns_of(self.labels)]


def _combined(values: list[float], multioutput: object, *other_ways: str) -> Any:
    if isinstance(multioutput, str):
        one_of(multioutput, "multioutput", ["raw_values", "uniform_average", *other_ways])
        return np.array(values) if multioutput == "raw_values" else mean_of(values)
    weights = values_of(as_column(multioutput, "multioutput"))
    if len(weights) != len(values) or isinstance(weights[0], str) or not sum(weights):
        raise InputError(
            f"multioutput must have a weight for each of the {len(values)} outputs, not all 0"
        )
    return mean_of(values, weights)


def r2_score(
    y_true: object,
    y_pred: object,
    *,
    sample_weight: object = None,
    multioutput: object = "uniform_average",
    force_finite: bool = True,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """1 less the mean squared error over the variance of y_true.

    For a constant y_true it is 1 if that is predicted exactly and else 0, or without
    `force_finite` NaN and minus infinity.
    """
    by_variance = isinstance(multioutput, str) and multioutput == "variance_weighted"
    with operation(device, n_jobs):
        outputs = _Outputs(y_true, y_pred, sample_weight)
        values = outputs.values(lib.RISQ_R2)
        variances = outputs.variances() if by_variance or not force_finite else []
    if lib.risq_frame_rows(outputs.labels) < 2:
        warn_undefined("R^2 score is not well-defined with less than two samples.")
        return math.nan
    if not force_finite:
        values = [
            value if variance else math.nan if value else -math.inf
            for value, variance in zip(values, variances, strict=True)
        ]
    if by_variance and any(variances):
        return mean_of(values, variances)
    return _combined(values, multioutput, "variance_weighted")


def mean_squared_error(
    y_true: object,
    y_pred: object,
    *,
    sample_weight: object = None,
    multioutput: object = "uniform_average",
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The mean of the squared errors."""
    with operation(device, n_jobs):
        return _combined(_Outputs(y_true, y_pred, sample_weight).values(lib.RISQ_MSE), multioutput)


def root_mean_squared_error(
    y_true: object,
    y_pred: object,
    *,
    sample_weight: object = None,
    multioutput: object = "uniform_average",
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The root of each output's mean squared error."""
    with operation(device, n_jobs):
        return _combined(_Outputs(y_true, y_pred, sample_weight).values(lib.RISQ_RMSE), multioutput)


def mean_absolute_error(
    y_true: object,
    y_pred: object,
    *,
    sample_weight: object = None,
    multioutput: object = "uniform_average",
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The mean of the errors' magnitudes."""
    with operation(device, n_jobs):
        return _combined(_Outputs(y_true, y_pred, sample_weight).values(lib.RISQ_MAE), multioutput)
