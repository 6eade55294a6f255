"""The base of every estimator: conversion, the C handle, saving and pickling."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from risq._convert import Needs, as_column, as_frame, assemble, has_names, names_of, optional_column
from risq._native import (
    FilePath,
    Handle,
    call,
    create,
    decode,
    encode_path,
    ffi,
    lib,
    listed,
    operation,
    saved_bytes,
)
from risq._options import read_options, write_options
from risq.errors import InputError
from risq.features import parse_features
from risq.frame import Column, Frame, array_like

_PLACEMENT = ("device", "n_jobs")


def _as_matrix(X: Any, needs: Needs | None = None) -> Handle:
    is_flat_list = isinstance(X, list | tuple) and X and np.ndim(X[0]) == 0
    if is_flat_list or getattr(X, "ndim", 2) == 1:
        raise InputError(
            "X has one dimension and needs two. Reshape your data to rows and columns."
        )
    return as_frame(X, needs)


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A subclass names its kind of model, and has that kind's options as its parameters."""

    _kind: ClassVar[str]
    _fixed_options: ClassVar[Mapping[str, object]] = {}
    """Those that the class itself decides."""

    device: str
    n_jobs: int | None

    def _model_options(self) -> dict[str, object]:
        values = {
            name: value for name, value in self.get_params().items() if name not in _PLACEMENT
        }
        return {**values, **self._fixed_options}

    @classmethod
    def _around(cls, model: Handle, device: str, n_jobs: int | None) -> Self | None:
        """An estimator for a loaded model, if this is the class for it."""
        if decode(lib.risq_model_kind(model)) != cls._kind:
            return None
        saved = read_options(cls._kind, lib.risq_model_settings(model))
        if not cls._fixed_options.items() <= saved.items():
            return None
        made = cls(device=device, n_jobs=n_jobs)
        made.set_params(**{name: saved[name] for name in made.get_params() if name in saved})
        made._hold(model)
        return made

    def _hold(self, model: Handle) -> None:
        self._model = model
        self._names = [decode(name) for name in listed(lib.risq_model_features, model)]
        self.n_features_in_ = len(self._names)
        self.__dict__.pop("feature_names_in_", None)
        if self._names != [f"x{i}" for i in range(len(self._names))]:
            self.feature_names_in_ = np.array(self._names, dtype=object)

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        """Null and NaN in X are missing values. Rows of weight 0 are as if absent."""
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        with operation(self.device, self.n_jobs) as usage:
            options = write_options(self._kind, self._model_options())
            parts = (
                _as_matrix(X),
                as_column(y, "y"),
                optional_column(sample_weight, "sample_weight"),
            )
            examples = ffi.new("risq_examples *", (ffi.sizeof("risq_examples"), *parts))
            kind = self._kind.encode()
            self._hold(create("model", lib.risq_model_fit, kind, options, examples, main=True))
        self.device_ = usage.device
        return self

    def _matched(self, X: object) -> Handle:
        """By name if both the model and X have names, and otherwise by place."""
        frame = _as_matrix(X, Needs(self._names))
        names = names_of(frame)
        if has_names(X) and (hasattr(self, "feature_names_in_") or set(self._names) <= set(names)):
            return frame
        if len(names) != self.n_features_in_:
            raise InputError(
                f"X has {len(names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        if names == self._names:
            return frame
        return assemble(self._names, [lib.risq_frame_column(frame, i) for i in range(len(names))])

    def _predictions(self, X: object) -> Column:
        check_is_fitted(self)
        frame = self._matched(X)
        return Column._wrap(create("column", lib.risq_model_predict, self._model, frame, main=True))

    def save(self, path: FilePath) -> None:
        """Writes a file for risq.load. It holds no code and does not depend on the device."""
        check_is_fitted(self)
        call(lib.risq_model_save, self._model, encode_path(path))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if "_model" in state:
            state["_model"] = saved_bytes(lib.risq_model_to_bytes, self._model)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if saved := state.get("_model"):
            self._model = create("model", lib.risq_model_from_bytes, saved, len(saved))


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def predict(self, X: object) -> Any:
        with operation(self.device, self.n_jobs):
            return array_like(X, self._predictions(X))


class BinaryClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """For labels of 0 and 1."""

    @property
    def classes_(self) -> NDArray[np.int64]:
        check_is_fitted(self)
        return np.array([0, 1])

    def _from_probability(self, X: object, expressions: Mapping[str, str]) -> Frame:
        """Evaluates expressions of p, the probability of a 1, where the predictions are."""
        predictions = self._predictions(X)
        features = parse_features(expressions, None, "float64")
        frame = assemble(["p"], [predictions._handle])
        where = predictions.device
        return Frame._wrap(
            create("frame", lib.risq_features_transform, features, frame, device=where)
        )

    def predict_proba(self, X: object) -> Any:
        """Two columns: the probabilities of 0 and of 1."""
        with operation(self.device, self.n_jobs):
            return array_like(X, self._from_probability(X, {"0": "1 - p", "1": "p"}))

    def predict(self, X: object) -> Any:
        """1 where its probability is above a half: int64 on the host, float64 on a GPU."""
        with operation(self.device, self.n_jobs):
            labels = array_like(X, self._from_probability(X, {"label": "p > 0.5"})["label"])
        return labels.astype(np.int64) if isinstance(labels, np.ndarray) else labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
