"""Predicted classes against the true ones, which are whole numbers, times or text."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from risq._arguments import meaning_of
from risq._frames.convert import as_column
from risq._native import Handle, call, create, ffi, lib, operation
from risq._warnings import warn
from risq.errors import InputError
from risq.metrics._inputs import (
    count_classes,
    unknown_positive,
    values_of,
    warn_undefined,
    weights_of,
)

_AVERAGES = {
    "binary": lib.RISQ_AVERAGE_MICRO,
    "micro": lib.RISQ_AVERAGE_MICRO,
    "macro": lib.RISQ_AVERAGE_MACRO,
    "weighted": lib.RISQ_AVERAGE_WEIGHTED,
    None: None,
}
_NORMALIZATIONS = {
    None: lib.RISQ_NORMALIZE_NONE,
    "true": lib.RISQ_NORMALIZE_BY_LABEL,
    "pred": lib.RISQ_NORMALIZE_BY_PREDICTION,
    "all": lib.RISQ_NORMALIZE_BY_ALL,
}
_ILL_DEFINED = {
    lib.RISQ_PRECISION: ("Precision", "predicted"),
    lib.RISQ_RECALL: ("Recall", "true"),
    lib.RISQ_F1: ("F-score", "true nor predicted"),
}


def _read(y_true: object, y_pred: object, sample_weight: object) -> tuple[list[Handle], Handle]:
    """The three columns, and the classes that they hold."""
    pair = [as_column(y_true, "y_true"), as_column(y_pred, "y_pred")]
    return [*pair, weights_of(sample_weight)], create("column", lib.risq_classes_among, *pair)


def _counts(y_true: object, y_pred: object, sample_weight: object) -> Handle:
    (labels, predicted, weights), classes = _read(y_true, y_pred, sample_weight)
    return count_classes(labels, predicted, weights, classes)


def _score(counts: Handle, metric: int, average: int, undefined: float) -> float:
    return float(lib.risq_class_score(counts, len(counts), metric, average, undefined))


def accuracy_score(
    y_true: object,
    y_pred: object,
    *,
    normalize: bool = True,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The share of the rows that are predicted correctly or, without `normalize`, their weight."""
    with operation(device, n_jobs):
        counts = _counts(y_true, y_pred, sample_weight)
    if normalize:
        return _score(counts, lib.RISQ_RECALL, lib.RISQ_AVERAGE_MICRO, 0)
    return math.fsum(each.correct for each in counts)


