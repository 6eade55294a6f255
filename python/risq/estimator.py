"""The base of every estimator, and those of models: conversion, the C handle and saving."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError

from risq import metrics
from risq._arguments import checked_flag, seed_of
from risq._frames.convert import Needs, optional_frame
from risq._frames.handles import are_places, names_of
from risq._models import c_model, c_trees
from risq._models.classes import classes_of, classified, labels_for, weights_by_class
from risq._models.examples import Examples, require_labels, warn_of_column_vector
from risq._models.options import flags_of, read_options, write_options
from risq._native import (
    FilePath,
    Handle,
    call,
    create,
    decode,
    device_name,
    encode_path,
    lib,
    operation,
    saved_bytes,
)
from risq._progress import on_terminal
from risq.bins import examples_of, source_of, table_of
from risq.errors import InputError
from risq.features import parse_features

_NOT_OPTIONS = ("columns", "device", "n_jobs", "n_gpus")


def keep_parameters(arguments: Mapping[str, object]) -> None:
    """The whole body of an estimator's `__init__`, given its `locals()`."""
    for name, value in arguments.items():
        if name != "self":
            setattr(arguments["self"], name, value)


class Base(BaseEstimator):  # type: ignore[misc]
    """A subclass names its kind, and has that kind's options as its parameters."""

    _family: ClassVar[str]
    """Model or transformer, as the C functions of its handle are named."""
    _kind: ClassVar[str]

    device: str
    n_jobs: int | None
    n_gpus: int | None = None

    @classmethod
    def _in_c(cls, verb: str) -> Any:
        return getattr(lib, f"risq_{cls._family}_{verb}")

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> list[str]:
        """Cached: reading the signature takes a noticeable part of a small fit on a GPU."""
        return list(super()._get_param_names())

    @classmethod
    @functools.cache
    def _cached_names(cls) -> list[str]:
        """The fitted attributes, large ones, that are fetched when they are first read."""
        members = (each for base in cls.__mro__ for each in vars(base).items())
        return [name for name, member in members if isinstance(member, functools.cached_property)]

    def _model_options(self) -> dict[str, object]:
        """A user's subclass may have parameters of its own, and may fix some of ours."""
        ours: Any = next(each for each in type(self).__mro__ if each.__module__.startswith("risq."))
        names = (name for name in ours._get_param_names() if name not in _NOT_OPTIONS)
        options = {name: getattr(self, name) for name in names}
        flags = sorted(flags_of(self._kind) & options.keys())
        return options | {name: checked_flag(options[name], name) for name in flags}

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        """The parameters that a model's options stand for. None if it is another class's."""
        return saved

    @classmethod
    def _around(cls, model: Handle, device: str, n_jobs: int | None) -> Self | None:
        """An estimator for a loaded model, if this is the class for it."""
        if decode(cls._in_c("kind")(model)) != cls._kind:
            return None
        options = read_options(cls._kind, cls._in_c("settings")(model))
        if (saved := cls._parameters_for(options)) is None:
            return None
        made = cls(device=device, n_jobs=n_jobs)
        made.set_params(**{name: saved[name] for name in made.get_params() if name in saved})
        made._hold(model)
        return made

    @staticmethod
    def _input_names(model: Handle) -> list[str]:
        return c_model.feature_names(model)

    def _hold(self, model: Handle) -> None:
        """Sets the fitted attributes that come from the model alone."""
        for name in self._cached_names():
            self.__dict__.pop(name, None)
        self._model = model
        self._names = self._input_names(model)
        self.n_features_in_ = len(self._names)
        self.__dict__.pop("feature_names_in_", None)
        if not are_places(self._names):
            self.feature_names_in_ = np.array(self._names, dtype=object)

    @property
    def _fitted(self) -> Handle:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    def save(self, path: FilePath) -> None:
        """Writes a file for risq.load. It holds no code and does not depend on the device."""
        call(self._in_c("save"), self._fitted, encode_path(path))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        for name in self._cached_names():
            state.pop(name, None)
        if "_model" in state:
            state["_model"] = saved_bytes(self._in_c("to_bytes"), self._model)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if saved := state.get("_model"):
            self._model = create(self._family, self._in_c("from_bytes"), saved, len(saved))


