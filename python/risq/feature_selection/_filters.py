"""The selectors that need no model."""

import contextlib
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import ClassifierTags

from risq._arguments import whole_number
from risq._models.classes import in_two_classes
from risq._models.examples import Examples
from risq._native import Handle, lib
from risq.errors import InputError
from risq.estimator import keep_parameters
from risq.feature_selection._scores import (
    SCORES,
    ScoreFunction,
    f_classif,
    f_regression,
    information_value,
    labelled,
)
from risq.feature_selection._selector import ALL, Selector
from risq.transformer import WeightedTransformer


def _unsaved_score(X: object, y: object) -> None:
    raise InputError("a saved file holds no code. Set score_func before fitting again.")


class VarianceThreshold(Selector, WeightedTransformer):
    """Keeps the features whose variance is above `threshold`: by default, all that vary."""

    _method = "variance"

    def __init__(
        self, threshold: float = 0.0, *, device: str = "auto", n_jobs: int | None = None
    ) -> None:
        keep_parameters(locals())

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.variances_ = self._attribute("features")["score"]


class InformationValueThreshold(Selector, WeightedTransformer):
    """Keeps the features, numbers or text, whose information value is at least `threshold`."""

    _method = "information_value"

    def __init__(
        self, threshold: float = 0.02, *, device: str = "auto", n_jobs: int | None = None
    ) -> None:
        keep_parameters(locals())

    def _examples(self, table: Handle, y: object, sample_weight: object) -> Examples:
        return labelled(self._method, table, y, sample_weight)

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.scores_ = self._attribute("features")["score"]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class _ByScore(Selector):
    """`score_func(X, y)` gives scores, or scores and p-values. Those of this module run in C."""

    score_func: Any

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        return {**saved, "score_func": SCORES.get(saved["score"], _unsaved_score)}

    def _by_function(self, function: Any, X: object, table: Handle, y: object) -> Handle:
        for score, own in SCORES.items():
            if function is own:
                return self._filter(labelled(score, table, y, None), {"score": score})
        if not callable(function):
            raise InputError(f"score_func must be a function, not {function!r:.80}")
        result = function(X, y)
        parts = result if isinstance(result, tuple | list) and np.ndim(result[0]) else [result]
        given = [np.ascontiguousarray(part, np.float64) for part in parts[:2]]
        if any(part.shape != (lib.risq_frame_width(table),) for part in given):
            raise InputError("score_func must give one score for each feature")
        return self._filter(Examples(table), {"score": "given"}, *given)

    def _choose(self, X: object, table: Handle, y: object, sample_weight: object) -> Handle:
        return self._by_function(self.score_func, X, table, y)

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        found = self._attribute("features")
        self.scores_ = found["score"]
        self.pvalues_ = None if np.isnan(found["p_value"]).all() else found["p_value"]


class SelectKBest(_ByScore):
    """Keeps the `k` features with the highest scores."""

    _method = "k_best"

    def __init__(
        self,
        score_func: ScoreFunction = f_classif,
        *,
        k: int | str = 10,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _settings(self) -> dict[str, object]:
        return {"count": ALL if self.k == "all" else whole_number(self.k, 'k, unless it is "all",')}

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        k = "all" if saved["count"] == ALL else saved["count"]
        return {**super()._from_settings(saved), "k": k}


class SelectPercentile(_ByScore):
    """Keeps that percentage of the features, those with the highest scores."""

    _method = "percentile"

    def __init__(
        self,
        score_func: ScoreFunction = f_classif,
        *,
        percentile: float = 10,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _settings(self) -> dict[str, object]:
        if not isinstance(self.percentile, numbers.Real) or not 0 <= float(self.percentile) <= 100:
            raise InputError(f"percentile must be from 0 to 100, not {self.percentile!r:.80}")
        return {"percentile": self.percentile}


def _usual_score(table: Handle, y: object) -> ScoreFunction:
    with contextlib.suppress(InputError):
        in_two_classes(Examples.of(table, y, None))
        return information_value
    return f_regression


class CorrelationThreshold(_ByScore):
    """Drops each number that is correlated beyond `threshold` with one that is kept.

    With y, the features are taken from the highest score down, and otherwise in their order. The
    usual score is the information value for two classes, and else f_regression. Text is kept.
    """

    _method = "correlation"

    def __init__(
        self,
        threshold: float = 0.9,
        *,
        score_func: ScoreFunction | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _settings(self) -> dict[str, object]:
        return {"threshold": self.threshold}

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        is_usual = saved["score"] == "information_value"
        return saved if is_usual else super()._from_settings(saved)

    def _choose(self, X: object, table: Handle, y: object, sample_weight: object) -> Handle:
        if y is None and self.score_func is None:
            return self._filter(Examples(table), {"score": "information_value"})
        function = _usual_score(table, y) if self.score_func is None else self.score_func
        return self._by_function(function, X, table, y)
