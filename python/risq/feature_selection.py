"""Choosing features, under scikit-learn's names. A selector shares the columns that it keeps."""

import contextlib
import copy
import numbers
import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils import ClassifierTags, get_tags
from sklearn.utils.metaestimators import available_if

from risq import _model, _transformer
from risq._classes import classified, in_two_classes
from risq._convert import columns_of, has_names
from risq._examples import Examples, require_labels
from risq._native import Handle, call, create, decode, ffi, lib, operation, whole_number
from risq._options import read_options, write_options
from risq._progress import on_terminal
from risq.errors import InputError, blaming
from risq.estimator import Estimator, Transformer, WeightedTransformer, keep_parameters
from risq.frame import Frame
from risq.loading import _estimator_for

__all__ = [
    "RFE",
    "CorrelationThreshold",
    "InformationValueThreshold",
    "SelectFromModel",
    "SelectKBest",
    "SelectPercentile",
    "VarianceThreshold",
    "f_classif",
    "f_regression",
    "information_value",
]

Scores: TypeAlias = NDArray[np.float64]
ScoreFunction: TypeAlias = Callable[..., Any]

_ALL = -1
_RELATIVE_THRESHOLD = re.compile(r"(?:(?P<threshold>.+?)\s*\*\s*)?(?P<unit>mean|median)")


def _labelled(score: str, table: Handle, y: object, sample_weight: object) -> Examples:
    """With y as that score reads it."""
    require_labels(y)
    examples = Examples.of(table, y, sample_weight)
    if score == "f_regression":
        return examples
    return classified(examples) if score == "f_classif" else in_two_classes(examples)


def _doubles(values: Scores | None) -> Handle:
    return ffi.NULL if values is None else ffi.from_buffer("double[]", values)


def _score(
    score: str, X: object, y: object, sample_weight: object, device: str, n_jobs: int | None
) -> tuple[Scores, Scores]:
    with operation(device, n_jobs):
        table = _transformer.table_to_fit(X)
        examples = _labelled(score, table.frame, y, sample_weight)
        scores, p_values = np.empty(table.shape[1]), np.empty(table.shape[1])
        arguments = examples.struct, _doubles(scores), _doubles(p_values)
        kind = getattr(lib, f"RISQ_SCORE_{score.upper()}")
        call(lib.risq_feature_scores, kind, *arguments, main=True)
    return scores, p_values


def _refuse_unless(usual: object, **given: object) -> None:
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
    _refuse_unless(True, center=center, force_finite=force_finite)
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


_SCORES: dict[str, ScoreFunction] = {
    function.__name__: function for function in (f_classif, f_regression, information_value)
}


def _unsaved_score(X: object, y: object) -> None:
    raise InputError("a saved file holds no code. Set score_func before fitting again.")


class _Selector(Transformer):
    _kind = "select"
    _method: ClassVar[str]

    def _settings(self) -> dict[str, object]:
        """The C options besides the method. By default they are the parameters."""
        return super()._model_options()

    def _model_options(self) -> dict[str, object]:
        return {"method": self._method, **self._settings()}

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        return saved

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        return cls._from_settings(saved) if saved["method"] == cls._method else None

    def _filter(
        self,
        examples: Examples,
        settings: Mapping[str, object],
        scores: Scores | None = None,
        p_values: Scores | None = None,
    ) -> Handle:
        options = write_options(self._kind, {**self._model_options(), **settings})
        arguments = options, examples.struct, _doubles(scores), _doubles(p_values)
        return create("transformer", lib.risq_selector_fit, *arguments, main=True)

    def _choose(self, X: object, table: Handle, y: object, sample_weight: object) -> Handle:
        """The fitted selector. It is called within the fit's `operation`."""
        return self._filter(self._examples(table, y, sample_weight), {})

    @property
    def _placement(self) -> tuple[str, int | None]:
        return self.device, self.n_jobs

    def _fit(
        self, X: object, y: object, sample_weight: object = None, transforms: bool = False
    ) -> Any:
        with operation(*self._placement) as usage, on_terminal():
            table = _transformer.table_to_fit(X).frame
            self._hold(self._choose(X, table, y, sample_weight))
            self.device_ = usage.device
            return self._apply(X, table) if transforms else self

    def _apply(self, X: object, frame: Handle) -> Any:
        """Nothing is computed, so the columns stay where they are."""
        function = lib.risq_transformer_transform
        return self._present(X, create("frame", function, self._fitted, frame, device="auto"))

    def _present(self, X: object, result: Handle) -> Any:
        """A table whose kept columns are not all numbers stays a table."""
        types = map(lib.risq_column_type, columns_of(result))
        is_mixed = any(each > lib.RISQ_FLOAT64 for each in types)
        return _transformer.present(X, result, self._container, is_mixed)

    def get_support(self, indices: bool = False) -> NDArray[Any]:
        """A flag for each feature, or with `indices` the places of those that are kept."""
        kept: NDArray[Any] = self._attribute("features")["rank"] == 1
        return np.flatnonzero(kept) if indices else kept

    def inverse_transform(self, X: object) -> Any:
        """With zeros for the features that were dropped."""
        return self._invert(X)


