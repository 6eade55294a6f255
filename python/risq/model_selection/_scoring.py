"""What `scoring` stands for. A greater score is better."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import get_scorer, get_scorer_names

from risq._frames.convert import as_column, as_frame, optional_column
from risq._frames.handles import column_at, one_column
from risq._native import Handle, call, create, encode, ffi, lib, operation
from risq._warnings import warn
from risq.errors import InputError
from risq.estimator import Classifier, Regressor
from risq.frame import Column, Frame
from risq.model_selection._estimators import device_of, is_all_ours, last_step
from risq.model_selection._rows import is_one_column

ScoreFunction: TypeAlias = Callable[..., Any]
SOLE = "score"
"""The name of a score that has no other."""

_OF_VALUES = (
    lib.RISQ_RMSE,
    lib.RISQ_MAE,
    lib.RISQ_RMSLE,
    lib.RISQ_MAPE,
    lib.RISQ_POISSON_LOG_LOSS,
    lib.RISQ_GAMMA_LOG_LOSS,
    lib.RISQ_GAMMA_DEVIANCE,
    lib.RISQ_MSE,
    lib.RISQ_R2,
)
_OF_LABEL_ONE = (lib.RISQ_PRECISION, lib.RISQ_RECALL, lib.RISQ_F1, lib.RISQ_AVERAGE_PRECISION)
"""For these scikit-learn's positive class is the label 1, even where it is the lesser of two."""
_OF_DECISIONS = (lib.RISQ_ERROR_RATE, *range(lib.RISQ_ACCURACY, lib.RISQ_WEIGHTED_F1 + 1))


def signed(metric: int, value: float) -> float:
    return -value if lib.risq_metric_is_loss(metric) else value


@functools.cache
def _find_metric(name: str) -> int | None:
    """None for a name that only scikit-learn knows."""
    found = ffi.new("risq_metric *")
    try:
        call(lib.risq_metric_find, encode(name, "scoring"), found)
    except InputError:
        if name in get_scorer_names():
            return None
        raise
    if lib.risq_metric_is_loss(found[0]) and not name.startswith("neg_"):
        raise InputError(f'a greater score must be better. For "{name}", use "neg_{name}".')
    return int(found[0])


def _on_host(data: Any) -> Any:
    if isinstance(data, Frame):
        return Frame(data, device="cpu")
    return data.to_numpy() if isinstance(data, Column) else data


def _decisions(estimator: Any, X: object, classes: Handle) -> Handle:
    """What `predict` gives, as scores of 0 and 1. It need not choose the likeliest class."""
    predicted = as_column(estimator.predict(X), "the predictions")
    numbers = Column._wrap(create("column", lib.risq_classes_match, predicted, classes))
    marks = {f"x{each}": f"value == {each}" for each in range(lib.risq_column_rows(classes))}
    return numbers._alone().select(**marks)._handle


@dataclasses.dataclass(frozen=True)
class Named:
    """A scorer by its name, or for None the estimator's own `score`."""

    name: str | None

    def metric_for(self, estimator: Any, classes: Any) -> int | None:
        """The engine's metric, if it has one that means what scikit-learn would compute."""
        if self.name is None:
            last = last_step(estimator)
            own = {Classifier: lib.RISQ_ACCURACY, Regressor: lib.RISQ_R2}
            score = getattr(type(last), "score", None)
            found = (own[base] for base in own if isinstance(last, base) and score is base.score)
            return next(found, None)
        if (metric := _find_metric(self.name)) is None:
            return None
        if metric in _OF_VALUES:
            return metric if is_regressor(estimator) else None
        if classes is None or (metric in _OF_LABEL_ONE and classes.tolist()[0] == 1):
            return None
        return metric

    def _by_engine(self, estimator: Any, X: object, y: object, weights: object) -> float | None:
        classes = np.asarray(estimator.classes_) if is_classifier(estimator) else None
        if (metric := self.metric_for(estimator, classes)) is None:
            return None
        labels = as_column(y, "y")
        if classes is None:
            scores = as_frame(estimator.predict(X))
        else:
            try:
                known = as_column(classes, "classes_")
                labels = create("column", lib.risq_classes_match, labels, known)
            except InputError:
                return None  # a class that training did not see
            if metric in _OF_DECISIONS:
                scores = _decisions(estimator, X, known)
            elif hasattr(estimator, "predict_proba"):
                scores = as_frame(estimator.predict_proba(X))
            else:
                scores = as_frame(estimator.decision_function(X))
            if lib.risq_frame_width(scores) == 2:
                scores = one_column(column_at(scores, 1))
        value = ffi.new("double *")
        parts = labels, scores, optional_column(weights, "sample_weight")
        with operation(device_of(estimator), getattr(last_step(estimator), "n_jobs", None)):
            call(lib.risq_metric_compute_many, [metric], 1, *parts, value)
        if math.isnan(value[0]):
            warn(f"{self.name} is NaN on a fold in which a class has no rows. Stratify the folds.")
        return signed(metric, value[0])

    def __call__(
        self, estimator: Any, X: object, y: object = None, sample_weight: object = None
    ) -> Any:
        is_only_ours = self.name is not None and self.name not in get_scorer_names()
        if is_one_column(y) and (is_only_ours or is_all_ours(estimator)):
            if (score := self._by_engine(estimator, X, y, sample_weight)) is not None:
                return score
            if is_only_ours:
                raise InputError(f"{self.name} does not suit this model and these labels")
        data = [_on_host(each) for each in (X, y) if each is not None]
        extra = {} if sample_weight is None else {"sample_weight": _on_host(sample_weight)}
        if self.name is None:
            return estimator.score(*data, **extra)
        return get_scorer(self.name)(estimator, *data, **extra)


def _read_one(given: object, estimator: object) -> ScoreFunction:
    if isinstance(given, str):
        _find_metric(given)
        return Named(given)
    if given is None:
        if not hasattr(estimator, "score"):
            raise TypeError(f"{type(estimator).__name__} has no score method. Give scoring.")
        return Named(None)
    if not callable(given):
        raise InputError(
            f"scoring must be a name, a scorer, or a list or dict of them, not {given!r:.80}"
        )
    module = str(getattr(given, "__module__", ""))
    if inspect.isfunction(given) and module.startswith(("sklearn.metrics.", "risq.metrics")):
        raise InputError(
            f"{given.__name__} is a metric, and a scorer takes (estimator, X, y). "
            "Give its name, or wrap it in scikit-learn's make_scorer."
        )
    return given


def is_several(scoring: object) -> bool:
    return isinstance(scoring, list | tuple | set | Mapping)


def read_scoring(scoring: Any, estimator: object) -> dict[str, ScoreFunction]:
    if not is_several(scoring):
        return {SOLE: _read_one(scoring, estimator)}
    names = list(scoring)
    if not names or not all(isinstance(n, str) for n in names) or len(set(names)) < len(names):
        raise InputError(
            f"several scores need names, all different. Give a list of names or a dict, not "
            f"{scoring!r:.80}"
        )
    given = scoring if isinstance(scoring, Mapping) else dict(zip(names, names, strict=True))
    return {name: _read_one(each, estimator) for name, each in given.items()}


def takes_weights(scorer: Any, estimator: Any) -> bool:
    if isinstance(scorer, Named):
        if scorer.name is not None and _find_metric(scorer.name) is not None:
            return True
        scorer = estimator.score if scorer.name is None else get_scorer(scorer.name)
    if hasattr(scorer, "_accept_sample_weight"):
        return bool(scorer._accept_sample_weight())
    return "sample_weight" in inspect.signature(scorer).parameters
