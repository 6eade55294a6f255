"""Isotonic regression, and classifiers whose probabilities are calibrated."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import TransformerMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from risq._frames.convert import is_sparse
from risq._frames.handles import column_at, one_column
from risq._models import c_model
from risq._models.classes import classes_column, classified
from risq._models.examples import Examples, require_labels
from risq._native import Handle, create, ffi, lib, operation
from risq.errors import InputError
from risq.estimator import Classifier, Regressor, keep_parameters
from risq.frame import Column, Frame, concat
from risq.loading import estimator_for
from risq.model_selection import _general
from risq.model_selection._estimators import device_of, place
from risq.model_selection._rows import indexable
from risq.model_selection._splitters import folds_for
from risq.model_selection._trials import Data

_METHODS = {"sigmoid": lib.RISQ_SIGMOID, "isotonic": lib.RISQ_ISOTONIC}
_NO_BOUNDS = {"y_min": -sys.float_info.max, "y_max": sys.float_info.max}


def _as_table(X: Any) -> object:
    """A vector as a table of one column."""
    is_flat_list = isinstance(X, list | tuple | range) and X and np.ndim(X[0]) == 0
    is_vector = is_flat_list or isinstance(X, Column) or len(getattr(X, "shape", ())) == 1
    return {"x0": X} if is_vector and not is_sparse(X) else X


class IsotonicRegression(TransformerMixin, Regressor):  # type: ignore[misc]
    """The monotone function of one feature that is nearest to y in least squares."""

    _kind = "isotonic"

    def __init__(
        self,
        *,
        y_min: float | None = None,
        y_max: float | None = None,
        increasing: bool = True,
        out_of_bounds: str = "nan",
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    def _model_options(self) -> dict[str, object]:
        options = super()._model_options()
        infinite = {"y_min": -np.inf, "y_max": np.inf}
        return options | {name: None for name, end in infinite.items() if options[name] == end}

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object]:
        unbounded = {name: None for name, end in _NO_BOUNDS.items() if saved[name] == end}
        return {**saved, **unbounded}

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        values, count = ffi.new("double **"), ffi.new("int64_t *")
        knots = lib.risq_isotonic_knots(model, values, count)
        self.X_thresholds_ = np.array(ffi.unpack(knots, count[0]))
        self.y_thresholds_ = np.array(ffi.unpack(values[0], count[0]))
        self.X_min_, self.X_max_ = self.X_thresholds_[[0, -1]]
        self.increasing_ = bool(self.increasing)

    def _examples(self, X: object, y: object, sample_weight: object) -> Examples:
        return super()._examples(_as_table(X), y, sample_weight)

    def _read(self, X: object, in_order: bool = False) -> tuple[object, Handle]:
        if (table := _as_table(X)) is not X:
            table = {self._names[0]: X}
        return X, super()._read(table, in_order)[1]

    def transform(self, X: object) -> Any:
        """The same as `predict`."""
        return self.predict(X)

    def get_feature_names_out(self, input_features: object = None) -> Any:
        """The one name of what `transform` gives."""
        check_is_fitted(self)
        return np.array([f"{type(self).__name__.lower()}0"], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        tags.input_tags.allow_nan = tags.input_tags.sparse = False
        return tags


class Member(NamedTuple):
    """One of the classifiers whose calibrated probabilities are averaged."""

    estimator: Classifier
    """Uncalibrated: the one to ask for importances, SHAP values or coefficients."""


def _held_out(fitted: Classifier, data: Data) -> Examples:
    examples = Examples.of(fitted._read(data.X)[1], data.y, data.params.get("sample_weight"))
    return classified(examples, classes_column(fitted._fitted))


def _stacked(frames: list[Handle]) -> Handle:
    return concat([Frame._wrap(frame) for frame in frames])._handle


def _stacked_column(columns: list[Handle]) -> Handle:
    if not columns[0]:
        return ffi.NULL
    return column_at(_stacked([one_column(column) for column in columns]), 0)


def _require_same_classes(one: Classifier, other: Classifier) -> None:
    if not np.array_equal(one.classes_, other.classes_):
        raise InputError("a fold's training rows lack a class. Use fewer, stratified folds.")


class CalibratedClassifierCV(Classifier):
    """One of risq's classifiers, with its probabilities mapped to fit rows that it has not seen.

    A fitted one, given as FrozenEstimator(model) or with cv="prefit", is calibrated on all the rows
    given to `fit`. Any other is fitted to each fold's training rows and calibrated on its test
    rows, and the folds' probabilities are averaged; or with ensemble=False, one map is fitted to
    all the folds' test rows, for a fit to all rows.

    The map takes log odds if `log_odds`, and otherwise probabilities. None is as in scikit-learn:
    log odds if the classifier has a decision_function.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str = "sigmoid",
        cv: object = None,
        ensemble: bool | str = "auto",
        log_odds: bool | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        keep_parameters(locals())

    @classmethod
    def _around(cls, model: Handle, device: str, n_jobs: int | None) -> Self:
        method = next(
            name for name, n in _METHODS.items() if n == lib.risq_model_calibration(model)
        )
        made = cls(method=method, device=device, n_jobs=n_jobs)
        made._hold(model)
        made.estimator = made._member(0)
        if (members := lib.risq_model_members(model)) > 1:
            made.cv = members
        else:
            made.estimator = FrozenEstimator(made.estimator)
        if (scale := lib.risq_model_calibration_scale(model)) != made._scale:
            made.log_odds = scale == lib.RISQ_SCALE_LOG_ODDS
        return made

    @property
    def _inner(self) -> Any:
        is_frozen = isinstance(self.estimator, FrozenEstimator)
        return self.estimator.estimator if is_frozen else self.estimator

    @property
    def _scale(self) -> int:
        usual = hasattr(self._inner, "decision_function")
        log_odds = usual if self.log_odds is None else self.log_odds
        return int(lib.RISQ_SCALE_LOG_ODDS if log_odds else lib.RISQ_SCALE_PROBABILITY)

    def _member(self, place: int) -> Any:
        plain = create("model", lib.risq_model_uncalibrated, self._fitted, place)
        return estimator_for(plain, self.device, self.n_jobs)

    @property
    def calibrated_classifiers_(self) -> list[Member]:
        """One for each fold of an ensemble, and otherwise just one."""
        return [Member(self._member(i)) for i in range(lib.risq_model_members(self._fitted))]

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.__dict__["_absent"] = self._member(0)._absent

    def _model_options(self) -> dict[str, object]:
        raise InputError(
            "a CalibratedClassifierCV is not a kind of model. Give the classifier itself. A "
            'Scorer calibrates it with calibration="platt" or "isotonic".'
        )

    def _check(self) -> None:
        if not isinstance(self._inner, Classifier) or isinstance(
            self._inner, CalibratedClassifierCV
        ):
            raise InputError(
                "estimator must be one of risq's uncalibrated classifiers, such as "
                f"risq.BoostedClassifier(), not a {type(self._inner).__name__}. For a pipeline, "
                "make this its last step; for a search, give its best_estimator_."
            )
        allowed = {
            "method": list(_METHODS),
            "ensemble": ["auto", True, False],
            "log_odds": [None, True, False],
        }
        for name, values in allowed.items():
            if (value := getattr(self, name)) not in values:  # type: ignore[operator]
                raise InputError(f"{name} must be one of {values}, not {value!r:.80}")

    def _calibrate(self, function: Any, fitted: Classifier, examples: Examples) -> Handle:
        how = _METHODS[self.method], self._scale
        return create("model", function, fitted._fitted, *how, examples.struct, main=True)

    def _by_folds(self, given: Data) -> Handle:
        candidate = clone(self._inner)
        place(candidate, self.device, self.n_jobs)
        folds = folds_for(self.cv, candidate, given.X, given.y, None, device_of(candidate))
        data = _general.uploaded(given, [candidate], len(folds))

        def each_fold() -> Iterator[tuple[Classifier, Examples]]:
            for train, test in folds:
                fitted = _general.fit(clone(candidate), _general.take(data, train))
                yield fitted, _held_out(fitted, _general.take(data, test))

        if self.ensemble:
            members, first = [], None
            for fitted, held in each_fold():
                _require_same_classes(first := fitted if first is None else first, fitted)
                members.append(self._calibrate(lib.risq_model_calibrate, fitted, held))
            return create("model", lib.risq_model_average, members, len(members))
        whole: Classifier = _general.fit(clone(candidate), data)
        predictions, labels, weights = [], [], []
        for fitted, held in each_fold():
            _require_same_classes(whole, fitted)
            predictions.append(
                c_model.evaluate(fitted._fitted, held.features, lib.RISQ_OUTPUT_PREDICTION)
            )
            labels.append(held.labels)
            weights.append(held.weights)
        pooled = Examples(_stacked(predictions), _stacked_column(labels), _stacked_column(weights))
        return self._calibrate(lib.risq_model_calibrate_predictions, whole, pooled)

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """The weights go to the classifier's fits and to the calibration."""
        self._check()
        require_labels(y)
        weights = {} if sample_weight is None else {"sample_weight": indexable(sample_weight)}
        data = Data(indexable(X), indexable(y), weights)
        is_prefit = isinstance(self.cv, str) and self.cv == "prefit"
        with operation(self.device, self.n_jobs) as usage:
            if is_prefit or isinstance(self.estimator, FrozenEstimator):
                if self.ensemble not in ("auto", False):
                    raise InputError(
                        "a fitted estimator has no folds to average. Leave ensemble out."
                    )
                check_is_fitted(self._inner)
                held_out = _held_out(self._inner, data)
                self._hold(self._calibrate(lib.risq_model_calibrate, self._inner, held_out))
            else:
                self._hold(self._by_folds(data))
        self.device_ = usage.device
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self._inner, Classifier):
            inner = get_tags(self._inner)
            tags.input_tags = inner.input_tags
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
        return tags