class VarianceThreshold(_Selector, WeightedTransformer):
    """Keeps the features whose variance is above `threshold`: by default, all that vary."""

    _method = "variance"

    def __init__(
        self, threshold: float = 0.0, *, device: str = "auto", n_jobs: int | None = None
    ) -> None:
        keep_parameters(locals())

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.variances_ = self._attribute("features")["score"]


class InformationValueThreshold(_Selector, WeightedTransformer):
    """Keeps the features, numbers or text, whose information value is at least `threshold`."""

    _method = "information_value"

    def __init__(
        self, threshold: float = 0.02, *, device: str = "auto", n_jobs: int | None = None
    ) -> None:
        keep_parameters(locals())

    def _examples(self, table: Handle, y: object, sample_weight: object) -> Examples:
        return _labelled(self._method, table, y, sample_weight)

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.scores_ = self._attribute("features")["score"]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class _ByScore(_Selector):
    """`score_func(X, y)` gives scores, or scores and p-values. Those of this module run in C."""

    score_func: Any

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        return {**saved, "score_func": _SCORES.get(saved["score"], _unsaved_score)}

    def _by_function(self, function: Any, X: object, table: Handle, y: object) -> Handle:
        for score, own in _SCORES.items():
            if function is own:
                return self._filter(_labelled(score, table, y, None), {"score": score})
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
        return {
            "count": _ALL if self.k == "all" else whole_number(self.k, 'k, unless it is "all",')
        }

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        k = "all" if saved["count"] == _ALL else saved["count"]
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


class _ByModel(MetaEstimatorMixin, _Selector, WeightedTransformer):  # type: ignore[misc]
    estimator: Any
    importance_getter: object

    def _checked_estimator(self) -> Any:
        _refuse_unless("auto", importance_getter=self.importance_getter)
        if not isinstance(self.estimator, Estimator):
            raise InputError(
                f"estimator must be one of risq's models, not {type(self.estimator).__name__}. For "
                f"any other, use sklearn.feature_selection.{type(self).__name__}."
            )
        return self.estimator

    @property
    def _placement(self) -> tuple[str, int | None]:
        """The estimator's, where this object leaves it open."""
        model = self._checked_estimator()
        return model.device if self.device == "auto" else self.device, self.n_jobs or model.n_jobs

    def _importance(self) -> dict[str, object]:
        return {"importance": getattr(self.estimator, "importance_type", None)}

    def _saved_model(self) -> Handle:
        return _model.from_bytes(self._attribute("model")["model"].tobytes())

    @classmethod
    def _around(cls, model: Handle, device: str, n_jobs: int | None) -> Self | None:
        if decode(lib.risq_transformer_kind(model)) != cls._kind:
            return None
        options = read_options(cls._kind, lib.risq_transformer_settings(model))
        if (saved := cls._parameters_for(options)) is None:
            return None
        made = cls(None, **saved, device=device, n_jobs=n_jobs)
        made._hold(model)
        made.estimator_ = _estimator_for(made._saved_model(), device, n_jobs)
        if options["importance"] != "usual" and hasattr(made.estimator_, "importance_type"):
            made.estimator_.importance_type = options["importance"]
        made.estimator = made.estimator_ if saved.get("prefit") else clone(made.estimator_)
        return made

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self.estimator).input_tags.allow_nan
        return tags