def balanced_accuracy_score(
    y_true: object,
    y_pred: object,
    *,
    sample_weight: object = None,
    adjusted: bool = False,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The mean recall of the classes in y_true. If `adjusted`, chance scores 0."""
    with operation(device, n_jobs):
        counts = _counts(y_true, y_pred, sample_weight)
    present = sum(each.labelled > 0 for each in counts)
    if present < len(counts):
        warn("y_pred contains classes not in y_true")
    score = _score(counts, lib.RISQ_RECALL, lib.RISQ_AVERAGE_MACRO, math.nan)
    if not adjusted:
        return score
    return (score * present - 1) / (present - 1) if present > 1 else math.nan


def _binary_counts(columns: list[Handle], classes: Handle, pos_label: object) -> Handle:
    listed = values_of(classes)
    if len(listed) > 2:
        raise InputError(
            "Target is multiclass but average='binary'. Please choose another average setting, "
            "one of [None, 'micro', 'macro', 'weighted']."
        )
    if pos_label not in listed and len(listed) == 2:
        raise unknown_positive(pos_label, listed)
    labels, predicted, weights = columns
    counts = count_classes(labels, predicted, weights, classes)
    chosen = counts[listed.index(pos_label)] if pos_label in listed else {}
    return ffi.new("risq_class_count[]", [chosen])


def _ratio(
    metric: int,
    given: tuple[object, object, object],
    labels: object,
    pos_label: object,
    average: str | None,
    zero_division: Any,
) -> Any:
    averaging = meaning_of(average, "average", _AVERAGES)
    is_nan = isinstance(zero_division, float) and math.isnan(zero_division)
    if not is_nan and zero_division not in ("warn", 0, 1):
        raise InputError(f"zero_division must be 'warn', 0, 1 or NaN, not {zero_division!r:.80}")
    columns, classes = _read(*given)
    if average == "binary":
        counts = _binary_counts(columns, classes, pos_label)
    else:
        if pos_label not in (None, 1):
            warn(
                f"pos_label (set to {pos_label!r:.80}) is ignored when average != 'binary'. Use "
                "labels=[pos_label] to specify a single positive class."
            )
        wanted = classes if labels is None else as_column(labels, "labels")
        counts = count_classes(columns[0], columns[1], columns[2], wanted)
    micro = lib.RISQ_AVERAGE_MICRO
    parts = [counts] if averaging == micro else [counts[i : i + 1] for i in range(len(counts))]
    undefined = 0.0 if zero_division == "warn" else float(zero_division)
    if zero_division == "warn" and any(
        math.isnan(_score(p, metric, micro, math.nan)) for p in parts
    ):
        name, lacked = _ILL_DEFINED[metric]
        warn_undefined(
            f"{name} is ill-defined and being set to 0.0 for a class with no {lacked} samples. "
            "Use the zero_division parameter to control this behavior."
        )
    if averaging is None:
        return np.array([_score(part, metric, micro, undefined) for part in parts])
    return _score(counts, metric, averaging, undefined)


def precision_score(
    y_true: object,
    y_pred: object,
    *,
    labels: object = None,
    pos_label: object = 1,
    average: str | None = "binary",
    sample_weight: object = None,
    zero_division: float | str = "warn",
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The share of the rows predicted to be of a class that are."""
    with operation(device, n_jobs):
        given = (y_true, y_pred, sample_weight)
        return _ratio(lib.RISQ_PRECISION, given, labels, pos_label, average, zero_division)


def recall_score(
    y_true: object,
    y_pred: object,
    *,
    labels: object = None,
    pos_label: object = 1,
    average: str | None = "binary",
    sample_weight: object = None,
    zero_division: float | str = "warn",
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The share of a class's rows that are predicted to be of it."""
    with operation(device, n_jobs):
        given = (y_true, y_pred, sample_weight)
        return _ratio(lib.RISQ_RECALL, given, labels, pos_label, average, zero_division)


def f1_score(
    y_true: object,
    y_pred: object,
    *,
    labels: object = None,
    pos_label: object = 1,
    average: str | None = "binary",
    sample_weight: object = None,
    zero_division: float | str = "warn",
    device: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """The harmonic mean of precision and recall."""
    with operation(device, n_jobs):
        given = (y_true, y_pred, sample_weight)
        return _ratio(lib.RISQ_F1, given, labels, pos_label, average, zero_division)


def confusion_matrix(
    y_true: object,
    y_pred: object,
    *,
    labels: object = None,
    sample_weight: object = None,
    normalize: str | None = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> NDArray[Any]:
    """A row for each true class and a column for each predicted one, on the host."""
    normalization = meaning_of(normalize, "normalize", _NORMALIZATIONS)
    with operation(device, n_jobs):
        columns, classes = _read(y_true, y_pred, sample_weight)
        wanted = classes if labels is None else as_column(labels, "labels")
        side = lib.risq_column_rows(wanted)
        cells = np.zeros((side, side) if side <= lib.RISQ_MOST_CONFUSED_CLASSES else 1)
        memory = ffi.from_buffer("double[]", cells)
        call(lib.risq_confusion_matrix, *columns, wanted, normalization, memory, main=True)
    if labels is None and side == 1:
        warn("A single label was found in y_true and y_pred. Pass labels to list all the classes.")
    if set(values_of(wanted)).isdisjoint(values_of(classes)):
        raise InputError("At least one label specified must be in y_true")
    are_counts = not columns[2] or lib.risq_column_type(columns[2]) < lib.RISQ_FLOAT32
    return cells.astype(np.int64) if are_counts and normalize is None else cells
