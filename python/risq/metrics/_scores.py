"""Scores and probabilities against classes, as one number."""

import math
from typing import Any

import numpy as np

from risq._arguments import meaning_of, one_of, real_number
from risq._frames.convert import as_column, frame_of
from risq._frames.handles import columns_of, one_column
from risq._native import Handle, call, ffi, lib, operation
from risq._quoting import counted
from risq.errors import InputError
from risq.metrics._inputs import Labels, class_weights, compute, mean_of, warn_undefined, weights_of

_ONE_CLASS = "Only one class is present in y_true. {} is not defined in that case."


def _require_column_each(found: Labels, scores: Handle) -> int:
    """The number of classes. Of two, the second's column is enough."""
    classes, width = len(found.classes), lib.risq_frame_width(scores)
    if classes == 1:
        raise InputError(
            f"y_true contains only one label ({found.classes[0]!r:.80}). Pass labels to list "
            "all the classes."
        )
    if width != classes and (classes, width) != (2, 1):
        raise InputError(
            f"y_true has {counted(classes, 'class')}, and the scores have "
            f"{counted(width, 'column')}. Give a column for each class, and pass labels if y_true "
            "lacks some."
        )
    return classes


def _order(name: str, metric: int, marks: Handle, scores: Handle, weights: Handle) -> float:
    if math.isnan(value := compute(metric, marks, one_column(scores), weights)):
        warn_undefined(_ONE_CLASS.format(name))
    return value


def _greater_marked(found: Labels, pos_label: object = None) -> Handle:
    return found.two().numbers if pos_label is None else found.two().marking(pos_label)


def _area(marks: Handle, scores: Handle, weights: Handle) -> float:
    return _order("ROC AUC score", lib.RISQ_AUC, marks, scores, weights)


def _precision(marks: Handle, scores: Handle, weights: Handle) -> float:
    if not math.isnan(
        value := compute(lib.RISQ_AVERAGE_PRECISION, marks, one_column(scores), weights)
    ):
        return value
    if class_weights(marks, weights)[1] > 0:
        return 1.0
    warn_undefined("No positive class found in y_true, recall is set to one for all thresholds.")
    return 0.0


def _against_the_rest(
    judge: Any, found: Labels, scores: Handle, weights: Handle, average: str | None
) -> Any:
    one_of(average, "average, for several classes,", ["macro", "weighted", None])
    count = _require_column_each(found, scores)
    sizes = class_weights(found.numbers, weights, count) if average == "weighted" else [1.0] * count
    values = [
        judge(found.marking(each), column, weights) if size else 0.0
        for each, column, size in zip(found.classes, columns_of(scores), sizes, strict=True)
    ]
    if average is None:
        return np.array(values)
    return mean_of(values, sizes)


def _require_average(average: object) -> None:
    """For two classes they all give the same."""
    one_of(average, "average", ["macro", "weighted", "micro", "samples", None])


def roc_auc_score(
    y_true: object,
    y_score: object,
    *,
    average: str | None = "macro",
    sample_weight: object = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The area under the ROC curve. Of two classes, a higher score stands for the greater."""
    _require_average(average)
    allows_several = meaning_of(multi_class, "multi_class", {"raise": False, "ovr": True})
    with operation(device, n_jobs):
        found, scores = Labels.of(y_true, labels), frame_of(y_score, "y_score")
        weights = weights_of(sample_weight)
        if len(found.classes) > 2 or lib.risq_frame_width(scores) > 2:
            if not allows_several or max_fpr not in (None, 1):
                raise InputError("for three or more classes, pass multi_class='ovr' and no max_fpr")
            return _against_the_rest(_area, found, scores, weights, average)
        column = as_column(y_score, "y_score")
        if max_fpr is None:
            return _area(found.numbers, column, weights)
        value, most = ffi.new("double *"), real_number(max_fpr, "max_fpr")
        call(lib.risq_partial_auc, found.numbers, column, weights, most, value, main=True)
    if math.isnan(value[0]):
        warn_undefined(_ONE_CLASS.format("ROC AUC score"))
    return float(value[0])


def average_precision_score(
    y_true: object,
    y_score: object,
    *,
    average: str | None = "macro",
    pos_label: object = 1,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The sum of each step in recall times its precision."""
    _require_average(average)
    with operation(device, n_jobs):
        found, weights = Labels.of(y_true), weights_of(sample_weight)
        if len(found.classes) <= 2:
            return _precision(found.marking(pos_label), as_column(y_score, "y_score"), weights)
        if pos_label != 1:
            raise InputError("pos_label is for two classes. For more, leave it at 1.")
        return _against_the_rest(_precision, found, frame_of(y_score, "y_score"), weights, average)


def gini_score(
    y_true: object,
    y_score: object,
    *,
    pos_label: object = None,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """2 AUC - 1. A higher score stands for `pos_label`, by default the greater class."""
    with operation(device, n_jobs):
        marks, scores = _greater_marked(Labels.of(y_true), pos_label), as_column(y_score, "y_score")
        return _order("Gini", lib.RISQ_GINI, marks, scores, weights_of(sample_weight))


def ks_score(
    y_true: object,
    y_score: object,
    *,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The widest gap between the two classes' distributions of scores."""
    with operation(device, n_jobs):
        marks, scores = _greater_marked(Labels.of(y_true)), as_column(y_score, "y_score")
        return _order("KS", lib.RISQ_KS, marks, scores, weights_of(sample_weight))


def log_loss(
    y_true: object,
    y_proba: object,
    *,
    normalize: bool = True,
    sample_weight: object = None,
    labels: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The mean negative log-likelihood, or without `normalize` the sum.

    `y_proba` is predict_proba's matrix, or the probability of the greater of two classes.
    """
    with operation(device, n_jobs):
        found, scores = Labels.of(y_true, labels), frame_of(y_proba, "y_proba")
        count, weights = _require_column_each(found, scores), weights_of(sample_weight)
        mean = compute(lib.RISQ_LOG_LOSS, found.numbers, scores, weights)
        return mean if normalize else mean * math.fsum(class_weights(found.numbers, weights, count))


def brier_score_loss(
    y_true: object,
    y_proba: object,
    *,
    sample_weight: object = None,
    pos_label: object = None,
    labels: object = None,
    scale_by_half: bool | str = "auto",
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The mean squared error of the probabilities, summed over classes and by default halved for
    two. `y_proba` is predict_proba's matrix, or the probability of `pos_label`."""
    if scale_by_half not in ("auto", True, False):
        raise InputError(f"scale_by_half must be 'auto', True or False, not {scale_by_half!r:.80}")
    with operation(device, n_jobs):
        found, scores = Labels.of(y_true, labels), frame_of(y_proba, "y_proba")
        if (width := lib.risq_frame_width(scores)) > 1:
            _require_column_each(found, scores)
            marks = found.numbers
        elif pos_label is None and not found.are_usual and not isinstance(found.classes[0], str):
            marks = found.two().marking(found.classes[-1])
        else:
            marks = found.two().marking(pos_label)
        value = compute(lib.RISQ_BRIER, marks, scores, weights_of(sample_weight))
    whole = value if width > 2 else 2 * value
    return whole / 2 if (width <= 2 if scale_by_half == "auto" else scale_by_half) else whole