class SelectFromModel(_ByModel):
    """Keeps the features whose importance to a fitted model is at least `threshold`.

    That is a number, or "mean" or "median" with an optional factor, as in "1.25*mean".
    """

    _method = "from_model"

    def __init__(
        self,
        estimator: Any,
        *,
        threshold: str | float | None = None,
        prefit: bool = False,
        norm_order: int = 1,
        max_features: int | Callable[[Any], int] | None = None,
        importance_getter: object = "auto",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _settings(self) -> dict[str, object]:
        _refuse_unless(1, norm_order=self.norm_order)
        if self.threshold is None:
            return {"threshold": 1, "unit": "usual", **self._importance()}
        if not isinstance(self.threshold, str):
            return {"threshold": self.threshold, **self._importance()}
        if not (parts := _RELATIVE_THRESHOLD.fullmatch(self.threshold.strip())):
            raise InputError(
                f'threshold must be a number, "mean", "median" or like "1.25*mean", not '
                f"{self.threshold!r:.80}"
            )
        return {**parts.groupdict("1"), **self._importance()}

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        factor, unit = saved["threshold"], saved["unit"]
        relative = unit if factor == 1 else f"{factor}*{unit}"
        return {
            "threshold": {"one": factor, "usual": None}.get(unit, relative),
            "max_features": None if saved["count"] == _ALL else saved["count"],
        }

    def _of_model(self, estimator: Any, most: object) -> Handle:
        count = _ALL if most is None else whole_number(most, "max_features")
        options = write_options(self._kind, {**self._model_options(), "count": count})
        return create("transformer", lib.risq_selector_from_model, options, estimator._fitted)

    def _choose(self, X: object, table: Handle, y: object, sample_weight: object) -> Handle:
        self._model_options()  # a fault in them should not cost a fit
        most = self.max_features(X) if callable(self.max_features) else self.max_features
        if self.prefit:
            fitted = copy.copy(self.estimator)
        else:
            device, n_jobs = self._placement
            fitted = clone(self.estimator).set_params(device=device, n_jobs=n_jobs)
            fitted.fit(X, y, sample_weight=sample_weight)
        selector = self._of_model(fitted, most)
        self.estimator_ = fitted
        if most is not None:
            self.max_features_ = most
        return selector

    def _fit(
        self, X: object, y: object, sample_weight: object = None, transforms: bool = False
    ) -> Any:
        super()._fit(X, y, sample_weight)
        self.device_ = getattr(self.estimator_, "device_", "cpu")
        return self.transform(X) if transforms else self

    @property
    def _fitted(self) -> Handle:
        """With `prefit`, it can be used without a fit of its own."""
        if self.prefit and not self.__sklearn_is_fitted__() and not callable(self.max_features):
            self._hold(self._of_model(self._checked_estimator(), self.max_features))
        return super()._fitted

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.threshold_ = float(self._attribute("threshold")["threshold"][0])


def _delegated(name: str) -> Any:
    def method(self: "RFE", X: object) -> Any:
        kept = self._kept(X)
        return getattr(self.estimator_, name)(kept)

    method.__name__ = name
    method.__doc__ = "That of `estimator_`, on the features that are kept."
    return available_if(lambda self: hasattr(self.estimator, name))(method)


class RFE(_ByModel):
    """Fits a model, drops its `step` least important features, and so on until enough are left.

    X goes to the device once. `n_features_to_select` is a number or a share, by default half.
    """

    _method = "recursive"

    def __init__(
        self,
        estimator: Any,
        *,
        n_features_to_select: float | None = None,
        step: float = 1,
        verbose: int = 0,
        importance_getter: object = "auto",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _settings(self) -> dict[str, object]:
        _refuse_unless(0, verbose=self.verbose)
        wanted = self.n_features_to_select
        settings = {"step": self.step, **self._importance()}
        if isinstance(wanted, numbers.Integral) and int(wanted) > 0:
            return {**settings, "count": wanted}
        if wanted is None or (isinstance(wanted, numbers.Real) and 0 < float(wanted) <= 1):
            return {**settings, "share": wanted}
        raise InputError(
            f"n_features_to_select must be a whole number above 0 or a share, not {wanted!r:.80}"
        )

    @classmethod
    def _from_settings(cls, saved: Mapping[str, Any]) -> Mapping[str, object]:
        share = None if saved["share"] == 0.5 else saved["share"]
        return {
            "n_features_to_select": share if saved["count"] == _ALL else saved["count"],
            "step": saved["step"] if saved["step"] < 1 else int(saved["step"]),
        }

    def _choose(self, X: object, table: Handle, y: object, sample_weight: object) -> Handle:
        require_labels(y)
        options = write_options(self._kind, self._model_options())
        model = clone(self.estimator)
        examples = model._examples(X, y, sample_weight)
        with blaming("estimator"):
            model_options = model._options_in_c(examples)
        arguments = options, model._kind.encode(), model_options, examples.struct
        return create("transformer", lib.risq_selector_eliminate, *arguments, main=True)

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.ranking_ = self._attribute("features")["rank"].astype(np.int64)
        self.support_ = self.get_support()
        self.n_features_ = len(self.get_support(indices=True))
        if self.estimator is not None:
            self.estimator_ = clone(self.estimator).set_params(device=self._placement[0])
            self.estimator_._hold(self._saved_model())

    def _kept(self, X: object) -> object:
        """In a form that gives the estimator's results the type that X would."""
        model = self._fitted
        with operation(*self._placement):
            _, frame = self._read(X, self._names)
            kept = create("frame", lib.risq_transformer_transform, model, frame, device="auto")
        is_array = not has_names(X) and lib.risq_frame_device(kept) != lib.RISQ_HOST
        return _model.as_matrix(X, kept) if is_array else Frame._wrap(kept)

    predict = _delegated("predict")
    predict_proba = _delegated("predict_proba")
    decision_function = _delegated("decision_function")

    @available_if(lambda self: hasattr(self.estimator, "score"))  # type: ignore[untyped-decorator]
    def score(self, X: object, y: object, sample_weight: object = None) -> Any:
        """That of `estimator_`, on the features that are kept."""
        kept = self._kept(X)
        return self.estimator_.score(kept, y, sample_weight=sample_weight)

    @property
    def classes_(self) -> Any:
        return self.estimator_.classes_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        for each in filter(None, (tags.classifier_tags, tags.regressor_tags)):
            each.poor_score = True  # it may drop a feature that the estimator needs
        tags.target_tags.required = True
        return tags