class Estimator(Base):
    """A model, which predicts."""

    _family = "model"
    _absent: ClassVar[float] = 0.0
    """What a sparse matrix holds where it stores nothing."""
    _takes_several_targets: ClassVar[bool] = False

    def _examples(self, X: object, y: object, sample_weight: object) -> Examples:
        if not self._takes_several_targets:
            warn_of_column_vector(y)
        return examples_of(X, table_of(X, self._absent).frame, y, sample_weight)

    def _options_for(self, examples: Examples) -> dict[str, object]:
        """Some options, such as class weights, depend on the examples."""
        return self._model_options()

    def _require_no_python(self) -> None:
        """Refuses the parameters that C cannot honour when it runs a fit by itself."""

    def _options_in_c(self, examples: Examples) -> Handle:
        """For such fits: those of a search, or of recursive elimination."""
        self._require_no_python()
        if self.n_gpus is not None:
            raise InputError("a model in a search or RFE cannot have n_gpus. Leave it out.")
        options = self._options_for(examples)  # an estimator that has no kind refuses here
        return write_options(self._kind, options)

    def _learn(self, examples: Examples) -> Handle:
        """The fitted model. It is called within the fit's `operation`."""
        options = write_options(self._kind, self._options_for(examples))
        kind = self._kind.encode()
        return create("model", lib.risq_model_fit, kind, options, examples.struct, main=True)

    def _learned(self, X: object, examples: Examples) -> None:
        """Sets the fitted attributes that need the training rows."""

    def _fit(self, X: object, y: object, sample_weight: object) -> Self:
        return self._fit_by(self._learn, X, y, sample_weight)

    def _fit_by(
        self, learn: Callable[[Examples], Handle], X: object, y: object, sample_weight: object
    ) -> Self:
        with operation(self.device, self.n_jobs) as usage, on_terminal():
            examples = self._examples(X, y, sample_weight)
            self._hold(learn(examples))
            self._learned(source_of(X), examples)
        self.device_ = usage.device
        return self

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Null and NaN in X are missing values. Rows of weight 0 are as if absent."""
        require_labels(y)
        return self._fit(X, y, sample_weight)

    def _read(self, X: object, in_order: bool = False) -> tuple[object, Handle]:
        """The data that X stands for, and its frame of the model's features."""
        table = table_of(X, self._absent, None if in_order else Needs(self._names))
        wanted = c_model.Wanted(self._names, bool(lib.risq_trees_have_codes(self._fitted)))
        return table.source, table.frame_for(wanted, type(self).__name__, in_order=in_order)

    def _evaluate(
        self,
        X: object,
        output: int,
        iteration_range: c_model.Range = None,
        base_margin: object = None,
    ) -> tuple[object, Handle]:
        """The data that X stands for, and the frame of a RISQ_OUTPUT_*: what as_values takes."""
        model = self._fitted
        with operation(self.device, self.n_jobs):
            source, features = self._read(X, output == lib.RISQ_OUTPUT_CONTRIBUTIONS)
            margin = optional_frame(base_margin, "base_margin")
            return source, c_model.evaluate(model, features, output, iteration_range, margin)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = self._takes_several_targets
        return tags


