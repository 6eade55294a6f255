"""What each feature alone tells of y."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from risq._models import c_transformer
from risq._models.classes import classified, in_two_classes
from risq._models.examples import Examples, require_labels
from risq._native import Handle, call, ffi, lib, operation
from risq.errors import InputError

Scores: TypeAlias = NDArray[np.float64]
ScoreFunction: TypeAlias = Callable[..., Any]


def labelled(score: str, table: Handle, y: object, sample_weight: object) -> Examples:
    """With y as that score reads it."""
    require_labels(y)
    examples = Examples.of(table, y, sample_weight)
    if score == "f_regression":
        return examples
    return classified(examples) if score == "f_classif" else in_two_classes(examples)


def doubles(values: Scores | None) -> Handle:
    return ffi.NULL if values is None else ffi.from_buffer("double[]", values)


def _score(
    score: str, X: object, y: object, sample_weight: object, device: str, n_jobs: int | None
) -> tuple[Scores, Scores]:
    with operation(device, n_jobs):
        table = c_transformer.table_to_fit(X)
        examples = labelled(score, table.frame, y, sample_weight)
        scores, p_values = np.empty(table.shape[1]), np.empty(table.shape[1])
        arguments = examples.struct, doubles(scores), doubles(p_values)
        kind = getattr(lib, f"RISQ_SCORE_{score.upper()}")
        call(lib.risq_feature_scores, kind, *arguments, main=True)
    return scores, p_values


def refuse_unless(usual: object, **given: object) -> None:
    for name, value in given.items():
        if value != usual:
            raise InputError(f"{name}={value!r:.80} is not supported. Leave it at {usual!r}.")


def f_classif(
    X: object, y: object, *, device: str = "auto", n_jobs: int | None = None
) -> tuple[Scores, Scores]:
    """Each feature's ANOVA F and its p-value, on the rows where the feature is not missing."""
    return _score("f_classif", X, y, None, device, n_jobs)


def f_regression(
    X: object,
    y: object,
    *,
    center: bool = True,
    force_finite: bool = True,
    device: str = "auto",
    n_jobs: int | None = None,
) -> tuple[Scores, Scores]:
    """The same for a straight line through each feature and y."""
    refuse_unless(True, center=center, force_finite=force_finite)
    return _score("f_regression", X, y, None, device, n_jobs)


def information_value(
    X: object,
    y: object,
    *,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Scores:
    """That of each feature, number or text, by WoeEncoder's default bins."""
    return _score("information_value", X, y, sample_weight, device, n_jobs)[0]


SCORES: dict[str, ScoreFunction] = {
    function.__name__: function for function in (f_classif, f_regression, information_value)
}