class Seeded(Estimator):
    """Its `random_state`, if it has one, may be a NumPy RandomState, and None is the seed 0."""

    def _model_options(self) -> dict[str, object]:
        options = super()._model_options()
        if "random_state" in options:
            options["random_state"] = seed_of(options["random_state"])
        return options

    @classmethod
    def _parameters_for(cls, saved: Mapping[str, object]) -> Mapping[str, object] | None:
        return {**saved, "random_state": saved.get("random_state") or None}


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def predict(self, X: object) -> Any:
        """A value for each row, as an array where X is."""
        return c_model.as_values(*self._evaluate(X, lib.RISQ_OUTPUT_PREDICTION))

    def score(self, X: object, y: object, sample_weight: object = None) -> float:
        """R², computed where the predictions are."""
        predicted = self.predict(X)
        return float(
            metrics.r2_score(
                y, predicted, sample_weight=sample_weight, device=self.device, n_jobs=self.n_jobs
            )
        )


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """For labels of any type, and any number of classes."""

    classes_: NDArray[Any]

    @classmethod
    def _around(cls, model: Handle, device: str, n_jobs: int | None) -> Self | None:
        made = super()._around(model, device, n_jobs)
        if made is not None and hasattr(made, "class_weight"):
            made.class_weight = weights_by_class(made.class_weight, made.classes_)
        return made

    def _examples(self, X: object, y: object, sample_weight: object) -> Examples:
        return classified(super()._examples(X, y, sample_weight))

    def _hold(self, model: Handle) -> None:
        super()._hold(model)
        self.classes_ = classes_of(model)
        self.n_classes_ = len(self.classes_)

    def predict_proba(self, X: object) -> Any:
        """A column for each of `classes_`."""
        source, probabilities = self._evaluate(X, lib.RISQ_OUTPUT_PROBABILITIES)
        return c_model.as_matrix(source, c_model.by_class(self._model, probabilities))

    def predict_log_proba(self, X: object) -> Any:
        """Minus infinity for a probability of 0."""
        source, shares = self._evaluate(X, lib.RISQ_OUTPUT_PROBABILITIES)
        names = names_of(c_model.by_class(self._model, shares))
        logs = parse_features({name: f"log({name})" for name in names}, None, "float64")
        where = device_name(lib.risq_frame_device(shares))
        result = create("frame", lib.risq_features_transform, logs, shares, device=where)
        return c_model.as_matrix(source, result)

    def predict(self, X: object) -> Any:
        """The likeliest class."""
        return labels_for(*self._evaluate(X, lib.RISQ_OUTPUT_CLASS), self.classes_)

    def score(self, X: object, y: object, sample_weight: object = None) -> float:
        """The accuracy, computed where the predictions are."""
        predicted = self.predict(X)
        return metrics.accuracy_score(
            y, predicted, sample_weight=sample_weight, device=self.device, n_jobs=self.n_jobs
        )


class OutlierDetector(OutlierMixin, Estimator):  # type: ignore[misc]
    """Learns with no labels."""

    def fit(self, X: object, y: object = None, sample_weight: object = None) -> Self:
        """`y` is there for pipelines, and is not read."""
        return self._fit(X, None, sample_weight)


class Trees(Estimator):
    """What can be asked of any model that is made of trees."""

    @property
    def _importance_kind(self) -> str:
        return "impurity"

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """One for each feature. They sum to 1, unless no tree has a split."""
        return c_trees.importances(self._fitted, self._importance_kind, normalised=True)

    def apply(self, X: object) -> Any:
        """A column a tree: the number, in that tree, of the leaf that each row reaches."""
        return c_model.as_matrix(*self._evaluate(X, lib.RISQ_OUTPUT_LEAVES))

    def shap_values(self, X: object) -> Any:
        """Exact SHAP values: a column a feature and then the bias, which add up to the margin.

        Named columns must be those of the fit, in its order. With several outputs the shape is
        (rows, outputs, features + 1).
        """
        values = c_model.as_matrix(*self._evaluate(X, lib.RISQ_OUTPUT_CONTRIBUTIONS))
        return c_model.by_output(values, lib.risq_model_outputs(self._model))

    def dump(self, *, with_stats: bool = False, dump_format: str = "text") -> list[str]:
        """Each tree as XGBoost's "text" or "json", with gains and covers if `with_stats`."""
        return c_trees.dump(self._fitted, with_stats, dump_format)
